"""A video frame's planes, and the one rule that takes them to RGB on every host."""

from functools import cache
from typing import NamedTuple

import numpy as np

from pixlift.core import kernels
from pixlift.core.colour import RGB, Colour
from pixlift.core.orientation import Orientation
from pixlift.core.pixels import HeldPixels, Source
from pixlift.core.recolouring import Recolouring, recolouring, yuv_matrix
from pixlift.core.values import Array, Bytes


class Colours(NamedTuple):
    """In 32nds of a level, a channel is `(Y * gain >> 2) + bias + (u * of_u + v * of_v >> 8)`.

    There, u is U - 128 and v is V - 128. Each step fits in 16 bits.
    """

    gain: int
    bias: int
    of_u: tuple[int, int, int]
    of_v: tuple[int, int, int]


@cache
def colours_of(matrix: int, full_range: bool) -> Colours:
    black, luma, chroma = (0, 1.0, 1.0) if full_range else (16, 255 / 219, 255 / 224)
    gain, factors = round(luma * 128), np.round(yuv_matrix(matrix) * chroma * 8192).astype(int)
    _, of_u, of_v = map(tuple, factors.T.tolist())
    # 16 rounds to the nearest level, and one more makes up for what the two shifts cut off.
    return Colours(gain, 17 - black * gain // 4, of_u, of_v)


def _narrowed(samples: Array, bits: int) -> Bytes:
    """Deeper samples, rounded to 8 bits."""
    if bits == 8:
        return samples
    rounded = samples >> (bits - 9)
    rounded += 1
    rounded >>= 1
    return np.asarray(np.minimum(rounded, 255, out=rounded), np.uint8)


def _copied(view: Bytes) -> Bytes:
    return kernels.copy(image=view, out=np.empty(view.shape, np.uint8))


class Blocks(NamedTuple):
    """Along one axis, pixel i has the chroma sample `(i + phase) >> shift`."""

    shift: int
    phase: int = 0

    def samples(self, pixels: int) -> int:
        return ((pixels - 1 + self.phase) >> self.shift) + 1

    def flipped(self, pixels: int) -> "Blocks":
        return Blocks(self.shift, -(pixels + self.phase) % (1 << self.shift))


class YuvPixels(Source):
    """Planes in the Python heap. `luma` and `alpha` are (H, W, 1), and `chroma` is U and V.

    `planes` is the luma and the chroma, which may be turned views. A GPU reads those as they lie,
    so they are copied into rows only when the CPU first asks for them.
    """

    _is_turned = False

    def __init__(
        self,
        luma: Bytes,
        chroma: Bytes,
        alpha: Bytes | None,
        blocks: tuple[Blocks, Blocks],
        colours: Colours,
    ) -> None:
        super().__init__(*luma.shape[:2])
        self.planes, self.alpha = (luma, chroma), alpha
        self.blocks, self.colours = blocks, colours

    @property
    def luma(self) -> Bytes:
        return self._in_rows()[0]

    @property
    def chroma(self) -> Bytes:
        return self._in_rows()[1]

    def _in_rows(self) -> tuple[Bytes, Bytes]:
        if self._is_turned:
            luma, chroma = map(_copied, self.planes)
            self.planes, self._is_turned = (luma, chroma), False
        return self.planes

    def rgb_rows(self, top: int, bottom: int) -> "YuvPixels":
        (shift, phase), across = self.blocks
        first, phase = divmod(top + phase, 1 << shift)
        blocks = Blocks(shift, phase), across
        return YuvPixels(self.luma[top:bottom], self.chroma[first:], None, blocks, self.colours)

    def upright(self, orientation: Orientation) -> "YuvPixels":
        """The same picture, in planes that are upright."""
        if orientation == Orientation():
            return self
        height, width = orientation.size(self.height, self.width)
        down, across = self.blocks[::-1] if orientation.transpose else self.blocks
        blocks = (
            down.flipped(height) if orientation.flip_down else down,
            across.flipped(width) if orientation.flip_across else across,
        )
        luma, chroma = map(orientation.upright, self.planes)
        alpha = None if self.alpha is None else _copied(orientation.upright(self.alpha))
        turned = YuvPixels(luma, chroma, alpha, blocks, self.colours)
        turned._is_turned = True
        return turned


class Planes(NamedTuple):
    """A frame as it was decoded. `luma` and `alpha` are (H, W, 1), and `chroma` is U and V."""

    luma: Array
    chroma: Array
    alpha: Array | None
    shifts: tuple[int, int]  # by how many bits chroma is smaller, down and across
    bits: int


def pixels_of_planes(planes: Planes, colour: Colour, orientation: Orientation) -> Source:
    """Upright. It may keep the planes."""
    alpha = None if planes.alpha is None else _narrowed(planes.alpha, planes.bits)
    if colour.is_hdr or colour.matrix == RGB:
        return _recoloured(
            planes._replace(alpha=alpha), recolouring(colour, planes.bits), orientation
        )
    luma, chroma = _narrowed(planes.luma, planes.bits), _narrowed(planes.chroma, planes.bits)
    down, across = map(Blocks, planes.shifts)
    colours = colours_of(colour.matrix, colour.full_range)
    return YuvPixels(luma, chroma, alpha, (down, across), colours).upright(orientation)


def pixels_of_rgb(rgb: Bytes, colour: Colour, made_by: Colour, orientation: Orientation) -> Source:
    """The same, for a decoder that gives only the RGB that it `made_by` some matrix and range."""
    is_right = colour.matrix == RGB or (
        colours_of(made_by.matrix, made_by.full_range)
        == colours_of(colour.matrix, colour.full_range)
    )
    if is_right and not colour.is_hdr:
        return _upright(rgb, orientation)
    planes = Planes(rgb[..., :1], rgb[..., 1:], None, (0, 0), 8)
    return _recoloured(planes, recolouring(colour, 8, colour if is_right else made_by), orientation)


def _recoloured(planes: Planes, how: Recolouring, orientation: Orientation) -> Source:
    rgb = kernels.recolour(
        luma=planes.luma, chroma=planes.chroma, shifts=planes.shifts, recolouring=how
    )
    return _upright(rgb if planes.alpha is None else np.dstack([rgb, planes.alpha]), orientation)


def _upright(stored: Bytes, orientation: Orientation) -> Source:
    pixels = HeldPixels(stored)
    return (
        pixels
        if orientation == Orientation()
        else HeldPixels(pixels.read_upright(orientation, stored.shape[2]))
    )


def with_alpha(pixels: Source, matte: Source) -> Source:
    """`matte` is a frame of the same size, whose luma is the alpha."""
    if matte.shape != pixels.shape:
        raise ValueError(f"a frame has shape {pixels.shape}, and its alpha {matte.shape}")
    if isinstance(pixels, YuvPixels) and isinstance(matte, YuvPixels):
        return YuvPixels(pixels.luma, pixels.chroma, matte.luma, pixels.blocks, pixels.colours)
    alpha = matte.luma if isinstance(matte, YuvPixels) else matte.read(1)
    return HeldPixels(np.dstack([pixels.read(), alpha]))
