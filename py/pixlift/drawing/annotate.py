"""annotate: a model's answer, drawn over a picture."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from pixlift.core import Array, Doubles, check_limit, type_name
from pixlift.core.annotations import Annotations, in_colours
from pixlift.core.arguments.arrays import as_any_boxes
from pixlift.core.arguments.geometry import as_any_points, refuse_fractions
from pixlift.core.arguments.masks import as_plane, as_weights
from pixlift.core.arguments.scalars import describe
from pixlift.core.mask import Mask
from pixlift.host import host

T = TypeVar("T")


def annotate(
    canvas: Any,
    *,
    boxes: Any = None,
    polygons: Any = None,
    points: Any = None,
    labels: Any = None,
    classes: Any = None,
    mask: Any = None,
) -> None:
    """Draw over what a canvas holds. Coordinates are x first, in the canvas's pixels.

    A point that is NaN or infinite is left out, and so is a box or a polygon that has one.

    Args:
        boxes: (N, 4) as x1, y1, x2, y2.
        polygons: N arrays of (K, 2), such as quads.
        points: (N, 2), or (N, K, 2) for several to each object.
        labels: a string for each box; or without boxes, for each polygon; or else for each point.
        classes: an integer or a string for each of those, which always gives the same colour.
        mask: (h, w), which is stretched over the canvas: bool, floats in 0..1, or integer classes,
            of which negative ones are not drawn. Or a Mask. One of depths is shown in colour, from
            dark violet for its least value to yellow for its greatest.
    """
    found = Annotations(
        None if boxes is None else as_any_boxes(boxes, "x1, y1, x2, y2").astype(np.float64),
        None if polygons is None else [*map(_as_polygon, _each("polygons", polygons))],
        None if points is None else _as_groups(points),
        None,
        None,
        None if mask is None else _as_mask(mask),
    )
    drawn_boxes, drawn_polygons, groups = found.outlines()
    refuse_fractions("boxes", drawn_boxes)
    refuse_fractions("polygons", drawn_polygons)
    refuse_fractions("points", [np.concatenate(groups)] if groups else [])
    count = len(found.objects())
    found = found._replace(
        labels=_for_each_object("labels", labels, count, _as_label),
        classes=_for_each_object("classes", classes, count, _as_class),
    )
    host.annotate(canvas, found)


def _each(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The items, each with its name."""
    is_one = isinstance(value, str | bytes) or (isinstance(value, np.ndarray) and not value.ndim)
    if is_one or isinstance(value, Mapping | Set) or not isinstance(value, Iterable):
        raise TypeError(f"{name} is {type_name(value)}; expected a list, with one for each object")
    if isinstance(value, np.ndarray):
        check_limit(name, value.shape, 8)
    return ((f"{name}[{number}]", item) for number, item in enumerate(value))


def _for_each_object(
    name: str, value: Any, count: int, convert: Callable[[tuple[str, Any]], T]
) -> list[T] | None:
    if value is None:
        return None
    items = [*map(convert, islice(_each(name, value), count + 1))]  # it may have no end
    if len(items) != count:
        found = len(items) if len(items) < count else "too many"
        raise ValueError(
            f"{name} has {found} items; expected {count}: one for each box, "
            "or without boxes for each polygon, or else for each point"
        )
    return items


def _as_polygon(named: tuple[str, Any]) -> Doubles:
    if (points := as_any_points(*named)).ndim != 2:
        raise ValueError(
            f"{named[0]} has shape {points.shape}; expected (K, 2). For one polygon, pass [polygon]"
        )
    return points


def _as_groups(value: Any) -> Doubles:
    if (points := as_any_points("points", value)).ndim not in (2, 3):
        raise ValueError(f"points has shape {points.shape}; expected (N, 2) or (N, K, 2)")
    return points


def _as_label(named: tuple[str, Any]) -> str:
    if not isinstance(named[1], str):
        raise TypeError(f"{describe(*named)}; expected a string")
    return str(named[1])


def _as_class(named: tuple[str, Any]) -> int | str:
    kind = named[1]
    if isinstance(kind, str):
        return str(kind)
    if isinstance(kind, int | np.integer | np.bool_):
        return int(kind)
    # Many detectors give their classes as floats, in one array with the boxes.
    if not (isinstance(kind, float | np.floating) and float(kind).is_integer()):
        raise TypeError(f"{describe(*named)}; expected a whole number or a string")
    return int(kind)


def _as_mask(value: Any) -> Array:
    if isinstance(value, Mask) and value._coarse is not None:
        return in_colours(value._coarse) if value._is_depth else value._coarse
    mask = as_plane("mask", value)
    check_limit("mask, as RGBA,", (*mask.shape, 4), 1)
    return as_weights(mask)[0] if mask.dtype.kind == "f" and mask.size else mask
