from collections.abc import Iterator

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, Floats
from pixlift.geometry.plans import Indices

_GROUP = 256
# Of a box's five fields, each corner along with the class.
_LEAST, _MOST = [0, 1, 4], [2, 3, 4]


@kernels.non_max_suppression.kernel
def kernel(
    backend: object,
    *,
    boxes: Floats,
    classes: Indices,
    iou_threshold: float,
    max_boxes: int,
    **_: object,
) -> Indices:
    if not len(boxes):
        return np.empty(0, np.int32)
    # A kept box is compared only with the groups that it reaches into.
    fields = np.column_stack([boxes, classes])
    groups = list(_neighbours(fields, np.arange(len(boxes))))
    starts = np.array([fields[group].min(axis=0) for group in groups])[:, _LEAST].T
    ends = np.array([fields[group].max(axis=0) for group in groups])[:, _MOST].T
    kept: list[int] = []
    is_left = np.ones(len(boxes), bool)
    with np.errstate(all="ignore"):  # with an empty box the ratio is 0 or NaN, and drops nothing
        areas = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
        for best in range(len(boxes)):
            if not is_left[best] or len(kept) == max_boxes:
                continue
            kept.append(best)
            own = fields[best, :, None]
            reached = ((starts <= own[_MOST]) & (own[_LEAST] <= ends)).all(axis=0)
            near = np.concatenate([[best], *(groups[i] for i in np.flatnonzero(reached))])
            near = near[is_left[near] & (near > best) & (classes[near] == classes[best])]
            corners = np.maximum(boxes[near, :2], boxes[best, :2])
            sides = np.maximum(np.minimum(boxes[near, 2:], boxes[best, 2:]) - corners, 0)
            shared = sides[:, 0] * sides[:, 1]
            overlaps = shared / (areas[near] + areas[best] - shared) > np.float32(iou_threshold)
            is_left[near[overlaps]] = False
    return np.array(kept, np.int32)


def _neighbours(fields: Array, places: Array) -> Iterator[Array]:
    """Small groups of like boxes: halved by class, or else by the edge that differs most."""
    if len(places) <= _GROUP:
        yield places
        return
    spread = np.ptp(fields[places], axis=0)
    middle, field = len(places) // 2, 4 if spread[4] else spread.argmax()
    places = places[np.argpartition(fields[places, field], middle)]
    yield from _neighbours(fields, places[:middle])
    yield from _neighbours(fields, places[middle:])
