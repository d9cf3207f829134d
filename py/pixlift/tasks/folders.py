"""Which task a model's folder is for, and which of its files to load."""

from importlib import import_module
from typing import Any

from pixlift.core import brief
from pixlift.onnx.folders import ModelFolder
from pixlift.preprocess.preprocessor import Preprocessor
from pixlift.tasks.config import Config
from pixlift.tasks.matting import Matting
from pixlift.tasks.task import Task, UnknownModelError

# Each task's module and class. An app imports only the one that it uses.
TASKS = {
    "image-classification": ("classification", "Classification"),
    "object-detection": ("detection", "Detection"),
    "image-segmentation": ("segmentation", "Segmentation"),
    "background-removal": ("matting", "Matting"),
    "depth-estimation": ("depth", "Depth"),
    "image-feature-extraction": ("features", "Features"),
}
# By how the name of transformers' class ends.
_ARCHITECTURES = {
    "ForImageClassification": "image-classification",
    "ForImageClassificationWithTeacher": "image-classification",
    "ForObjectDetection": "object-detection",
    "ForSemanticSegmentation": "image-segmentation",
    "ForDepthEstimation": "depth-estimation",
    "Model": "image-feature-extraction",
}
# The hub's name for int8 was "quantized" at first.
_SUFFIXES = {"fp32": ("",), "fp16": ("_fp16",), "int8": ("_int8", "_quantized")}
PRECISIONS = tuple(_SUFFIXES)


def _exported(config: Config) -> Config:
    """What `pixlift export` noted there."""
    found = config.get("pixlift")
    return found if isinstance(found, dict) else {}


def task_named_by(config: Config) -> str:
    if (noted := _exported(config).get("task")) in [*TASKS]:
        return str(noted)
    if config.get("model_type") in [*Matting.families]:
        return "background-removal"
    architectures = config.get("architectures")
    for architecture in architectures if isinstance(architectures, list) else ():
        for ending, task in _ARCHITECTURES.items():
            if str(architecture).endswith(ending):
                return task
    if "pretrained_cfg" in config:
        return "image-classification" if config.get("num_classes") else "image-feature-extraction"
    raise UnknownModelError(
        f"its config.json has the model_type {brief(config.get('model_type'))} and the "
        f"architectures {brief(architectures)}, which name none of our tasks. If it is for one, "
        f"pass task=, as one of {', '.join(TASKS)}"
    )


def task_for(name: str, config: Config, processor: Config | None) -> Task:
    """`processor` is the preprocessor_config.json, if there is one."""
    if "pretrained_cfg" in config:
        prepare = Preprocessor.from_config(config)
    elif processor is None:
        raise UnknownModelError("it has no preprocessor_config.json, to say what its input is")
    else:
        is_named = processor.keys() & {"image_processor_type", "feature_extractor_type"}
        kind = None if is_named else config.get("model_type")
        prepare = Preprocessor.from_config(processor, processor_type=kind)
    module, task = TASKS[name]
    made: Task = getattr(import_module(f"pixlift.tasks.{module}"), task)(config, prepare)
    return made


def checked_precisions(config: Config) -> list[str]:
    """Those that passed the export's check."""
    listed = _exported(config).get("precisions")
    return [one for one in PRECISIONS if isinstance(listed, list) and one in listed]


async def model_file(folder: ModelFolder, config: Config, precision: str) -> Any:
    names = [
        f"{place}model{suffix}.onnx" for suffix in _SUFFIXES[precision] for place in ("onnx/", "")
    ]
    found = names[0] if precision in checked_precisions(config) else await folder.find(names)
    if found is None:
        raise FileNotFoundError(
            f"{folder.name} has no model in {precision}; expected one of {', '.join(names)}. "
            "`pixlift export` makes one from a checkpoint"
        )
    return folder.file(found)
