"""Pillow's two passes, over only the rows and columns that the plan uses."""

import numpy as np

from pixlift.backends.wasm.buffers import Array, address, output, view
from pixlift.backends.wasm.library import library
from pixlift.geometry.filters import Windows
from pixlift.geometry.resizing import Convolve, inputs_used

_LOW_BITS = 11


def run(image: Array, plan: Convolve, out: Array) -> None:
    rows, columns = inputs_used(plan.rows), inputs_used(plan.columns)
    image, lib = image[rows.start : rows.stop, columns.start : columns.stop], library()
    has_alpha = image.shape[2] == 4
    if has_alpha:
        image = image.copy()
        lib.premultiply(address(image), image.size // 4)
    steps = [(_down, plan.rows), (_across, plan.columns)][:: 1 if plan.vertical_first else -1]
    passes = [(step, windows) for step, windows in steps if isinstance(windows, Windows)]
    for number, (step, windows) in enumerate(passes, 1):
        image = step(image, windows, out if number == len(passes) else None)
    if has_alpha:
        lib.unpremultiply(address(out), out.size // 4)


def _tables(windows: Windows, lanes: int) -> tuple[Array, Array]:
    """Each window's start, counted from the first's, and its weights as pixlift.h lays them out."""
    weights = windows.fixed_point()
    outputs, taps = weights.shape
    padded = np.zeros((outputs, -(-taps // lanes), lanes), np.int32)
    padded.reshape(outputs, -1)[:, :taps] = weights
    split = np.empty((*padded.shape[:2], 2, lanes), np.int16)
    split[:, :, 0], split[:, :, 1] = padded >> _LOW_BITS, padded & ((1 << _LOW_BITS) - 1)
    return windows.first - windows.first[0], split


def _across(image: Array, windows: Windows, out: Array | None) -> Array:
    (height, width, channels), (first, weights) = image.shape, _tables(windows, 8)
    out, groups = output(out, (height, len(first), channels), np.uint8), weights.shape[1]
    planes = output(None, (channels, width + 8 * groups), np.int16)
    library().convolve_across(
        view(image),
        address(first),
        address(weights),
        groups,
        len(first),
        address(planes),
        address(out),
    )
    return out


def _down(image: Array, windows: Windows, out: Array | None) -> Array:
    (_, width, channels), (first, weights) = image.shape, _tables(windows, 2)
    stride, lib = image.strides[1], library()
    target = output(out if stride == channels else None, (len(first), width, stride), np.uint8)
    lib.convolve_down(
        view(image), address(first), address(weights), weights.shape[1], len(first), address(target)
    )
    if out is None or target is out:
        return target[..., :channels]
    lib.from_rgba(address(target), len(first) * width, channels, address(out))
    return out
