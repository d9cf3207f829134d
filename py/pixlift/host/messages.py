"""The JavaScript side of what a PythonWorker and its page send one another."""

from typing import Any

from pixlift.core.limits import check_limit
from pixlift.core.values import Array
from pixlift.host.browser import files, heap
from pixlift.host.browser.runtime import js, js_text
from pixlift.host.browser.sources.capture import read_ahead
from pixlift.host.browser.sources.feeds import PageFeed

__all__ = ["Outbox", "PageFeed", "array_of", "js_text", "read_ahead", "set_page_url"]


def set_page_url(url: str) -> None:
    files.base_url = url


def array_of(data: Any, dtype: str) -> Array:
    check_limit("an argument", (data.byteLength,), 1)
    return heap.from_typed_array(data, dtype)


class Outbox:
    """What goes to the page beside a result's text. Each method gives the place of its value."""

    def __init__(self) -> None:
        # The buffers are those of the attachments that were made for this result, and so can move.
        self.extras = js.JSON.parse('{"attachments": [], "buffers": []}')

    def add_object(self, value: Any) -> int:
        return int(self.extras.attachments.push(value)) - 1

    def add_bytes(self, array: Array) -> int:
        data = heap.to_typed_array(array, "Uint8Array")
        self.extras.buffers.push(data.buffer)
        return self.add_object(data)
