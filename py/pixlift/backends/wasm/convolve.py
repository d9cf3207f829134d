"""Pillow's two passes, over only the rows and columns that the plan uses."""

import numpy as np

from pixlift.backends.wasm.buffers import Array, address, output, rows_of, view, views
from pixlift.backends.wasm.library import library
from pixlift.browser.sources.pixels import Source, row_strips
from pixlift.geometry.filters import Filtered
from pixlift.geometry.resizing import Convolve, inputs_used


def run(image: Array | Source, plan: Convolve, out: Array) -> None:
    rows, columns, lib = inputs_used(plan.rows), inputs_used(plan.columns), library()
    down, across = (axis if isinstance(axis, Filtered) else None for axis in plan[:2])
    if isinstance(image, Source) and across and not (down and plan.vertical_first):
        part, across = _across(image, rows, across, None if down else out), None
    else:
        part = rows_of(image, rows)[rows.start : rows.stop, columns.start : columns.stop]
    if has_alpha := part.shape[2] == 4:
        part = part.copy()
        lib.premultiply(address(part), part.size // 4)
    if down and plan.vertical_first:
        part, down = _down(part, down, None if across else out), None
    if across:
        part = _across(part, range(len(part)), across, None if down else out)
    if down:
        _down(part, down, out)
    if has_alpha:
        lib.unpremultiply(address(out), out.size // 4)


def _tables(axis: Filtered) -> tuple[Array, Array]:
    """Each window's start, counted from the first's, and its weights."""
    count, taps = len(axis.first), int(axis.length.max())
    weights, scratch = output(None, (count, taps), np.int32), np.empty(taps)
    fill = getattr(library(), f"weights_{axis.method}")
    fill(
        axis.scale,
        axis.outputs.start,
        count,
        address(axis.first),
        address(axis.length),
        taps,
        address(scratch),
        address(weights),
    )
    return axis.first - axis.first[0], weights


def _across(image: Array | Source, rows: range, axis: Filtered, out: Array | None) -> Array:
    """An array holds only the columns that `axis` uses, where a source has them all."""
    (first, weights), lib = _tables(axis), library()
    (count, taps), channels = weights.shape, image.shape[2]
    columns, spans = range(image.shape[1]), [(rows.start, rows.stop)]
    if isinstance(image, Source):
        columns = inputs_used(axis)
        # Whole groups of the four rows that are filtered together.
        groups = row_strips(range(-(-len(rows) // 4)), 16 * image.width)
        spans = [(rows[4 * top], min(rows.start + 4 * end, rows.stop)) for top, end in groups]
    out = output(out, (len(rows), count, channels), np.uint8)
    scratch = output(None, (lib.across_scratch_size(len(columns), taps, count),), np.uint8)
    first_at, scratch_at, out_at = address(first), address(scratch), address(out)
    weights_at: int | None = address(weights)
    for (top, _), part in zip(spans, views(image, spans, columns), strict=True):
        target = out_at + (top - rows.start) * count * channels
        lib.convolve_across(part, first_at, weights_at, taps, count, scratch_at, target)
        weights_at = None  # they are in the scratch now
    return out


def _down(image: Array, axis: Filtered, out: Array | None) -> Array:
    (_, width, channels), stride, lib = image.shape, image.strides[1], library()
    first, weights = _tables(axis)
    count, taps = weights.shape
    target = output(out if stride == channels else None, (count, width, stride), np.uint8)
    parts = np.empty(2 * (taps + 1), np.int16)
    lib.convolve_down(
        view(image), address(first), address(weights), taps, count, address(parts), address(target)
    )
    if out is None or target is out:
        return target[..., :channels]
    lib.from_rgba(address(target), count * width, channels, address(out))
    return out
