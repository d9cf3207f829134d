"""YOLO's oriented boxes. Each is a centre and a size, with an angle in radians as its extra."""

import math
from typing import Any

import numpy as np

from pixlift.core import Array, Floats
from pixlift.core.detections import Detections
from pixlift.geometry.plans import Size
from pixlift.preprocess.prepared import Prepared
from pixlift.tasks.task import Outputs
from pixlift.tasks.ultralytics.detect import Detect
from pixlift.tasks.ultralytics.rows import Rows, class_shifts

# Each corner, as shares of the box's width and height from its centre, in ultralytics' order.
_CORNERS = np.array([(0.5, 0.5), (0.5, -0.5), (-0.5, -0.5), (-0.5, 0.5)])
_BLOCK = 256  # boxes are compared so many with so many at a time


class Oriented(Detect):
    def decode(
        self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any
    ) -> Detections:
        rows = self.kept(outputs, 1, options)
        centres = prepared.points_to_source(rows.boxes[:, :2], clip=False)
        # The sides are scaled before they are turned, so a box keeps its right angles.
        sides = rows.boxes[:, 2:] * (size / prepared.sizes[0])[::-1]
        along, across = _CORNERS[:, 0] * sides[:, :1], _CORNERS[:, 1] * sides[:, 1:]
        cos, sin = np.cos(rows.extras), np.sin(rows.extras)
        turned = np.stack([along * cos - across * sin, along * sin + across * cos], axis=2)
        quads = centres[:, None] + turned
        return self.detections(rows, np.hstack([quads.min(axis=1), quads.max(axis=1)]), quads=quads)

    def suppressed(self, rows: Rows, iou_threshold: float, max_boxes: int) -> Rows:
        """A box goes if a likelier one of its class overlaps it, even one that goes itself.

        The overlap is ProbIoU (Llerena and others, "Gaussian Bounding Boxes and Probabilistic
        Intersection-over-Union for Object Detection"): 1 - sqrt(1 - exp(-d)), where d is the
        Bhattacharyya distance between two Gaussians that have the boxes' means and covariances.
        """
        limit = -math.log(1 - (1 - iou_threshold) ** 2 + 1e-7)  # of d, to the same effect
        gaussians, count = _Gaussians(rows), len(rows.boxes)
        kept: list[int] = []
        for start in range(0, count, _BLOCK):
            left = np.arange(start, min(start + _BLOCK, count))
            for first in range(0, start + 1, _BLOCK):
                others = np.arange(first, min(first + _BLOCK, count))
                left = left[~gaussians.are_covered(left, others, limit)]
                if not len(left):
                    break
            kept += left.tolist()
            if len(kept) >= max_boxes:
                break
        return rows.chosen(np.array(kept[:max_boxes], np.intp))


class _Gaussians:
    def __init__(self, rows: Rows) -> None:
        self._classes = rows.classes
        self._x, self._y = (rows.boxes[:, :2] + class_shifts(rows.classes)).T.copy()
        along, across = rows.boxes[:, 2:].T.astype(np.float64) ** 2 / 12
        cos, sin = np.cos(rows.extras[:, 0]), np.sin(rows.extras[:, 0])
        xx, yy = along * cos**2 + across * sin**2, along * sin**2 + across * cos**2
        self._covariances = np.stack([xx, yy, (along - across) * cos * sin])
        self._roots = np.sqrt(along * across)  # of their determinants
        self._widest: Floats = np.maximum(along, across).astype(np.float32)

    def are_covered(self, places: Array, others: Array, limit: float) -> Array:
        """Whether each has a likelier one of its class, among the others, nearer than the limit."""
        dx, dy = self._x[places, None] - self._x[others], self._y[places, None] - self._y[others]
        # The gap between two centres alone puts most pairs past the limit.
        reach = 4 * limit * self._widest[places, None] + 4 * limit * self._widest[others]
        row, column = np.nonzero(dx * dx + dy * dy <= reach)
        one, other, dx, dy = places[row], others[column], dx[row, column], dy[row, column]
        xx, yy, xy = (self._covariances[:, one] + self._covariances[:, other]) / 2
        determinant = xx * yy - xy * xy
        apart = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant / 8
        unlike = np.log(determinant / (self._roots[one] * self._roots[other])) / 2
        is_rival = (other < one) & (self._classes[one] == self._classes[other])
        covered = np.zeros(len(places), bool)
        covered[row[is_rival & (apart + unlike < limit)]] = True
        return covered
