"""The bytes of a file, from a URL, a Blob or a buffer of either language."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import numpy as np

from pixlift.core import foreign_class, type_name
from pixlift.host.browser import heap
from pixlift.host.browser.runtime import (
    JsException,
    class_of,
    js,
    js_object,
    js_text,
    require,
    settled,
)
from pixlift.host.interface import OnBytes

# What a relative URL starts from. PythonWorker sets the page's, as its own lies in pixlift/.
base_url: str | None = None


_SHOWN_LENGTH = 120


async def _fetch(url: str, check_size: Callable[[int], None], on_bytes: OnBytes | None) -> Any:
    """A Blob, or with `on_bytes`, a Uint8Array."""
    failure = f"cannot fetch {url[:_SHOWN_LENGTH]}"
    try:
        response = await settled(
            js,
            "fetch",
            js.URL.new(js_text(url), js_text(base_url)) if base_url else js_text(url),
            # Asks whether a cached copy is still right, and downloads the file only if it is not.
            js_object({"cache": "no-cache"}),
        )
    except JsException as error:
        raise OSError(
            f"{failure}: {error.message} "
            "(the server is out of reach, or is of another origin and sends no CORS header)"
        ) from None
    if not response.ok:
        raise OSError(f"{failure}: HTTP status {response.status}")
    cut_short = f"{failure}: the download was cut short"
    try:
        if on_bytes and response.body:
            content = await _watched(response, check_size, on_bytes)
        else:
            content = await settled(response, "blob")
    except JsException as error:
        raise OSError(
            f"{cut_short}, by the connection or for lack of room ({error.message}); try again"
        ) from None
    size = content.length if class_of(content) == "Uint8Array" else content.size
    if size < (promised := _promised_size(response)):
        raise OSError(f"{cut_short}, at {size} of {promised} bytes; try again")
    return content


async def _watched(response: Any, check_size: Callable[[int], None], on_bytes: OnBytes) -> Any:
    reader, pieces, size, total = response.body.getReader(), [], 0, _stated_size(response)
    try:
        while not (piece := await settled(reader, "read")).done:
            pieces.append((piece.value, size))
            size += piece.value.length
            check_size(size)
            on_bytes(size, total if size <= total else None)
    except BaseException:
        with suppress(JsException):
            await settled(reader, "cancel")
        raise
    content = js.Uint8Array.new(size)
    for data, start in pieces:
        content.set(data, start)
    return content


def _stated_size(response: Any) -> int:
    """0 if unknown. Content-Length counts compressed bytes."""
    length = response.headers.get("Content-Length") or ""
    return int(length) if length.isdecimal() and not response.headers.has("Content-Encoding") else 0


def _promised_size(response: Any) -> int:
    """0 if unknown. Firefox and WebKit may hand over less than this, with no error."""
    # Another origin does not show whether its bytes are compressed.
    return _stated_size(response) if response.type == "basic" else 0


async def _resolve(
    argument: str, file: Any, check_size: Callable[[int], None], on_bytes: OnBytes | None = None
) -> tuple[str, Any]:
    """A name to use in messages, and the content as a Blob or a Uint8Array."""
    kind = foreign_class(file)
    name = file.name if kind == "File" else argument
    is_url = isinstance(file, str) or kind == "URL"
    is_buffer = isinstance(file, bytes | bytearray | memoryview) or (
        isinstance(file, np.ndarray) and file.dtype == np.uint8 and file.ndim == 1
    )
    if not (is_url or is_buffer or kind in ("Blob", "File", "ArrayBuffer", "Uint8Array")):
        raise TypeError(f"{argument} is {type_name(file)}; expected a Blob, bytes or a URL")
    require("Blob", "reading a file")
    if is_url:
        url = file.href if kind else file
        name, file = url[:_SHOWN_LENGTH], await _fetch(url, check_size, on_bytes)
        kind = class_of(file)
    if kind in ("Blob", "File"):
        check_size(file.size)
        return name, file
    if kind:
        check_size(file.byteLength)
        return name, file if is_url else js.Uint8Array.new(file if file.byteLength else 0)
    check_size(memoryview(file).nbytes)
    return name, heap.js_bytes(file)


async def _content(name: str, blob: Any) -> Any:
    try:
        return js.Uint8Array.new(await settled(blob, "arrayBuffer"))
    except JsException as error:
        raise OSError(f"cannot read {name}: {error.message}") from None


async def read_file(
    argument: str, file: Any, check_size: Callable[[int], None], on_bytes: OnBytes
) -> tuple[str, heap.JsBytes]:
    name, content = await _resolve(argument, file, check_size, on_bytes)
    is_read = class_of(content) == "Uint8Array"
    return name, heap.JsBytes(content if is_read else await _content(name, content))


class OpenFile:
    """A file that is read in parts. The browser keeps its bytes, and copying them is slow."""

    def __init__(self, name: str, blob: Any) -> None:
        self.name, self.blob, self.size = name, blob, int(blob.size)

    @classmethod
    async def of(cls, argument: str, file: Any, check_size: Callable[[int], None]) -> Self:
        name, content = await _resolve(argument, file, check_size)
        is_blob = class_of(content) != "Uint8Array"
        return cls(name, content if is_blob else js.Blob.new(js.Array.of(content)))

    async def content(self) -> Any:
        """All of it, as a Uint8Array."""
        return await _content(self.name, self.blob)

    async def read(self, start: int, stop: int) -> bytes:
        return bytes(heap.JsBytes(await _content(self.name, self.blob.slice(start, stop))))

    def starting_with(self, head: bytes, rest: int) -> Any:
        """A Blob of `head`, and then of the file from `rest` on."""
        return js.Blob.new(js.Array.of(heap.js_bytes(head), self.blob.slice(rest)))


async def read_part(url: str, start: int, stop: int) -> bytes:
    """Fewer bytes at the end. It does not download the rest, even from a host that sends it all."""
    options = js_object({"headers": {"Range": f"bytes={start}-{stop - 1}"}})
    response = await settled(js, "fetch", js_text(url), options)
    if not response.ok:
        return b""
    reader, at, part = (
        response.body.getReader(),
        start if response.status == 206 else 0,
        bytearray(),
    )
    while at < stop and not (piece := await settled(reader, "read")).done:
        part += bytes(heap.JsBytes(piece.value)[max(start - at, 0) : stop - at])
        at += piece.value.length
    await settled(reader, "cancel")
    return bytes(part)
