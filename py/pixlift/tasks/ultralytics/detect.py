"""YOLO's boxes, on which its other ways of finding objects build."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array
from pixlift.core.detections import Detections
from pixlift.geometry.plans import Size
from pixlift.host.engine import Reductions
from pixlift.preprocess.prepared import Prepared
from pixlift.preprocess.preprocessor import Preprocessor
from pixlift.tasks.detection import corners
from pixlift.tasks.task import Outputs, Task
from pixlift.tasks.ultralytics.export import Export, is_count, literal
from pixlift.tasks.ultralytics.rows import Rows, class_shifts, of_anchors, of_objects


class Detect(Task):
    name, options = "object-detection", {"threshold": 0.25, "iou_threshold": 0.7, "max_boxes": 300}
    outputs: tuple[str, ...] = ("output0",)
    labels: list[str]

    def __init__(self, export: Export) -> None:
        self.labels, self.prepare = export.labels, self.preprocessor(export)
        self.gives_objects = _gives_objects(export.metadata)

    def preprocessor(self, export: Export) -> Preprocessor:
        framing: dict[str, Any] = {"size": export.size, "fit": "letterbox"}
        if export.is_dynamic:
            stride = literal(export.metadata, "stride", is_count, "a positive integer")
            framing = {"size": export.size[0], "fit": "longest_edge", "pad_to_multiple": stride}
        return Preprocessor(**framing, align="center", pad_value=114, **pixels_of(export))

    def reductions(self, size: Size, options: Mapping[str, Any]) -> Reductions:
        from pixlift.backends.webgpu import reduce

        passing = partial(reduce.anchors, len(self.labels), options["threshold"])
        return {"output0": reduce.whole if self.gives_objects else passing}

    def decode(
        self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any
    ) -> Detections:
        rows = self.kept(outputs, 0, options)
        return self.detections(rows, boxes_in_source(rows, prepared))

    def kept(self, outputs: Outputs, extra_count: int, options: Mapping[str, Any]) -> Rows:
        """The objects that the options leave."""
        read = of_objects if self.gives_objects else of_anchors
        rows = read(outputs["output0"], len(self.labels), extra_count, options["threshold"])
        if self.gives_objects:
            return rows.chosen(slice(options["max_boxes"]))
        with np.errstate(all="ignore"):
            return self.suppressed(rows, options["iou_threshold"], options["max_boxes"])

    def suppressed(self, rows: Rows, iou_threshold: float, max_boxes: int) -> Rows:
        """The anchors that are kept, with boxes as a graph that suppresses would give them."""
        rows = rows._replace(boxes=corners(rows.boxes))
        kept = kernels.non_max_suppression(
            boxes=rows.boxes + class_shifts(rows.classes),
            classes=rows.classes.astype(np.int32),
            iou_threshold=iou_threshold,
            max_boxes=max_boxes,
        )
        return rows.chosen(np.asarray(kept))

    def detections(self, rows: Rows, boxes: Array, **more: Any) -> Detections:
        labels = [self.labels[number] for number in rows.classes.tolist()]
        return Detections(boxes, rows.scores, rows.classes, labels, **more)


def pixels_of(export: Export) -> dict[str, Any]:
    """A Preprocessor's arguments. They divide by 255, as a product with 1 / 255 may differ."""
    return {"like": "opencv", "scale": 1, "std": 255, "channel_order": export.channel_order}


def boxes_in_source(rows: Rows, prepared: Prepared) -> Array:
    return prepared.points_to_source(rows.boxes.reshape(-1, 2, 2)).reshape(-1, 4)


def _gives_objects(metadata: Mapping[str, str]) -> bool:
    """Whether suppression is built in, or the model is end-to-end and needs none."""
    # The export's arguments may hold a path, which is no literal.
    if "'nms': True" in metadata.get("args", ""):
        return True
    if "end2end" in metadata:
        return metadata["end2end"] == "True"
    # Before ultralytics 8.4, only the architecture's name tells.
    return "YOLOv10" in metadata.get("description", "")
