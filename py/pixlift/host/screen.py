"""Drawing on the GPU, through the scripts in worker/screen/."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pixlift.core import Bytes
from pixlift.host.browser import drawing, heap
from pixlift.host.browser.runtime import JsException, js_text, settled
from pixlift.host.engine import GpuError
from pixlift.host.interface import Content


class Device:
    """A Screen of the scripts. Each method raises GpuError if it learns that the GPU has failed."""

    def __init__(self, driver: Any) -> None:
        scripts = drawing.screen_scripts()
        self._driver, self._js = driver, scripts.Screen.new(driver)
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


def put(picture: Any, canvas: Any) -> None:
    """Put what `show` gave on a canvas, in place of all that it held, and let go of it."""
    try:
        drawing.require_canvas(canvas)
        drawing.screen_scripts().put(picture, drawing.context_of(canvas, is_on_gpu=True))
    finally:
        if hasattr(picture, "close"):
            picture.close()


def pixels_of(picture: Any) -> Bytes:
    """The RGBA that `put` would show."""
    put(picture, canvas := drawing.own_canvas("drawing on the GPU"))
    pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
    return heap.from_typed_array(pixels.data).reshape(canvas.height, canvas.width, 4)
