"""A model's config.json, as transformers or timm writes it."""

from collections.abc import Collection, Mapping
from typing import Any

from pixlift.core import brief
from pixlift.preprocess.preprocessor import Preprocessor
from pixlift.tasks.task import Task, UnknownModelError

Config = Mapping[str, Any]


class ConfiguredTask(Task):
    """A task that a folder's configs describe."""

    # The model types that it can read, or None for any.
    families: Collection[str] | None = None

    def __init__(self, config: Config, prepare: Preprocessor) -> None:
        self.config, self.prepare, family = config, prepare, config.get("model_type")
        if self.families is not None and family not in [*self.families]:
            raise UnknownModelError(
                f"its model_type is {brief(family)}, whose {self.name} we cannot read; "
                f"we know {', '.join(self.families)}. For another, use pixlift.onnx.Session"
            )


def labels_in(config: Config) -> list[str]:
    """With no names, they are those that transformers makes up."""
    if names := config.get("id2label"):
        numbers = [*map(str, range(len(names)))] if isinstance(names, Mapping) else []
        if not numbers or {*numbers} != {*map(str, names)}:
            raise UnknownModelError(
                f"its id2label is {brief(names)}; expected a label for each number from 0"
            )
        by_text = {str(number): label for number, label in names.items()}
        return [str(by_text[number]) for number in numbers]
    if isinstance(names := config.get("label_names"), list):
        return [*map(str, names)]
    count = config.get("num_classes", config.get("num_labels", 2))
    if type(count) is not int or not 0 <= count <= 1 << 24:
        raise UnknownModelError(f"its count of classes is {brief(count)}; expected an integer")
    return [f"LABEL_{number}" for number in range(count)]
