"""YOLO's instance masks. Each is a weighted sum of prototypes, where that is above 0 in its box."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from pixlift.core import Array, Floats
from pixlift.core.detections import Detections
from pixlift.core.mask import Logits, Mask, Window, mask_of
from pixlift.geometry.plans import Pairs, Size
from pixlift.geometry.stretches import Stretched, pairs_at
from pixlift.host.engine import GpuTensor, Reductions
from pixlift.preprocess.prepared import Prepared
from pixlift.tasks.masks import stretch
from pixlift.tasks.task import Outputs, require_shape
from pixlift.tasks.ultralytics.detect import Detect, boxes_in_source

_PROBES = 8  # a box is first searched for its mask at about so many places each way


class Segment(Detect):
    outputs = ("output0", "output1")

    def reductions(self, size: Size, options: Mapping[str, Any]) -> Reductions:
        """The prototypes are read only if something passes the threshold."""
        read_rows = super().reductions(size, options)["output0"]
        is_empty = False

        async def rows(output: GpuTensor) -> Any:
            nonlocal is_empty
            if (found := await read_rows(output)) is not NotImplemented:
                scores = found[..., 4:5] if self.gives_objects else found[:, 4:]
                is_empty = not (scores > np.float32(options["threshold"])).any()
            return found

        async def prototypes(output: GpuTensor) -> Any:
            return np.broadcast_to(np.float32(0), output.shape) if is_empty else NotImplemented

        return {"output0": rows, "output1": prototypes}

    def decode(
        self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any
    ) -> Detections:
        prototypes = outputs["output1"]
        require_shape("output1", prototypes, "prototypes", "height", "width")
        rows = self.kept(outputs, len(prototypes), options)
        boxes, masks = boxes_in_source(rows, prepared), _Masks(prototypes, prepared, size)
        # A pixel is in a box if its top left corner is.
        edges = np.ceil(boxes).astype(int).tolist()
        found = [
            masks.of(weights, (slice(top, bottom), slice(left, right)))
            for weights, (left, top, right, bottom) in zip(rows.extras, edges, strict=True)
        ]
        # ultralytics leaves out an object whose mask is empty.
        shown = np.array([mask is not None for mask in found], bool)
        return self.detections(rows.chosen(shown), boxes[shown], masks=[*filter(None, found)])


class _Axis(NamedTuple):
    """ultralytics stretches a mask twice, so that it can cut the padding off in between."""

    to_grid: Pairs  # from the prototypes' cells to a finer grid, less its padding
    to_picture: Pairs

    def part(self, pixels: slice) -> tuple[slice, "_Axis"]:
        """The cells that these pixels need, and the way from those cells to these pixels."""
        grid, to_picture = _part(self.to_picture, pixels)
        cells, to_grid = _part(self.to_grid, grid)
        return cells, _Axis(to_grid, to_picture)

    def thinned(self) -> "_Axis":
        step = len(self.to_picture.t) // _PROBES + 1
        return _Axis(self.to_grid, _sliced(self.to_picture, slice(step // 2, None, step)))


class _Masks:
    """Makes the masks of one picture, which together take at most twice its prototypes' memory."""

    def __init__(self, prototypes: Floats, prepared: Prepared, size: Size) -> None:
        self._prototypes, self._size, self._room = prototypes, size, prototypes.size
        padded, seen = prepared._shape[2:], prepared._items[0].window()
        self._axes, self._cell_edges = _grid(prototypes.shape[1:], padded, seen, size)

    def of(self, weights: Floats, window: Window) -> Mask | None:
        """None if it has no pixel."""
        if any(span.start >= span.stop for span in window):
            return None
        (rows, down), (columns, across) = map(_Axis.part, self._axes, window)
        get_logits = partial(_mixed, weights, self._prototypes, (rows, columns))
        logits = get_logits()
        if not (
            _inside(logits, down.thinned(), across.thinned()).any()
            or ((logits > 0).any() and _inside(logits, down, across).any())
        ):
            return None
        # The objects' own logits are far smaller than the prototypes, unless large boxes abound.
        self._room -= logits.size
        if self._room >= 0:
            get_logits = partial(np.asarray, logits)
        expand = partial(_expanded, get_logits, self._axes, window)
        ys, xs = self._cell_edges
        bounds = xs[columns.start], ys[rows.start], xs[columns.stop], ys[rows.stop]
        return mask_of(self._size, bool, expand, window=window, logits=Logits(get_logits, bounds))


@lru_cache(maxsize=2)
def _grid(
    counts: Size, padded: Size, seen: tuple[range, range], size: Size
) -> tuple[list[_Axis], list[list[float]]]:
    """Both axes, and where in the picture the edges of the prototypes' cells lie along each."""
    # The grid is the coarsest on which both the cells' edges and the picture's lie.
    edges = (edge for span in seen for edge in (span.start, span.stop))
    pitch = math.gcd(padded[0] // counts[0], *edges)
    axes, cell_edges = [], []
    for count, whole, span, length in zip(counts, padded, seen, size, strict=True):
        grid = np.arange(span.start, span.stop, pitch) + pitch / 2
        to_picture = pairs_at((np.arange(length) + 0.5) * len(grid) / length, len(grid))
        axes.append(_Axis(pairs_at(grid * count / whole, count), to_picture))
        padded_edges = np.linspace(0, whole, count + 1)
        cell_edges.append(((padded_edges - span.start) * length / len(span)).tolist())
    return axes, cell_edges


def _sliced(pairs: Pairs, outputs: slice) -> Pairs:
    return Pairs(pairs.low[outputs], pairs.high[outputs], pairs.t[outputs])


def _part(pairs: Pairs, outputs: slice) -> tuple[slice, Pairs]:
    """The inputs that these outputs need, and their pairs, counted from the first of those."""
    low, high, t = _sliced(pairs, outputs)
    return slice(low[0], high[-1] + 1), Pairs(low - low[0], high - low[0], t)


def _mixed(weights: Floats, prototypes: Floats, cells: Window) -> Array:
    return np.asarray(np.einsum("k,khw->hw", weights, prototypes[:, *cells]))


def _inside(logits: Array, down: _Axis, across: _Axis) -> Array:
    for rows, columns in zip(down, across, strict=True):
        logits = stretch(Stretched(logits[..., None], rows, columns), np.float32)
    return logits > 0


def _expanded(get_logits: Callable[[], Array], axes: list[_Axis], window: Window) -> Array:
    (_, down), (_, across) = map(_Axis.part, axes, window)
    return _inside(get_logits(), down, across)
