"""Carries out a resizing plan. The plan is made here, from the image's real shape, so that no
caller can supply a tap that is outside it."""

import operator
from typing import Any

import numpy as np

from pixlift.backends.wasm import convolve
from pixlift.backends.wasm.buffers import Array, address, output, rows_of, view, views
from pixlift.backends.wasm.library import library
from pixlift.browser.sources.pixels import STRIP_BYTES, Source
from pixlift.geometry import resizing
from pixlift.geometry.filters import Windows


def kernel(
    backend: object,
    *,
    image: Any,
    size: tuple[int, int],
    method: str,
    like: str,
    sampling: str = "half_pixel",
    window: tuple[range, range] | None = None,
    out: Any = None,
    **_: object,
) -> Any:
    """A window of one resized image, which is (H, W, C) or a Source."""
    if not isinstance(image, Source):
        image = np.asarray(image)
    if image.ndim != 3 or image.dtype not in (np.uint8, np.float32):
        raise ValueError(f"image is {image.dtype} {image.shape}; expected uint8 or float32 HWC")
    size = operator.index(size[0]), operator.index(size[1])
    shape = (*(map(len, window) if window else size), image.shape[2])
    out = output(out, shape, resizing.result_dtype(image.dtype, method, like))
    plan = resizing.plan(image.shape, size, image.dtype, method, like, sampling, window)
    if not (isinstance(image, Source) or _has_usual_layout(image)):
        image = image.copy()

    match plan:
        case resizing.Gather():
            _gather(rows_of(image, resizing.inputs_used(plan.rows)), plan, out)
        case resizing.Lerp():
            done = _lerp(rows_of(image, resizing.inputs_used(plan.rows)), plan, out)
            return out if done else NotImplemented
        case resizing.Linear():
            _linear(image, plan, out)
        case resizing.Weigh():
            _weigh(rows_of(image, resizing.inputs_used(plan.rows)), plan, out)
        case resizing.Convolve() if image.shape[2] in (1, 3, 4):
            convolve.run(image, plan, out)
        case _:
            return NotImplemented
    return out


def _has_usual_layout(image: Array) -> bool:
    """Whether pixels follow one another with no gap, but for the alpha that RGB leaves in RGBA."""
    item, channels = image.itemsize, image.shape[2]
    usual = (channels * item, 4 * item) if channels == 3 else (channels * item,)
    return image.strides[1] in usual and (channels == 1 or image.strides[2] == item)


def _gather(image: Array, plan: resizing.Gather, out: Array) -> None:
    target = out if out.dtype == image.dtype else np.empty(out.shape, image.dtype)
    rows, columns = plan.rows, plan.columns * np.int32(image.strides[1])
    library().gather(
        view(image), address(rows), len(rows), address(columns), len(columns), address(target)
    )
    if target is not out:
        out[...] = target


def _taps(pairs: resizing.Pairs, stride: int, third: Array) -> Array:
    """An array of Tap or of FixedTap, whose `third` field is 32 bits of either kind."""
    taps = np.empty((len(third), 3), np.int32)
    taps[:, 0], taps[:, 1], taps[:, 2] = (
        pairs.low * stride,
        pairs.high * stride,
        third.view(np.int32),
    )
    return taps


def _lerp(image: Array, plan: resizing.Lerp, out: Array) -> bool:
    rows, columns = (
        _taps(pairs, stride, pairs.t)
        for pairs, stride in zip(plan, (1, image.strides[1]), strict=True)
    )
    lib = library()
    return bool(
        lib.lerp(
            view(image),
            address(rows),
            len(rows),
            address(columns),
            len(columns),
            address(out),
            lib.workspace,
        )
    )


def _linear(image: Array | Source, plan: resizing.Linear, out: Array) -> None:
    """A band of output rows at a time, so that a source's rows are still in the cache when used."""

    def taps(pairs: resizing.Pairs, stride: int) -> Array:
        low_weights, high_weights = pairs.fixed_point()
        return _taps(pairs, stride, low_weights | high_weights << 16)

    (height, width, channels), (low, high, _) = out.shape, plan.rows
    band = height
    if isinstance(image, Source):
        band = max(height * STRIP_BYTES // (4 * image.width * int(high[-1] + 1 - low[0])), 1)
    tops, bottoms = low[::band], [*high[band - 1 : -1 : band].tolist(), int(high[-1])]
    spans = [(top, bottom + 1) for top, bottom in zip(tops.tolist(), bottoms, strict=True)]
    rows = taps(plan.rows, 1)
    rows[:, :2] -= tops.repeat(band)[:height, None]
    columns = taps(plan.columns, 4 if isinstance(image, Source) else image.strides[1])
    sums = output(None, (2, width * channels + 16), np.int32)
    linear, fixed = library().linear, (address(columns), width, address(sums))
    rows_at, out_at = address(rows), address(out)
    for y, part in zip(range(0, height, band), views(image, spans), strict=True):
        linear(
            part,
            rows_at + y * 3 * rows.itemsize,
            min(band, height - y),
            *fixed,
            out_at + y * width * channels,
        )


def _weigh(image: Array, plan: resizing.Weigh, out: Array) -> None:
    def tables(windows: Windows) -> tuple[Array, Array]:
        spans = np.stack([windows.first, windows.length], axis=1, dtype=np.int32)
        return spans, np.ascontiguousarray(windows.weights, np.float32)

    used = resizing.inputs_used(plan.columns)
    image = image[:, used.start : used.stop]
    axes = tables(plan.rows), tables(plan.columns._replace(first=plan.columns.first - used.start))
    arguments = [
        n
        for spans, weights in axes
        for n in (address(spans), address(weights), weights.shape[1], len(spans))
    ]
    sums = output(None, (image.shape[1] * image.strides[1] // image.itemsize + 4,), np.float32)
    library().weigh(view(image), *arguments, address(sums), address(out))
