"""The models that ultralytics exports, which their metadata describes."""

from pixlift.onnx import Session
from pixlift.tasks.task import Task, UnknownModelError


def task_of(session: Session) -> Task:
    raise UnknownModelError(
        "it lacks the metadata that ultralytics writes. For a model of transformers or timm, pass "
        "its folder, and for any other, use pixlift.onnx.Session"
    )
