"""annotate: a model's answer, drawn over a picture."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from copy import copy
from itertools import islice, starmap
from typing import Any, TypeVar

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, Bytes, Doubles, check_limit, type_name
from pixlift.core.annotations import Annotations, Edges, Ranked, Rgb
from pixlift.core.arguments.arrays import as_any_boxes, as_colour
from pixlift.core.arguments.geometry import as_any_points, refuse_fractions
from pixlift.core.arguments.labels import as_labels
from pixlift.core.arguments.masks import as_plane, as_weights
from pixlift.core.arguments.scalars import describe
from pixlift.core.classes import Classes
from pixlift.core.detections import Detections
from pixlift.core.edits import render
from pixlift.core.mask import Mask
from pixlift.drawing.layout import lay_out
from pixlift.host import host

T = TypeVar("T")

_PARTS = ("boxes", "scores", "classes", "labels", "masks", "keypoints", "quads", "ids")
_LEAST_KEYPOINT_SCORE = 0.5
# As in CSS.
_NAMED_COLOURS = {
    "black": "#000000",
    "gray": "#808080",
    "white": "#ffffff",
    "red": "#ff0000",
    "orange": "#ffa500",
    "yellow": "#ffff00",
    "lime": "#00ff00",
    "green": "#008000",
    "cyan": "#00ffff",
    "blue": "#0000ff",
    "purple": "#800080",
    "magenta": "#ff00ff",
}


def annotate(
    canvas: Any,
    result: Detections | Mask | Classes | None = None,
    *,
    boxes: Any = None,
    polygons: Any = None,
    points: Any = None,
    labels: Any = None,
    classes: Any = None,
    mask: Any = None,
    color: Any = None,
) -> None:
    """Draw over what a canvas holds. Coordinates are x first, in the canvas's pixels.

    A point that is NaN or infinite is left out, and so is a box or a polygon that has one.

    Args:
        result: Detections, a Mask or Classes. Each other argument takes the place of that part of
            it, or is drawn as well if it has no such part.
        boxes: (N, 4) as x1, y1, x2, y2.
        polygons: N arrays of (K, 2), such as quads.
        points: (N, 2), or (N, K, 2) for several to each object.
        labels: the whole text for each box; or without boxes, for each polygon; or else for each
            point. With none of those, they name the classes of Classes or of a mask.
        classes: an integer or a string for each object, which always gives the same colour.
        mask: a Mask, or (h, w), which is stretched over the canvas: bool, floats in 0..1, or
            integer classes, of which negative ones are not drawn.
        color: the colour of all but depths and a mask's classes: (R, G, B) from 0 to 255,
            "#rrggbb", or a simple name such as "red".
    """
    asked = record(result, boxes, polygons, points, labels, classes, mask, color)

    def paint(rgba: Bytes) -> Edges:
        height, width = rgba.shape[:2]
        kernels.paint(marks=(marks := lay_out(asked, height, width)), image=rgba)
        return marks.window(height, width)

    host.annotate(canvas, asked, paint)


@render.register
def _render(edit: Annotations, rgb: Bytes) -> None:
    kernels.paint(marks=lay_out(edit, *rgb.shape[:2]), image=rgb)


def record(
    result: Any,
    boxes: Any,
    polygons: Any,
    points: Any,
    labels: Any,
    classes: Any,
    mask: Any,
    color: Any,
) -> Annotations:
    if not isinstance(result, Detections | Mask | Classes | None):
        raise TypeError(
            f"result is {type_name(result)}; expected Detections, a Mask or Classes. "
            "Pass an array by its name, as in boxes=array or mask=array"
        )
    if isinstance(result, Mask):
        if mask is not None:
            raise TypeError("result is a Mask, and mask is given too; annotate once for each")
        mask = result
    asked = Annotations(
        boxes=None if boxes is None else _as_boxes(boxes),
        polygons=None if polygons is None else [*map(_as_polygon, _each("polygons", polygons))],
        points=None if points is None else _as_groups(points),
        mask=None if mask is None else _as_mask(mask),
        color=None if color is None else _as_rgb(color),
    )
    if isinstance(result, Detections):
        asked = _with_detections(asked, result)
    refuse_fractions("boxes", () if asked.boxes is None else asked.boxes.reshape(-1, 2, 2))
    refuse_fractions("polygons", asked.polygons or ())
    if asked.points is not None and not asked.is_pose:
        refuse_fractions("points", [asked.points[np.isfinite(asked.points).all(axis=-1)]])

    if isinstance(result, Classes):
        names = result.labels
        if asked.objects is None and labels is not None:
            names, labels = labels, None
        names = _for_each_object("labels", names, len(result), _as_label)
        scores = map(float, result.scores)
        asked = asked._replace(ranking=[*starmap(Ranked, zip(names, scores, strict=True))])
    elif asked.objects is None and asked.mask is not None:
        has_classes = asked.mask.dtype.kind in "iu"
        if color is not None and (has_classes or getattr(asked.mask, "_is_depth", False)):
            raise ValueError(
                "color is given, but mask holds classes or depths, which need their own colours. "
                'For one class, pass mask.of("person"), or an array of bool'
            )
        if has_classes and labels is not None:
            asked, labels = asked._replace(labels=as_labels(labels)), None
    count = 0 if asked.objects is None else len(asked.objects)
    if labels is not None:
        labels = _for_each_object("labels", labels, count, _as_label)
        asked = asked._replace(labels=labels, scores=None, ids=None)
    if classes is not None:
        asked = asked._replace(classes=_for_each_object("classes", classes, count, _as_class))
    return asked


def _with_detections(asked: Annotations, found: Detections) -> Annotations:
    """Their attributes can be set, so they are checked again as they are copied."""
    found = Detections(**{name: getattr(found, name) for name in _PARTS})
    if asked.polygons is None and found.quads is not None:
        asked = asked._replace(polygons=[*found.quads.astype(np.float64)])
    if asked.boxes is None and found.quads is None:
        asked = asked._replace(boxes=_as_boxes(found.boxes))
    if asked.points is None and found.keypoints is not None:
        points = found.keypoints[..., :2].astype(np.float64)
        points[~(found.keypoints[..., 2] >= _LEAST_KEYPOINT_SCORE)] = np.nan
        asked = asked._replace(points=points, is_pose=True)
    if asked.objects is not None and len(asked.objects) != len(found):
        raise ValueError(
            f"{'polygons' if asked.boxes is None else 'boxes'} has {len(asked.objects)} items; "
            f"expected {len(found)}, as they take the place of the result's own"
        )
    scores, ids, classes = (
        None if values is None else values.tolist()
        for values in (found.scores, found.ids, found.classes)
    )
    return asked._replace(
        labels=found.labels if classes is None or found.labels else [f"class {n}" for n in classes],
        classes=ids or classes or found.labels,
        scores=scores,
        ids=ids,
        held=[not score for score in scores] if ids and scores else None,
        masks=found.masks,
    )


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
) -> list[T]:
    items = [*map(convert, islice(_each(name, value), count + 1))]  # it may have no end
    if len(items) != count:
        found = len(items) if len(items) < count else "too many"
        raise ValueError(
            f"{name} has {found} items; expected {count}: one for each box, "
            "or without boxes for each polygon, or else for each point or each of Classes"
        )
    return items


def _as_boxes(value: Any) -> Doubles:
    return as_any_boxes(value, "x1, y1, x2, y2").astype(np.float64)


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


def _as_mask(value: Any) -> Array | Mask:
    if isinstance(value, Mask):
        held = copy(value)  # its values never change
        held.labels = None if value.labels is None else as_labels(value.labels)
        return held
    mask = as_plane("mask", value)
    check_limit("mask, as RGBA,", (*mask.shape, 4), 1)
    if mask.dtype.kind == "b":
        return np.asarray(mask != 0)  # in Pillow's masks, True is the byte 255
    return (as_weights(mask)[0] if mask.dtype.kind == "f" and mask.size else mask).copy()


def _as_rgb(value: Any) -> Rgb:
    if isinstance(value, str):
        digits = _NAMED_COLOURS.get(value.lower(), value)
        if not re.fullmatch("#[0-9a-fA-F]{6}", digits):
            raise ValueError(
                f"{describe('color', value)}; expected (R, G, B), '#rrggbb' or one of "
                f"{', '.join(_NAMED_COLOURS)}"
            )
        value = [*bytes.fromhex(digits[1:])]
    red, green, blue = as_colour("color", value).astype(int).tolist()
    return red, green, blue
