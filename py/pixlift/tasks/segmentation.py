"""image-segmentation: a class for each pixel."""

from typing import Any

import numpy as np

from pixlift.core.mask import Mask, mask_of
from pixlift.geometry.plans import Size
from pixlift.preprocess.prepared import Prepared
from pixlift.preprocess.preprocessor import Preprocessor
from pixlift.tasks.config import Config, ConfiguredTask, labels_in
from pixlift.tasks.masks import Winners
from pixlift.tasks.task import Outputs, UnknownModelError, require_shape


class Segmentation(ConfiguredTask):
    name, outputs = "image-segmentation", ("logits",)
    families = ("segformer", "upernet", "beit", "dpt", "mobilevit", "mobilenet_v2")
    labels: list[str]

    def __init__(self, config: Config, prepare: Preprocessor) -> None:
        super().__init__(config, prepare)
        self.labels = labels_in(config)
        if len(self.labels) < 2:
            raise UnknownModelError(
                f"its labels are {self.labels}; expected at least two, as the greatest logit wins. "
                "To put a threshold on one, use pixlift.onnx.Session"
            )

    def decode(self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any) -> Mask:
        require_shape("logits", outputs["logits"], len(self.labels), "h", "w")
        return mask_of(size, np.int32, Winners(outputs["logits"], size), labels=list(self.labels))
