"""The kernels that core/ declares, which read and convert pixels."""

import numpy as np
from numpy.typing import ArrayLike

from pixlift.backends.wasm import rows
from pixlift.backends.wasm.buffers import dense, output, target_view, view
from pixlift.backends.wasm.library import Recolouring as RecolouringInC
from pixlift.backends.wasm.library import library
from pixlift.core import Array, Bytes, Floats, Strips, kernels, row_strips
from pixlift.core.addresses import address
from pixlift.core.arguments.images import Image
from pixlift.core.recolouring import LAST, Recolouring

_TABLE = (LAST + 1,)
_SHAPES = {"to_places": (3, 4), "light": _TABLE, "luminance": (3,), "gain": _TABLE, "gamut": (3, 3)}


@kernels.copy.kernel
def copy(_: object, *, image: Image, out: Array) -> Array:
    if image.dtype != np.uint8 or out.ndim != 3 or out.shape[:2] != image.shape[:-1]:
        raise ValueError(f"cannot copy {image.dtype} {image.shape} to {out.shape}")
    channels, lib = out.shape[2], library()
    if out.dtype == np.uint8:
        rows.run(lib.copy, image, target_view(out), alpha=channels == 4)
    elif out.dtype in (np.float32, np.int32) and out.flags.carray:
        rows.run(lib.widen, image, channels, ord(out.dtype.kind), address(out), alpha=channels == 4)
    else:
        out[...] = copy(None, image=image, out=np.empty(out.shape, np.uint8))
    return out


@kernels.is_opaque.kernel
def is_opaque(_: object, *, rgba: Array) -> bool:
    rgba = dense("rgba", rgba, np.uint8, (*rgba.shape[:2], 4))
    return bool(library().is_opaque(address(rgba), rgba.size // 4))


@kernels.lay_over.kernel
def lay_over(_: object, *, rgba: Bytes, background: Floats) -> ArrayLike:
    from pixlift.backends.wasm.prepare import laid_over  # most pictures are opaque

    return laid_over(rgba, background)


@kernels.recolour.kernel
def recolour(
    _: object, *, luma: Array, chroma: Array, shifts: tuple[int, int], recolouring: Recolouring
) -> Array:
    (height, width), (down, across) = luma.shape[:2], shifts
    chroma_shape = (height - 1 >> down) + 1, (width - 1 >> across) + 1, 2
    is_whole = (luma.shape, chroma.shape) == ((height, width, 1), chroma_shape)
    if not (is_whole and max(shifts) <= 1 and luma.dtype == chroma.dtype in (np.uint8, np.uint16)):
        raise ValueError(f"planes of {luma.shape} and {chroma.shape} differ in size or dtype")
    tables = [
        dense(name, getattr(recolouring, name), np.float32, shape)
        for name, shape in _SHAPES.items()
    ]
    tables.append(dense("bytes", recolouring.bytes, np.uint8, _TABLE))
    out = output(None, (height, width, 3), np.uint8)
    in_c = RecolouringInC(*map(address, tables))
    library().recolour(view(luma), view(chroma), down, across, in_c, address(out))
    return out


@kernels.to_rgba.kernel
def to_rgba(_: object, *, image: Array, white: float) -> Strips:
    if image.shape[2:] not in ((1,), (3,), (4,)):
        return NotImplemented
    if image.dtype != np.uint8 or white != 255:
        image = _levels(image, white)
    if image.shape[2] == 1:
        image = np.broadcast_to(image, (*image.shape[:2], 3))
    return _strips(image)


def _strips(image: Array) -> Strips:
    # Four times the usual height, as each costs Python, and a transposed view needs long columns.
    spans = row_strips(len(image), image.shape[1])
    rgba = np.empty((spans[0][1], image.shape[1], 4), np.uint8)
    for top, bottom in spans:
        strip = rgba[: bottom - top]
        rows.run(library().copy, image[top:bottom], view(strip))
        yield top, strip


def _levels(image: Array, white: float) -> Array:
    """The image as bytes that lie as its values do, so that a turned view is read in order."""
    flips = tuple(slice(None, None, -1 if stride < 0 else 1) for stride in image.strides)
    order = sorted(range(3), key=lambda axis: -abs(image.strides[axis]))
    values = image[flips].transpose(order)
    levels = np.empty(values.shape, np.uint8)
    floats = np.dtype(np.float32 if np.can_cast(image.dtype, np.float32) else np.float64)
    is_ready = values.dtype == floats and values.flags.c_contiguous
    for top, end in [(0, len(values))] if is_ready else row_strips(len(values), 8 * values[0].size):
        part = np.ascontiguousarray(values[top:end], floats)
        library().quantize(address(part), floats.itemsize, part.size, white, address(levels[top:]))
    return levels.transpose(np.argsort(order))[flips]


@kernels.unfilter.kernel
def unfilter(_: object, *, filtered: Array, above: Array, pixel_bytes: int) -> Array:
    count, length = len(filtered), len(above)
    filtered = dense("filtered", filtered, np.uint8, (count, 1 + length))
    above = dense("above", above, np.uint8, (length,))
    out = output(None, (count, length), np.uint8)
    library().unfilter(address(filtered), address(above), count, length, pixel_bytes, address(out))
    return out
