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


def shown(url: str) -> str:
    return url[:_SHOWN_LENGTH]


def absolute(url: str) -> str:
    """As the browser spells it, less any fragment."""
    document = getattr(js, "document", None)
    base = base_url or (document.baseURI if document else js.location.href)
    try:
        return str(js.URL.new(js_text(url), js_text(base)).href).partition("#")[0]
    except JsException:
        raise OSError(f"cannot fetch {shown(url)}: it is not a valid URL") from None


def is_http(url: str) -> bool:
    return not url.startswith("data:") and absolute(url).startswith(("http:", "https:"))


async def request(url: str, name: str | None = None, **options: str) -> Any:
    """The Response, whatever its status. `name` is for messages, and `options` are fetch's."""
    try:
        return await settled(
            js,
            "fetch",
            js.URL.new(js_text(url), js_text(base_url)) if base_url else js_text(url),
            # Asks whether a cached copy is still right, and downloads the file only if it is not.
            js_object({"cache": "no-cache"} | options),
        )
    except JsException as error:
        raise OSError(
            f"cannot fetch {name or shown(url)}: {error.message} "
            "(the server is out of reach, or is of another origin and sends no CORS header)"
        ) from None


def check_status(response: Any, name: str) -> None:
    if not response.ok:
        raise OSError(f"cannot fetch {name}: HTTP status {response.status}")


async def body_of(
    response: Any,
    name: str,
    check_size: Callable[[int], None],
    on_bytes: OnBytes | None,
    likely_size: int = 0,
) -> Any:
    """A Blob, or with `on_bytes`, a Uint8Array."""
    cut_short = f"cannot fetch {name}: the download was cut short"
    try:
        if not on_bytes:
            content = await settled(response, "blob")
        elif response.body:
            total = stated_size(response) or likely_size
            content = await _watched(response.body.getReader(), total, check_size, on_bytes)
        else:
            content = js.Uint8Array.new(0)
    except JsException as error:
        raise OSError(
            f"{cut_short}, by the connection or for lack of room ({error.message}); try again"
        ) from None
    size = content.length if on_bytes else content.size
    if size < (promised := _promised_size(response)):
        raise OSError(f"{cut_short}, at {size} of {promised} bytes; try again")
    return content


async def _watched(
    reader: Any, total: int, check_size: Callable[[int], None], on_bytes: OnBytes
) -> Any:
    """Up to `total`, each piece goes straight to its place, so the file is in memory once."""
    size, beyond = 0, []
    try:
        check_size(total)
        content = js.Uint8Array.new(total)
        while not (piece := await settled(reader, "read")).done:
            start, size = size, size + piece.value.length
            check_size(size)
            if size <= total:
                content.set(piece.value, start)
            else:
                beyond.append((piece.value, start))
            on_bytes(size, total if size <= total else None)
    except BaseException:
        with suppress(JsException):
            await settled(reader, "cancel")
        raise
    if size <= total:
        return content.subarray(0, size)
    whole = js.Uint8Array.new(size)
    for data, start in [(content, 0), *beyond]:
        whole.set(data, start)
    return whole


def stated_size(response: Any) -> int:
    """0 if unknown. Content-Length counts compressed bytes."""
    length = response.headers.get("Content-Length") or ""
    return int(length) if length.isdecimal() and not response.headers.has("Content-Encoding") else 0


def _promised_size(response: Any) -> int:
    """0 if unknown. Firefox and WebKit may hand over less than this, with no error."""
    # Another origin does not show whether its bytes are compressed.
    return stated_size(response) if response.type == "basic" else 0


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
        name, response = shown(url), await request(url)
        check_status(response, name)
        file = await body_of(response, name, check_size, on_bytes)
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
