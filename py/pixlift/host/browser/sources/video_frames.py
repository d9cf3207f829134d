"""A VideoFrame's own bytes, through `copyTo`, which spares the browser converting them."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from pixlift.core import HeldPixels, Orientation, Source
from pixlift.core.colour import UNSPECIFIED
from pixlift.core.pixels import Order
from pixlift.core.yuv import Blocks, Planes, pixels_of_planes
from pixlift.host.browser import heap
from pixlift.host.browser.runtime import js, promptly
from pixlift.host.browser.sources.streamed import TypedPixels
from pixlift.host.browser.sources.video_colours import SRGB, colour_of

PACKED = {name: Order(name[0] == "B", name[3] == "X") for name in ("RGBA", "RGBX", "BGRA", "BGRX")}
_PLANAR = re.compile(r"(I420|I422|I444|NV12)(A?)(?:P(\d+))?")
# By how much chroma is shifted, down and across.
_SHIFTS = {"I420": (1, 1), "NV12": (1, 1), "I422": (0, 1), "I444": (0, 0)}
_MOST_SPARES, _MOST_SPARE_BYTES = 4, 64 << 20


class _Spare(NamedTuple):
    """The copy is asynchronous, and the heap may grow meanwhile, so it goes here first."""

    data: Any
    size: int


_spares: list[_Spare] = []


class FrameFormat:
    """How a frame's bytes lie, and whether we can use them."""

    def __init__(self, frame: Any) -> None:
        self._space = frame.colorSpace
        visible, self.display_size = frame.visibleRect, (frame.displayHeight, frame.displayWidth)
        self.format: str | None = frame.format or None
        self.size = int(visible.height), int(visible.width)
        self.orientation = Orientation.of_frame(
            getattr(frame, "rotation", 0), getattr(frame, "flip", False)
        )
        self.colour = colour_of(frame)
        self.obstacle: str | None = None
        is_planar = _PLANAR.fullmatch(self.format or "")
        if not (is_planar or self.format in PACKED):
            self.obstacle = f"format {self.format}"
        elif self.colour.is_hdr and not is_planar:
            self.obstacle = "HDR without planes"
        elif is_planar and self.colour.matrix == UNSPECIFIED and self._space.primaries:
            self.obstacle = "a matrix that has no name"
        elif self.orientation.size(*self.size) != self.display_size:
            self.obstacle = "scaled for display"

    @property
    def is_srgb(self) -> bool:
        return (self._space.primaries, self._space.transfer) == ("bt709", SRGB)

    @property
    def may_be_premultiplied(self) -> bool:
        return self.format in ("RGBA", "BGRA")


async def copy_of(
    frame: Any, form: FrameFormat, check: Callable[[Source], Source], buffers: ExitStack
) -> Source:
    """What `check` makes of the frame's pixels, upright.

    Those of four bytes are checked in the very task that ends the copy, and are streamed, so they
    are good only until `buffers` is closed.
    """
    size = frame.allocationSize()
    fitting = next((i for i, spare in enumerate(_spares) if spare.size >= size), None)
    spare = _Spare(js.Uint8Array.new(size), size) if fitting is None else _spares.pop(fitting)

    def on_copied() -> Source:
        buffers.callback(_give_back, spare)  # no sooner, as a cancelled copy may yet write to it
        return check(_pixels(spare.data, size, form))

    if form.format in PACKED:  # as a canvas's frame is. It would only slow a camera's
        return await promptly(on_copied, frame, "copyTo", spare.data)
    await frame.copyTo(spare.data)
    return on_copied()


def _give_back(spare: _Spare) -> None:
    _spares.append(spare)
    while _spares[_MOST_SPARES:] or sum(kept.size for kept in _spares) > _MOST_SPARE_BYTES:
        _spares.pop(0)


def _pixels(data: Any, size: int, form: FrameFormat) -> Source:
    """With no layout of ours to follow, `copyTo` leaves no gaps between rows or planes."""
    height, width = form.size
    if form.format in PACKED:
        pixels = TypedPixels(data, height, width, PACKED[form.format])
        if form.orientation == Orientation():
            return pixels
        return HeldPixels(pixels.read_upright(form.orientation, 4))

    planes = planes_of(data, size, str(form.format), form.size)
    return pixels_of_planes(planes, form.colour, form.orientation)


def planes_of(data: Any, length: int, form: str, size: tuple[int, int]) -> Planes:
    """A copy of the planes that follow one another in the first `length` bytes of a Uint8Array."""
    (kind, has_alpha, depth), (height, width) = _PLANAR.findall(form)[0], size
    samples = np.empty(length // 2, np.uint16) if depth else np.empty(length, np.uint8)
    heap.copy_from_js(samples, data.buffer, 0)
    down, across = map(Blocks, _SHIFTS[kind])
    area, chroma_size = height * width, (down.samples(height), across.samples(width))
    end = area + 2 * chroma_size[0] * chroma_size[1]
    if kind == "NV12":
        chroma = samples[area:end].reshape(*chroma_size, 2)
    else:
        chroma = samples[area:end].reshape(2, *chroma_size).transpose(1, 2, 0)
    luma = samples[:area].reshape(height, width, 1)
    alpha = samples[end:].reshape(height, width, 1) if has_alpha else None
    return Planes(luma, chroma, alpha, _SHIFTS[kind], int(depth or 8))
