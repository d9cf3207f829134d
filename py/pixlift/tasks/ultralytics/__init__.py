"""The models that ultralytics exports, which their metadata describes.

The rules here come from what ultralytics gives for known outputs. None of its code is used.
"""

from collections.abc import Callable

from pixlift.core import brief
from pixlift.onnx import Session
from pixlift.tasks.task import Task, UnknownModelError
from pixlift.tasks.ultralytics.classify import Classify
from pixlift.tasks.ultralytics.detect import Detect
from pixlift.tasks.ultralytics.export import Export, export_of
from pixlift.tasks.ultralytics.oriented import Oriented
from pixlift.tasks.ultralytics.pose import Pose
from pixlift.tasks.ultralytics.rtdetr import RTDETR
from pixlift.tasks.ultralytics.segment import Segment

_TASKS: dict[str, Callable[[Export], Task]] = {
    "detect": Detect,
    "segment": Segment,
    "pose": Pose,
    "obb": Oriented,
    "classify": Classify,
}


def task_of(session: Session) -> Task:
    metadata = session.metadata
    if missing := [key for key in ("task", "names", "stride") if key not in metadata]:
        raise UnknownModelError(
            f"it lacks the metadata that ultralytics writes ({', '.join(missing)}). For a model of "
            "transformers or timm, pass its folder, and for any other, use pixlift.onnx.Session"
        )
    if (task := metadata["task"]) not in _TASKS:
        raise UnknownModelError(
            f"ultralytics exported it for the task {brief(task)}; expected {', '.join(_TASKS)}"
        )
    if task == "detect" and metadata.get("head") == "RTDETRDecoder":
        return RTDETR(export_of(session))
    if "head" not in metadata and "rtdetr" in metadata.get("description", "").lower():
        raise UnknownModelError(
            "it is an RT-DETR from an older ultralytics, whose output has another meaning; "
            "export it again with ultralytics 8.4.190 or later"
        )
    return _TASKS[task](export_of(session))
