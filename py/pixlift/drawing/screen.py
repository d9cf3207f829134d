"""A Frame's way to the screen or to an encoder by the GPU, with no picture made on the CPU.

It is WebGPU while a model runs there, as the frame and its labels lie there already. Otherwise it
is WebGL 2, if that is hardware or is the active backend. A function here gives None for what the
CPU must do.
"""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from pixlift.backends import kernels, registry, webgpu
from pixlift.core import Array, Frame, Source, frame_of
from pixlift.core.colour import BT709
from pixlift.core.edits import step_of
from pixlift.core.yuv import Blocks, YuvPixels, colours_of
from pixlift.host import screen as devices
from pixlift.host.engine import GpuError
from pixlift.host.interface import Content

if TYPE_CHECKING:
    from pixlift.drawing.passes import Plan

Reading = Callable[[], Awaitable[Content | None]]

# A WebGL context that fails is replaced, but not for ever.
_MOST_CONTEXTS = 3
_KNOWN_SIZE, _KNOWN_TOLERANCE = (16, 24), 3


class _Screen:
    """One way to the GPU."""

    def __init__(self, backend: webgpu.Backend | None, *, allows_software: bool) -> None:
        self._backend, self._allows_software = backend, allows_software
        self._declined: Counter[str] = (backend or registry.backends["webgl"]).declined
        self._device: devices.Device | None = None
        # After a failure, a WebGPU device may hold textures that were never drawn.
        self._starts_left = 1 if backend else _MOST_CONTEXTS
        self._was_there = self._has_right_planes = False

    def is_there(self) -> bool:
        """Whether there ever was a device. One is started if there is need."""
        if self._device and self._device.has_failed:
            self._close()
        if not self._device and self._starts_left:
            self._starts_left -= 1
            try:
                self._start()
            except GpuError:
                self._stand_down()
        return self._was_there

    def _start(self) -> None:
        if self._backend:
            self._device = devices.open_webgpu(self._backend.gpu)
        else:
            self._device = devices.open_webgl(allows_software=self._allows_software)
        from pixlift.drawing.passes import Memory

        self._memory, self._was_there = Memory(), True
        for frame, tolerance in zip(_known(), (0, _KNOWN_TOLERANCE), strict=True):
            found = devices.pixels_of(self._shown(frame._pixels))[..., :3]
            if np.abs(found - np.asarray(frame, int)).max() > tolerance:
                raise GpuError("the GPU draws a known picture wrongly")

    def _stand_down(self) -> None:
        self._starts_left = 0
        self._close()

    def _close(self) -> None:
        if self._device:
            self._device.close()
        self._device = None

    def _planned(self, finish: Callable[["Plan"], str]) -> tuple[devices.Device, "Plan", str]:
        from pixlift.drawing.passes import DeclinedError, Memory, Plan, Shared

        if not self._device:
            raise GpuError("the screen has stood down")
        shared = None
        if self._backend:
            from pixlift.backends.webgpu import pictures

            shared = Shared(
                *(partial(f, self._backend) for f in (pictures.uploaded, pictures.kept))
            )
        # It is true again only once the device has the plan.
        memory, self._memory = self._memory, Memory()
        try:
            passes = finish(plan := Plan(self._device.kinds, memory, shared))
        except DeclinedError:
            raise GpuError("the picture is too much for the screen") from None
        self._device.load(plan.spans)
        self._memory = memory
        return self._device, plan, passes

    def _shown(self, source: Source) -> Any:
        device, plan, passes = self._planned(lambda plan: plan.to_canvas(source))
        return device.show(passes, plan.borrowed, is_secret=plan.is_secret)

    def _reading(self, source: Source, weights: Array) -> Callable[[], Awaitable[Content]]:
        size = 6 * ((source.height + 1) // 2) * ((source.width + 1) // 2)
        device, plan, passes = self._planned(lambda plan: plan.to_planes(source, weights, size))
        return device.read(passes, plan.borrowed, size)

    def picture(self, source: Source) -> Any:
        try:
            return self._shown(source)
        except GpuError:
            self._declined["draw"] += 1
            return None

    async def planes(self, source: Source, weights: Array) -> Reading | None:
        async def finish() -> Content | None:
            try:
                return await reading()
            except GpuError:
                self._declined["write_video"] += 1
                return None

        try:
            if not self._has_right_planes:
                await self._check_planes(weights)
            reading = self._reading(source, weights)
        except GpuError:
            self._declined["write_video"] += 1
            return None
        return finish

    async def _check_planes(self, weights: Array) -> None:
        known = _known()[0]._pixels
        found = bytes(await self._reading(known, weights)())
        if found != kernels.to_yuv(rgb=known.read(), weights=weights).tobytes():
            self._stand_down()
            raise GpuError("the GPU makes a known picture's planes wrongly")
        self._has_right_planes = True


def _known() -> tuple[Frame, Frame]:
    """Planes, and those with one of each edit."""
    height, width = _KNOWN_SIZE
    values = (np.arange(height * width) ** 2 % 251).astype(np.uint8).reshape(height, width, 1)
    chroma = values[::2].reshape(height // 2, width // 2, 2).copy()
    plain = frame_of(YuvPixels(values, chroma, None, (Blocks(1),) * 2, colours_of(BT709, False)))
    edited = plain.blend(plain.blur(1, boxes=[[0, 0, 9, 9]]), [[0, 1.0]]).redact([[12, 3, 24, 14]])
    return plain, edited.annotate(boxes=[[2, 10, 8, 14]], mask=[[True, False]])


_screens: dict[webgpu.Backend | bool, _Screen] = {}


def _each() -> Iterator[_Screen]:
    """Those that are here, the best first."""
    if not devices.can_open():
        return
    backend, allows_software = webgpu.running(), registry.get_backend() == "webgl"
    for old in [key for key in _screens if key not in (backend, False, True)]:
        _screens.pop(old)._close()
    for key in (backend, allows_software) if backend else (allows_software,):
        if key not in _screens:
            _screens[key] = _Screen(
                backend if key is backend else None, allows_software=key is True
            )
        if _screens[key].is_there():
            yield _screens[key]


def gains(image: object) -> TypeGuard[Source]:
    """Whether the CPU would have to work out its colours."""
    return bool(step_of(image)) or (isinstance(image, YuvPixels) and image.alpha is None)


def picture(image: object) -> Any:
    """What `host.screen.put` takes, which in a worker is an ImageBitmap."""
    if not gains(image):
        return None
    return next(filter(None, (screen.picture(image) for screen in _each())), None)


def draw(source: Source, canvas: Any) -> bool:
    """Whether the GPU has drawn it."""
    if drawn := picture(source):
        devices.put(drawn, source, canvas)
    return bool(drawn)


async def planes(source: Source, weights: Array) -> Reading | None:
    """Begin what `to_yuv` does. The function waits for that, and gives None if it failed."""
    for screen in _each():
        if reading := await screen.planes(source, weights):
            return reading
    return None
