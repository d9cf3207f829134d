"""A picture as the planes that a video's encoder takes, so that no encoder converts a colour."""

from collections.abc import Awaitable, Callable
from functools import cache, partial
from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, Bytes, HeldPixels, Source
from pixlift.core.colour import BT601, BT709
from pixlift.core.edits import step_of
from pixlift.core.recolouring import yuv_matrix
from pixlift.core.yuv import Blocks, YuvPixels, colours_of
from pixlift.host import host
from pixlift.ops.resize import scaled

# It gives arrays, or in a browser perhaps the Content of them all.
Planes = Callable[[], Awaitable[Any]]


def own_matrix(pixels: Source) -> int | None:
    """If an encoder can take its planes as they are."""
    if isinstance(pixels, YuvPixels) and pixels.blocks == (Blocks(1), Blocks(1)):
        return next((m for m in (BT709, BT601) if pixels.colours == colours_of(m, False)), None)
    return None


def resized(pixels: Source, size: tuple[int, int]) -> Source:
    return pixels if pixels.shape[:2] == size else HeldPixels(scaled(pixels, size))


def fitted(pixels: Source, size: tuple[int, int]) -> Source:
    """As large as it fits, in the middle of a black picture of that size."""
    if pixels.shape[:2] == size:
        return pixels
    scale = min(size[0] / pixels.height, size[1] / pixels.width)
    height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
    top, left, rgb = (size[0] - height) // 2, (size[1] - width) // 2, np.zeros((*size, 3), np.uint8)
    resized(pixels, (height, width)).read(out=rgb[top : top + height, left : left + width])
    return HeldPixels(rgb)


def _even(image: Bytes) -> Bytes:
    down, across = (side % 2 for side in image.shape[:2])
    return np.pad(image, ((0, down), (0, across), (0, 0)), "edge") if down or across else image


@cache
def _weights(matrix: int) -> Array:
    ranges = np.array([[219], [224], [224]]) / 255
    return np.asarray(np.round(np.linalg.inv(yuv_matrix(matrix)) * ranges * (1 << 15)), np.int16)


def planes_of(pixels: Source, matrix: int) -> list[Bytes]:
    """Y, U and V in 4:2:0 and limited range, in a row. An odd side has its last pixels twice."""
    if isinstance(pixels, YuvPixels) and own_matrix(pixels) == matrix:
        planes = _even(pixels.luma), pixels.chroma[..., 0], pixels.chroma[..., 1]
        return [np.ascontiguousarray(plane) for plane in planes]
    is_ready = isinstance(pixels, HeldPixels) and pixels.frame.strides[1:] == (3, 1)
    rgb = pixels.frame if isinstance(pixels, HeldPixels) and is_ready else pixels.read()
    return [kernels.to_yuv(rgb=_even(rgb), weights=_weights(matrix))]


async def begin_planes(pixels: Source, matrix: int) -> Planes:
    """A function that waits for `planes_of`. A GPU works on a Frame's edits in the meantime."""
    reading = None
    if host.runs_wasm and step_of(pixels):
        from pixlift.drawing import screen

        reading = await screen.planes(pixels, _weights(matrix))
    if not reading:
        return partial(_at_once, planes_of(pixels, matrix))

    async def finish() -> object:
        return await reading() or planes_of(pixels, matrix)

    return finish


async def _at_once(planes: list[Bytes]) -> list[Bytes]:
    return planes
