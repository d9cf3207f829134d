"""non_max_suppression: of a detector's overlapping boxes, the best."""

import ctypes
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixlift.backends import kernels
from pixlift.core import Array
from pixlift.core.arguments.arrays import as_array, as_boxes, as_float32
from pixlift.core.arguments.scalars import as_integer, as_number_within


def non_max_suppression(
    boxes: Any,
    scores: Any,
    *,
    iou_threshold: float = 0.5,
    score_threshold: float | None = None,
    max_boxes: int | None = None,
    classes: Any = None,
) -> NDArray[np.int32]:
    """Choose boxes greedily by score, as `tf.image.non_max_suppression` does.

    Args:
        boxes: (N, 4), two opposite corners, in any units and with either axis first.
        scores: (N,). Of equal scores, the lower index goes first.
        iou_threshold: a box is dropped if it overlaps a kept one by more than this.
        score_threshold: only boxes that score more than this take part.
        max_boxes: the most boxes to keep, over all classes.
        classes: (N,) whole numbers. If given, only boxes of one class drop each other.

    Returns:
        int32 indices of the kept boxes, the best first.

    >>> non_max_suppression([[0, 0, 9, 9], [1, 1, 9, 9], [20, 20, 30, 30]], [0.8, 0.9, 0.1])
    array([1, 2], dtype=int32)
    """
    iou_threshold = as_number_within("iou_threshold", iou_threshold, 0, 1)
    least = -math.inf
    if score_threshold is not None:
        least = as_number_within("score_threshold", score_threshold, -math.inf, math.inf)
    boxes = as_boxes(boxes, "two opposite corners")
    most = len(boxes) if max_boxes is None else as_integer("max_boxes", max_boxes, 0)
    scores = _one_for_each_box("scores", as_float32("scores", scores), len(boxes))
    if np.isnan(scores).any():
        raise ValueError(f"scores[{np.isnan(scores).argmax()}] is NaN; expected numbers")

    order = np.flatnonzero(scores > ctypes.c_float(least).value)
    order = order[np.argsort(-scores[order], kind="stable")]
    labels = np.zeros(len(order), np.int32)
    if classes is not None:
        classes = _one_for_each_box("classes", as_array("classes", classes), len(boxes))
        if classes.dtype.kind == "f" and (classes != np.floor(classes)).any():
            raise ValueError("classes has fractions or NaN; expected whole numbers")
        labels = np.unique(classes[order], return_inverse=True)[1].astype(np.int32)
    corners = boxes[order, :2], boxes[order, 2:]
    kept = kernels.non_max_suppression(
        boxes=np.hstack([np.minimum(*corners), np.maximum(*corners)]),
        classes=labels,
        iou_threshold=iou_threshold,
        max_boxes=most,
    )
    return np.asarray(order[kept], np.int32)


def _one_for_each_box(name: str, values: Array, count: int) -> Array:
    if values.shape != (count,):
        raise ValueError(f"{name} has shape {values.shape}; expected ({count},), one per box")
    return values
