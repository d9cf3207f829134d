"""From a detector's output to the objects whose scores pass, the likeliest first.

One with a number that is not finite is left out.
"""

from typing import NamedTuple

import numpy as np

from pixlift.core import Array, Floats
from pixlift.tasks.scores import best
from pixlift.tasks.task import UnknownModelError, require_shape


class Rows(NamedTuple):
    """Objects, in the model's coordinates."""

    boxes: Floats
    scores: Floats
    classes: Array
    extras: Floats  # what the task adds: a mask's weights, keypoints, or an angle

    def chosen(self, places: Array | slice) -> "Rows":
        return Rows(*(field[places] for field in self))


def of_anchors(output: Floats, class_count: int, extra_count: int, threshold: float) -> Rows:
    """Each column has a box's centre and size, a score for each class, and the extras."""
    require_shape("output0", output, 4 + class_count + extra_count, "anchors")
    extras_start = 4 + class_count
    # Few anchors pass, so only this step reads them all. `max` or `any` takes twice as long.
    passes = np.zeros(output.shape[1], bool)
    passes[np.flatnonzero(output[4:extras_start] > threshold) % len(passes)] = True
    table = _finite(output.compress(passes, axis=1).T)
    by_class = table[:, 4:extras_start]
    rows = Rows(
        table[:, :4], by_class.max(axis=1), by_class.argmax(axis=1), table[:, extras_start:]
    )
    return rows.chosen(best(rows.scores))


def of_objects(output: Floats, class_count: int, extra_count: int, threshold: float) -> Rows:
    """The graph has chosen the objects. Each row has a box, a score, a class, and the extras."""
    require_shape("output0", output, "objects", 6 + extra_count)
    table = _finite(output[output[:, 4] > threshold])
    classes = table[:, 5].clip(0, class_count - 1).astype(np.int32)
    if (strange := table[classes != table[:, 5], 5]).size:
        raise UnknownModelError(
            f"its output 'output0' has the class {strange[0]:g}; expected 0 to {class_count - 1}"
        )
    rows = Rows(table[:, :4], table[:, 4], classes, table[:, 6:])
    return rows.chosen(best(rows.scores))


def class_shifts(classes: Array) -> Floats:
    """ultralytics moves each class this far from the last before it measures overlaps.

    That rounds the boxes, which decides a pair whose overlap is near the threshold.
    """
    return classes.astype(np.float32)[:, None] * np.float32(7680)


def _finite(table: Floats) -> Floats:
    return table[np.isfinite(table).all(axis=1)]
