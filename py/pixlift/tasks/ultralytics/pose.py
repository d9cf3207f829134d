"""YOLO's keypoints."""

from typing import Any

import numpy as np

from pixlift.core.detections import Detections
from pixlift.geometry.plans import Size
from pixlift.preprocess.prepared import Prepared
from pixlift.tasks.task import Outputs
from pixlift.tasks.ultralytics.detect import Detect, boxes_in_source
from pixlift.tasks.ultralytics.export import Export, is_count, literal


class Pose(Detect):
    def __init__(self, export: Export) -> None:
        super().__init__(export)
        shape = literal(export.metadata, "kpt_shape", _is_shape, "[keypoints, 2 or 3]")
        self._point_count, self._field_count = shape

    def decode(
        self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any
    ) -> Detections:
        rows = self.kept(outputs, self._point_count * self._field_count, options)
        given = rows.extras.reshape(-1, self._point_count, self._field_count)
        points = prepared.points_to_source(given[..., :2])
        scores = given[..., 2:] if self._field_count == 3 else np.ones_like(points[..., :1])
        keypoints = np.concatenate([points, scores], axis=2)
        return self.detections(rows, boxes_in_source(rows, prepared), keypoints=keypoints)


def _is_shape(shape: Any) -> bool:
    is_pair = isinstance(shape, list | tuple) and len(shape) == 2
    return is_pair and all(map(is_count, shape)) and shape[1] in (2, 3)
