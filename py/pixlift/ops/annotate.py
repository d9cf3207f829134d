"""annotate: a model's answer, drawn over a picture."""

from typing import Any

from pixlift.host import host
from pixlift.ops.annotations import as_annotations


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
            of which negative ones are not drawn.
    """
    host.annotate(canvas, as_annotations(boxes, polygons, points, labels, classes, mask))
