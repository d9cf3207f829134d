"""image-segmentation: a class for each pixel."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from pixlift.core import Floats
from pixlift.core.mask import HeldClasses, Mask, mask_of
from pixlift.geometry.plans import Size
from pixlift.host.engine import Reductions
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

    def reductions(self, size: Size, options: Mapping[str, Any]) -> Reductions:
        from pixlift.backends.webgpu import reduce

        return {"logits": partial(reduce.labels, len(self.labels), size)}

    def decode(self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any) -> Mask:
        found: Floats | HeldClasses = outputs["logits"]
        if isinstance(found, np.ndarray):
            require_shape("logits", found, len(self.labels), "h", "w")
            found = Winners(found, size)
        return mask_of(size, np.int32, found, labels=list(self.labels))
