"""A video frame's planes, and the integers that take them to RGB."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixlift.browser.sources.pixels import Bytes, Source
from pixlift.geometry.turns import Turn
from pixlift.registry import dispatch

# Kr and Kb, by WebCodecs' name for the matrix. A frame that names none is BT.601, as in FFmpeg.
MATRICES: dict[str | None, tuple[float, float]] = {
    **dict.fromkeys(("smpte170m", "bt470bg", None), (0.299, 0.114)),
    "bt709": (0.2126, 0.0722),
    "bt2020-ncl": (0.2627, 0.0593),
}


class Colours(NamedTuple):
    """In 32nds of a level, a channel is `(Y * gain >> 2) + bias + (u * of_u + v * of_v >> 8)`.

    There, u is U - 128 and v is V - 128. Each step fits in 16 bits.
    """

    gain: int
    bias: int
    of_u: tuple[int, int, int]
    of_v: tuple[int, int, int]


@cache
def colours_of(matrix: str | None, full_range: bool) -> Colours:
    kr, kb = MATRICES[matrix]
    black, luma, chroma = (0, 1.0, 1.0) if full_range else (16, 255 / 219, 255 / 224)
    red, blue, gain = 2 * (1 - kr), 2 * (1 - kb), round(luma * 128)

    def fixed(factor: float) -> int:
        return round(factor * chroma * 8192)

    # 16 rounds to the nearest level, and one more makes up for what the two shifts cut off.
    return Colours(
        gain,
        17 - black * gain // 4,
        (0, fixed(-kb * blue / (1 - kr - kb)), fixed(blue)),
        (fixed(red), fixed(-kr * red / (1 - kr - kb)), 0),
    )


def narrowed(samples: NDArray[Any], bits: int) -> Bytes:
    """Deeper samples, rounded to 8 bits."""
    rounded = samples >> (bits - 9)
    rounded += 1
    rounded >>= 1
    return np.asarray(np.minimum(rounded, 255, out=rounded), np.uint8)


class Blocks(NamedTuple):
    """Along one axis, pixel i has the chroma sample `(i + phase) >> shift`."""

    shift: int
    phase: int = 0

    def samples(self, pixels: int) -> int:
        return ((pixels - 1 + self.phase) >> self.shift) + 1

    def flipped(self, pixels: int) -> "Blocks":
        return Blocks(self.shift, -(pixels + self.phase) % (1 << self.shift))


class YuvPixels(Source):
    """Planes in the Python heap. `luma` and `alpha` are (H, W, 1), and `chroma` is U and V."""

    def __init__(
        self,
        luma: Bytes,
        chroma: Bytes,
        alpha: Bytes | None,
        blocks: tuple[Blocks, Blocks],
        colours: Colours,
    ) -> None:
        super().__init__(*luma.shape[:2])
        self.luma, self.chroma, self.alpha = luma, chroma, alpha
        self.blocks, self.colours = blocks, colours

    def rgb_rows(self, top: int, bottom: int) -> "YuvPixels":
        (shift, phase), across = self.blocks
        first, phase = divmod(top + phase, 1 << shift)
        blocks = Blocks(shift, phase), across
        return YuvPixels(self.luma[top:bottom], self.chroma[first:], None, blocks, self.colours)

    def turned(self, turn: Turn) -> "YuvPixels":
        """The same picture, in planes that are upright."""
        if turn == Turn():
            return self

        def upright(plane: Bytes) -> Bytes:
            view = turn.upright(plane)
            copy: Bytes = dispatch("_Copy", image=view, out=np.empty(view.shape, np.uint8))
            return copy

        height, width = turn.size(self.height, self.width)
        down, across = self.blocks[::-1] if turn.transpose else self.blocks
        blocks = (
            down.flipped(height) if turn.flip_down else down,
            across.flipped(width) if turn.flip_across else across,
        )
        alpha = None if self.alpha is None else upright(self.alpha)
        return YuvPixels(upright(self.luma), upright(self.chroma), alpha, blocks, self.colours)
