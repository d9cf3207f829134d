"""ultralytics' RT-DETR, whose boxes are a centre and a size, as fractions of the picture."""

from typing import Any

import numpy as np

from pixlift.core.detections import Detections
from pixlift.geometry.plans import Size
from pixlift.preprocess.prepared import Prepared
from pixlift.preprocess.preprocessor import Preprocessor
from pixlift.tasks.detection import corners
from pixlift.tasks.task import Outputs
from pixlift.tasks.ultralytics.detect import Detect, pixels_of
from pixlift.tasks.ultralytics.export import Export


class RTDETR(Detect):
    def __init__(self, export: Export) -> None:
        super().__init__(export)
        self.gives_objects = True

    def preprocessor(self, export: Export) -> Preprocessor:
        return Preprocessor(export.size, **pixels_of(export))

    def decode(
        self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any
    ) -> Detections:
        rows = self.kept(outputs, 0, options)
        return self.detections(rows, corners(rows.boxes) * np.array(size[::-1] * 2, np.float32))
