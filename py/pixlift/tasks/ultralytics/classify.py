"""ultralytics' classifiers, whose graphs end in a softmax."""

from typing import Any

from pixlift.core.classes import Classes
from pixlift.geometry.plans import Size
from pixlift.preprocess.prepared import Prepared
from pixlift.preprocess.preprocessor import Preprocessor
from pixlift.tasks.classification import Classification, likeliest
from pixlift.tasks.task import Outputs, Task, require_shape
from pixlift.tasks.ultralytics.export import Export


class Classify(Task):
    name, outputs, options = Classification.name, ("output0",), Classification.options
    labels: list[str]

    def __init__(self, export: Export) -> None:
        self.labels, (height, width) = export.labels, export.size
        # These are torchvision's transforms on a Pillow image, as timm's are.
        steps = {
            "input_size": [len(export.channel_order), height, width],
            "crop_mode": "center" if height == width else "squash",
            "crop_pct": 1,
            "interpolation": "bilinear",
            "mean": 0,
            "std": 1,
        }
        self.prepare = Preprocessor.from_config(steps, processor_type="timm")

    def decode(self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any) -> Classes:
        require_shape("output0", outputs["output0"], len(self.labels))
        return likeliest(outputs["output0"], self.labels, options["top_k"])
