"""A VideoFrame's own bytes, through `copyTo`, which spares the browser converting them."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from pixlift.browser import heap
from pixlift.browser.runtime import js, promptly
from pixlift.browser.sources.pixels import Bytes, HeldPixels, Order, Source
from pixlift.browser.sources.streamed import TypedPixels
from pixlift.browser.sources.yuv import MATRICES, Blocks, Colours, YuvPixels, colours_of
from pixlift.geometry.turns import Turn

PACKED = {name: Order(name[0] == "B", name[3] == "X") for name in ("RGBA", "RGBX", "BGRA", "BGRX")}
# By how much chroma is shifted, down and across.
_PLANAR = {"I420": (1, 1), "I420A": (1, 1), "NV12": (1, 1), "I422": (0, 1), "I444": (0, 0)}
_MOST_SPARES, _MOST_SPARE_BYTES = 4, 64 << 20


class _Spare(NamedTuple):
    """The copy is asynchronous, and the heap may grow meanwhile, so it goes here first."""

    data: Any
    size: int


_spares: list[_Spare] = []


class Layout:
    """How a frame's bytes lie, and whether we can use them."""

    def __init__(self, frame: Any) -> None:
        self._space = space = frame.colorSpace
        visible, self.display_size = frame.visibleRect, (frame.displayHeight, frame.displayWidth)
        self.format: str | None = frame.format or None
        self.size = int(visible.height), int(visible.width)
        self.turn = Turn.of_frame(getattr(frame, "rotation", 0), getattr(frame, "flip", False))
        self.matrix, self.full_range = space.matrix or None, bool(space.fullRange)
        self.obstacle: str | None = None
        if self.format not in PACKED and self.format not in _PLANAR:
            self.obstacle = f"format {self.format}"
        elif space.transfer in ("pq", "hlg"):
            self.obstacle = "HDR"
        elif self.format in _PLANAR and self.matrix not in MATRICES:
            self.obstacle = f"matrix {self.matrix}"
        elif self.turn.size(*self.size) != self.display_size:
            self.obstacle = "scaled for display"

    @property
    def is_srgb(self) -> bool:
        return (self._space.primaries, self._space.transfer) == ("bt709", "iec61966-2-1")

    @property
    def may_be_premultiplied(self) -> bool:
        return self.format in ("RGBA", "BGRA")


async def copy_of(
    frame: Any, layout: Layout, vet: Callable[[Source], Source], loan: ExitStack
) -> Source:
    """What `vet` makes of the frame's pixels, upright.

    Those of four bytes are vetted in the very task that ends the copy, and are streamed, so they
    are good only until `loan` closes.
    """
    size = frame.allocationSize()
    fitting = next((i for i, spare in enumerate(_spares) if spare.size >= size), None)
    spare = _Spare(js.Uint8Array.new(size), size) if fitting is None else _spares.pop(fitting)

    def on_copied() -> Source:
        loan.callback(_give_back, spare)  # no sooner, as a cancelled copy may yet write to it
        return vet(_pixels(spare.data, size, layout))

    if layout.format in PACKED:  # as a canvas's frame is. It would only slow a camera's
        return await promptly(on_copied, frame, "copyTo", spare.data)
    await frame.copyTo(spare.data)
    return on_copied()


def _give_back(spare: _Spare) -> None:
    _spares.append(spare)
    while _spares[_MOST_SPARES:] or sum(kept.size for kept in _spares) > _MOST_SPARE_BYTES:
        _spares.pop(0)


def _pixels(data: Any, size: int, layout: Layout) -> Source:
    """With no layout of ours to follow, `copyTo` leaves no gaps between rows or planes."""
    height, width = layout.size
    if layout.format in PACKED:
        pixels = TypedPixels(data, height, width, PACKED[layout.format])
        if layout.turn == Turn():
            return pixels
        return HeldPixels(pixels.read_turned(layout.turn, 4))

    planes = np.empty(size, np.uint8)
    heap.copy_from_js(planes, data.buffer, 0)
    colours = colours_of(layout.matrix, layout.full_range)
    return planar_pixels(planes, str(layout.format), layout.size, colours).turned(layout.turn)


def planar_pixels(planes: Bytes, form: str, size: tuple[int, int], colours: Colours) -> YuvPixels:
    """Views of planes that follow one another."""
    height, width = size
    down, across = map(Blocks, _PLANAR[form])
    area, samples = height * width, (down.samples(height), across.samples(width))
    end = area + 2 * samples[0] * samples[1]
    if form == "NV12":
        chroma = planes[area:end].reshape(*samples, 2)
    else:
        chroma = planes[area:end].reshape(2, *samples).transpose(1, 2, 0)
    luma = planes[:area].reshape(height, width, 1)
    alpha = planes[end:].reshape(height, width, 1) if form == "I420A" else None
    return YuvPixels(luma, chroma, alpha, (down, across), colours)
