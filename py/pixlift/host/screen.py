"""Drawing on the GPU, through the scripts in worker/screen/."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pixlift.core import Bytes, Source
from pixlift.host.browser import drawing, heap
from pixlift.host.browser.runtime import (
    Exports,
    JsException,
    create_once_callable,
    js_text,
    settled,
)
from pixlift.host.engine import GpuError
from pixlift.host.interface import Content

_MOST_AWAITED = 16  # a loop that never awaits may make canvases without end


class Device:
    """A Screen of the scripts. Each method raises GpuError if it learns that the GPU has failed."""

    def __init__(self, driver: Any) -> None:
        scripts = drawing.screen_scripts()
        self._driver, self._js = driver, Exports(scripts.Screen.new(driver))
        self.kinds = {name: number for number, name in enumerate(scripts.KINDS)}
        self._has_raised = False

    @property
    def has_failed(self) -> bool:
        return self._has_raised or bool(self._driver.hasFailed)

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return _calling(function, *arguments)
        except GpuError:
            self._has_raised = True  # its textures may not hold what was planned
            raise

    def close(self) -> None:
        self._js.close()

    def load(self, spans: list[int]) -> None:
        """Each four numbers are a store, a place in it, an address and a length."""
        self._call(heap.with_view, np.array(spans, np.uint32), self._js.load, "Uint32Array")

    def show(self, plan: str, borrowed: Sequence[Any], *, is_secret: bool) -> Any:
        """An ImageBitmap, or where an OffscreenCanvas has no WebGL, the driver's own canvas."""
        return self._call(self._js.show, js_text(plan), is_secret, *borrowed)

    def read(
        self, plan: str, borrowed: Sequence[Any], size: int
    ) -> Callable[[], Awaitable[Content]]:
        """It begins now, and the function waits for the bytes."""
        return partial(_finished, self._call(self._js.read, js_text(plan), size, *borrowed))


def _calling(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except JsException as error:
        raise GpuError(error.message) from None


async def _finished(reading: Any) -> Content:
    try:
        return heap.JsBytes(await settled(reading, "finish"))
    except JsException as error:
        raise GpuError(error.message) from None


def can_open() -> bool:
    return bool(drawing.screen_scripts())


def open_webgpu(gpu: Any) -> Device:
    return Device(_calling(drawing.screen_scripts().WebgpuDriver.new, gpu.js))


def open_webgl(*, allows_software: bool) -> Device:
    is_wanted = allows_software or drawing.has_gpu()
    if not (driver := is_wanted and drawing.screen_scripts().openWebgl(allows_software)):
        raise GpuError("there is no WebGL 2 on a GPU")
    return Device(driver)


def when_checked(picture: Any, report: Callable[[bool], None]) -> None:
    """Report whether the GPU drew what `show` gave. WebGPU tells only later."""
    drawing.screen_scripts().whenChecked(picture, create_once_callable(report))


def put(picture: Any, source: Source, canvas: Any) -> None:
    """Put a source's picture on a canvas, in place of all that it held, and let go of it."""
    _put(picture, canvas)
    awaited, key = drawing.awaited, canvas.js_id
    awaited.pop(key, None)
    awaited[key] = drawing.Awaited(token := object(), source, canvas)
    if len(awaited) > _MOST_AWAITED:
        del awaited[next(iter(awaited))]
    when_checked(picture, partial(_mend, key, token))


def _mend(key: int, token: object, is_drawn: bool) -> None:
    if (last := drawing.awaited.get(key)) and last.token is token:
        del drawing.awaited[key]
        if not is_drawn:
            drawing.draw_under(last.image, last.canvas)


def pixels_of(picture: Any) -> Bytes:
    """The RGBA that the GPU has drawn. It lets go of the picture."""
    _put(picture, canvas := drawing.own_canvas("drawing on the GPU"))
    pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
    return heap.from_typed_array(pixels.data).reshape(canvas.height, canvas.width, 4)


def _put(picture: Any, canvas: Any) -> None:
    try:
        drawing.require_canvas(canvas)
        drawing.screen_scripts().put(picture, drawing.context_of(canvas, is_on_gpu=True))
    finally:
        if hasattr(picture, "close"):
            picture.close()
