"""object-detection, for DETR and its kin. Their outputs share names, but not meanings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pixlift.core import Array, Floats
from pixlift.core.detections import Detections
from pixlift.geometry.plans import Size
from pixlift.preprocess.prepared import Prepared
from pixlift.preprocess.preprocessor import Preprocessor
from pixlift.tasks.config import Config, ConfiguredTask, labels_in
from pixlift.tasks.scores import best, sigmoid, softmax
from pixlift.tasks.task import Outputs, require_shape

# From the logits, the count of classes and the threshold, to the query, the class and the score of
# each object, the likeliest first.
Rule = Callable[[Floats, int, float], tuple[Array, Array, Floats]]


def _class_of_each_query(
    logits: Floats, count: int, threshold: float
) -> tuple[Array, Array, Floats]:
    """The last logit stands for no object."""
    require_shape("logits", logits, "queries", count + 1)
    shares = softmax(logits)[:, :-1]
    scores = shares.max(axis=1)
    queries = best(scores, int(np.count_nonzero(scores > threshold)))
    return queries, shares[queries].argmax(axis=1), scores[queries]


def _best_pairs(
    most: int | None, logits: Floats, count: int, threshold: float
) -> tuple[Array, Array, Floats]:
    """A query may give several classes. With no `most`, there are as many pairs as queries."""
    require_shape("logits", logits, "queries", count)
    scores = sigmoid(logits).ravel()
    pairs = np.flatnonzero(scores > threshold)
    pairs = pairs[best(scores[pairs], most or len(logits))]
    return pairs // count, pairs % count, scores[pairs]


_RULES: dict[str, Rule] = {
    **dict.fromkeys(("detr", "table-transformer", "yolos"), _class_of_each_query),
    **dict.fromkeys(("conditional_detr", "deformable_detr"), partial(_best_pairs, 100)),
    **dict.fromkeys(("rt_detr", "rt_detr_v2", "d_fine", "rf_detr"), partial(_best_pairs, None)),
}


class Detection(ConfiguredTask):
    name, outputs, options = "object-detection", ("logits", "pred_boxes"), {"threshold": 0.5}
    families = _RULES
    labels: list[str]

    def __init__(self, config: Config, prepare: Preprocessor) -> None:
        super().__init__(config, prepare)
        self.labels, self._rule = labels_in(config), _RULES[config["model_type"]]

    def decode(
        self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any
    ) -> Detections:
        logits, boxes = outputs["logits"], outputs["pred_boxes"]
        queries, classes, scores = self._rule(logits, len(self.labels), options["threshold"])
        require_shape("pred_boxes", boxes, len(logits), 4)
        # Each is a centre and a size, as fractions of the picture.
        found = corners(boxes[queries]) * np.array(size[::-1] * 2, "f4")
        return Detections(found, scores, classes, [self.labels[n] for n in classes.tolist()])


def corners(boxes: Floats) -> Floats:
    """From a centre and a size to x1, y1, x2, y2."""
    centres, halves = boxes[:, :2], boxes[:, 2:] / 2
    return np.hstack([centres - halves, centres + halves])
