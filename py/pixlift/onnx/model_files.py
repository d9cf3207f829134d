"""Fetching a model and its external weights. In a browser their bytes stay in JavaScript."""

import os
import posixpath
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pixlift.core import check_limit, foreign_class
from pixlift.formats.onnx.damage import what_is_wrong
from pixlift.formats.onnx.description import describe
from pixlift.formats.onnx.external import ExternalTensor, Slice, least_sizes, length_of, pieces_with
from pixlift.formats.onnx.protobuf import Read
from pixlift.formats.onnx.versions import why_too_new
from pixlift.host import host
from pixlift.host.engine import ModelFiles
from pixlift.host.hub import is_on_hub
from pixlift.host.interface import Content, OnBytes


class _Progress:
    """Several files, as one download."""

    def __init__(self, on_progress: OnBytes | None) -> None:
        self._on_progress = on_progress
        self._last: tuple[int, int | None] | None = None
        self.done = self.later = 0  # the bytes of the files before this one, and after it

    def of_file(self, loaded: int, size: int | None) -> None:
        step = self.done + loaded, None if size is None else self.done + size + self.later
        if step != self._last:
            if self._on_progress:
                self._on_progress(*step)
            host.report_download(*step)
        self._last = step

    def of_model(self, loaded: int, size: int | None) -> None:
        if loaded != size:  # its end may not be the end, as it may name more files
            self.of_file(loaded, size)

    def of_weights(self, least: int, loaded: int, size: int | None) -> None:
        self.of_file(loaded, size or (least if loaded <= least else None))


async def fetch(model: Any, given: Mapping[str, Any], on_progress: OnBytes | None) -> ModelFiles:
    progress, reader = _Progress(on_progress), host.model_reader()
    name, content = await reader.read(
        "model", model, lambda size: check_limit("model", (size,), 1), progress.of_model
    )
    read, size = _reader(content), len(content)
    description = describe(read, size)
    damage, too_new = what_is_wrong(read, size), why_too_new(read, size)
    if damage:
        await reader.discard()
    sizes = least_sizes(description.external)
    wanted = {file: _source_of(file, model, given, name) for file in sizes}
    progress.done, progress.later = len(content), sum(sizes.values())
    progress.of_file(0, 0)
    external = {}
    for file, least in sizes.items():
        progress.later -= least
        on_bytes = partial(progress.of_weights, least)
        argument = f"external_data[{file!r}]"
        shown, external[file] = await reader.read(argument, wanted[file], lambda _: None, on_bytes)
        if (size := len(external[file])) < least:
            cause = what_is_wrong(_reader(external[file]), size) if size < 1 << 16 else None
            await reader.discard()
            raise OSError(
                f"cannot load {name}: its weights in {shown} are {size:,} bytes of at least "
                f"{least:,}; {cause or 'copy or download that file again'}"
            )
        progress.done += size
        progress.of_file(0, 0)
    if moved := [tensor for tensor in description.external if not tensor.may_stay]:
        content = _with_tensors(content, moved, external)
    kept = {one.file: external[one.file] for one in description.external if one.may_stay}
    return ModelFiles(name, content, kept, description, damage, too_new)


def _with_tensors(
    model: Content, tensors: list[ExternalTensor], files: Mapping[str, Content]
) -> Content:
    """A copy of the model that holds the values of these tensors."""
    pieces = pieces_with(tensors, len(model))
    size = sum(map(length_of, pieces))
    check_limit("the model, with the weights of its subgraphs and functions,", (size,), 1)

    def content_of(piece: bytes | Slice) -> Content:
        if isinstance(piece, bytes):
            return piece
        return (model if piece.file is None else files[piece.file])[piece.start : piece.stop]

    return host.joined([*map(content_of, pieces)])


def _reader(content: Content) -> Read:
    return lambda start, stop: bytes(content[start:stop])


def _source_of(file: str, model: Any, given: Mapping[str, Any], name: str) -> Any:
    """Where a file that the model names is: as the caller gave it, or else beside the model."""
    plain = posixpath.normpath(file)
    for key, source in given.items():
        if posixpath.normpath(key) == plain:
            return source
    place = model.href if foreign_class(model) == "URL" else model
    has_folder = isinstance(place, os.PathLike) or (
        isinstance(place, str) and not place.startswith(("blob:", "data:"))
    )
    # A model is not to choose where else we fetch from.
    is_beside = not re.search(r"^/|^\.\.?(/|$)|[\\:]", plain)
    if not (has_folder and is_beside):
        why = "was not loaded by URL" if is_beside else "that is outside its folder"
        raise ValueError(
            f"{name} keeps weights in {file!r}, and {why}; "
            f"pass external_data={{{file!r}: a URL, bytes or a Blob}}"
        )
    if not isinstance(place, str):
        return Path(place).parent / plain
    if is_on_hub(place):
        return f"{place.rpartition('/')[0]}/{plain}"
    if host.is_url(place):
        return re.sub(r"[^/]*$", "", re.split(r"[?#]", place)[0]) + quote(plain)
    return os.path.join(os.path.dirname(place), plain)
