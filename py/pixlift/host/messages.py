"""The JavaScript side of what a PythonWorker and its page send one another."""

import asyncio
from typing import Any

from pixlift.core import Array, Source, check_limit
from pixlift.core.arguments.drawing import as_picture
from pixlift.host.browser import files, heap
from pixlift.host.browser.drawing import draw, own_canvas
from pixlift.host.browser.runtime import js, js_text, resolver
from pixlift.host.browser.sources.capture import receive

__all__ = ["Outbox", "array_of", "js_text", "received", "set_page_url"]


def set_page_url(url: str) -> None:
    files.base_url = url


def array_of(data: Any, dtype: str) -> Array:
    check_limit("an argument", (data.byteLength,), 1)
    return heap.from_typed_array(data, dtype)


async def received(attachments: Any) -> list[Any]:
    """A call's attachments, with a Frame for each picture."""
    return [await receive(one) if hasattr(one, "picture") else one for one in attachments]


class Outbox:
    """What goes to the page beside a result's text. Each method gives the place of its value."""

    def __init__(self) -> None:
        # `made` are those that were made for this result, and so can be moved to the page.
        self.extras = js.JSON.parse('{"attachments": [], "made": []}')
        self._from_gpu: list[tuple[int, Source, asyncio.Future[bool]]] = []

    def add_object(self, value: Any) -> int:
        return int(self.extras.attachments.push(value)) - 1

    def add_bytes(self, array: Array) -> int:
        data = heap.to_typed_array(array, "Uint8Array")
        self.extras.made.push(data.buffer)
        return self.add_object(data)

    def add_picture(self, image: Any) -> int:
        """Anything that `draw` takes, as an ImageBitmap that the CPU has drawn."""
        return self.add_object(self._bitmap_of(image))

    def add_from_gpu(self, bitmap: Any, source: Source) -> int:
        """The picture that a GPU is drawing of a source. It is handed over."""
        from pixlift.host.screen import when_checked  # most workers return no Frame

        self.extras.made.push(bitmap)
        is_drawn: asyncio.Future[bool] = asyncio.Future()
        when_checked(bitmap, resolver(is_drawn))
        self._from_gpu.append((place := self.add_object(bitmap), source, is_drawn))
        return place

    async def finish(self) -> None:
        """The CPU draws whatever the GPU has failed to."""
        for place, source, is_drawn in self._from_gpu:
            if not await is_drawn:
                self.extras.attachments[place] = self._bitmap_of(source)

    def _bitmap_of(self, image: Any) -> Any:
        draw(as_picture(image), canvas := own_canvas("returning a picture"), None)
        self.extras.made.push(bitmap := canvas.transferToImageBitmap())
        return bitmap
