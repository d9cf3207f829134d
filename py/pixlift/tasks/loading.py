"""From what `pipeline` is given to a task and a session."""

import os
import re
import shlex
from typing import Any, NamedTuple

from pixlift.core import foreign_class
from pixlift.core.arguments.scalars import as_choice
from pixlift.host import host
from pixlift.onnx.folders import ModelFolder
from pixlift.onnx.loader import Variants
from pixlift.onnx.session import Session, as_providers
from pixlift.tasks import folders
from pixlift.tasks.task import Task, UnknownModelError


class Request(NamedTuple):
    """The arguments of `pipeline`."""

    source: Any
    task: str | None
    precision: str
    loading: dict[str, Any]  # for Session.load


class Loaded(NamedTuple):
    name: str  # for messages
    task: Task
    session: Session
    file: Any  # the session's
    request: Request  # which loads the same again, from any working directory


async def load(request: Request) -> Loaded:
    if request.task is not None:
        as_choice("task", request.task, folders.TASKS)
    as_choice("precision", request.precision, ("auto", *folders.PRECISIONS))
    source, name = request.source, "the model"
    if foreign_class(source) == "URL":
        source = source.href
    is_folder = False
    if isinstance(source, str | os.PathLike):
        name, source = os.fspath(source)[:120], host.absolute(source)
        is_folder = _is_folder(source, name)
    try:
        return await (_from_folder if is_folder else _from_file)(
            name, request._replace(source=source)
        )
    except UnknownModelError as error:
        raise ValueError(f"pipeline cannot use {name}: {error}") from None


def _is_folder(place: str, name: str) -> bool:
    path = re.split("[?#]", place)[0] if host.is_url(place) else place
    if path.lower().endswith(".pt"):
        raise ValueError(
            f"{name} is a PyTorch checkpoint, and pipeline runs ONNX. If ultralytics made it, "
            f"export it with: yolo export model={shlex.quote(name)} format=onnx"
        )
    return not (path.lower().endswith((".onnx", ".ort")) or path.startswith(("blob:", "data:")))


async def _from_folder(name: str, request: Request) -> Loaded:
    folder = ModelFolder(request.source)
    if (config := await folder.read_json("config.json")) is None:
        raise FileNotFoundError(
            f"{name} has no config.json; expected a folder from `pixlift export MODEL --out FOLDER`"
            ', a .onnx file from ultralytics, or "hf://owner/name"'
        )
    is_timms = "pretrained_cfg" in config
    processor = None if is_timms else await folder.read_json("preprocessor_config.json")
    task = folders.task_for(request.task or folders.task_named_by(config), config, processor)
    checked = folders.checked_precisions(config) or ["fp32"]
    providers = as_providers(request.loading.get("providers"))

    async def fastest(on: list[str]) -> str:
        best = await host.fastest_precision(on, request.loading.get("runtime"))
        return next(one for one in (best, "fp32", *checked) if one in checked)

    precision = await fastest(providers) if request.precision == "auto" else request.precision
    file = await folders.model_file(folder, config, precision)
    on_cpu = await fastest(["wasm"])
    if request.precision == "auto" and precision == "fp16" and on_cpu != "fp16":
        full = [await folders.model_file(folder, config, "fp32")] if "fp32" in checked else []
        file = Variants((file, *full), await folders.model_file(folder, config, on_cpu))
    if precision == "int8" and not providers:  # WebGPU would pass each such layer to the CPU
        request = request._replace(loading=request.loading | {"providers": ["wasm"]})
    return await _start(
        name, file, request._replace(source=folder.file(""), precision=precision), task
    )


async def _from_file(name: str, request: Request) -> Loaded:
    if request.precision != "auto":
        raise ValueError(
            f"precision is {request.precision!r}, but it chooses among the files of a folder, and "
            f"{name} is one file; leave it out"
        )
    return await _start(name, request.source, request, None)


async def _start(name: str, file: Any, request: Request, task: Task | None) -> Loaded:
    """With no task, the file's own metadata must give one."""
    session = await Session.load(file, **request.loading)
    try:
        if task is None:
            from pixlift.tasks.ultralytics import task_of

            task = task_of(session)
        if request.task not in (None, task.name):
            raise UnknownModelError(f"it is for {task.name}, and task is {request.task!r}")
        task.bind(session)
    except BaseException:
        await session.close()
        raise
    return Loaded(name, task, session, file, request)
