"""image-classification, for any classifier of transformers or timm."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pixlift.core import Floats
from pixlift.core.classes import Classes
from pixlift.geometry.plans import Size
from pixlift.preprocess.prepared import Prepared
from pixlift.preprocess.preprocessor import Preprocessor
from pixlift.tasks.config import Config, ConfiguredTask, labels_in
from pixlift.tasks.scores import best, sigmoid, softmax
from pixlift.tasks.task import Outputs, require_shape


class Classification(ConfiguredTask):
    name, outputs, options = "image-classification", ("logits",), {"top_k": 5}
    labels: list[str]

    def __init__(self, config: Config, prepare: Preprocessor) -> None:
        super().__init__(config, prepare)
        self.labels = labels_in(config)
        self._to_scores: Callable[[Floats], Floats] = softmax
        if (problem := config.get("problem_type")) == "regression":
            self._to_scores = np.asarray
        elif problem == "multi_label_classification" or len(self.labels) == 1:
            self._to_scores = sigmoid

    def decode(self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any) -> Classes:
        require_shape("logits", outputs["logits"], len(self.labels))
        return likeliest(self._to_scores(outputs["logits"]), self.labels, options["top_k"])


def likeliest(scores: Floats, labels: list[str], top_k: int | None) -> Classes:
    classes = best(scores, top_k).astype(np.int32)
    return Classes(scores[classes], classes, [labels[number] for number in classes.tolist()])
