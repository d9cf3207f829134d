"""Fetching a model and its external weights. In a browser their bytes stay in JavaScript."""

import os
import posixpath
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from pixlift.browser import heap, site
from pixlift.browser.files import OnBytes, read_file
from pixlift.browser.runtime import IN_PYODIDE, class_of, is_js, js
from pixlift.codecs.model_versions import why_too_new
from pixlift.core.limits import check_limit
from pixlift.onnx.damage import what_is_wrong
from pixlift.onnx.description import Description, describe
from pixlift.onnx.external import ExternalTensor, Slice, least_sizes, length_of, pieces_with


class ModelFiles(NamedTuple):
    """Each content is a Uint8Array, or on the desktop, bytes."""

    name: str
    content: Any
    external: dict[str, Any]
    description: Description
    damage: str | None  # for the message, if the runtime refuses it
    too_new: str | None  # why a site's runtime would refuse it


class _Progress:
    """Several files, as one download."""

    def __init__(self, on_progress: OnBytes | None) -> None:
        self._on_progress = on_progress
        self._last: tuple[int, int | None] | None = None
        self.done = self.later = 0  # the bytes of the files before this one, and after it

    def of_file(self, loaded: int, size: int | None) -> None:
        step = self.done + loaded, None if size is None else self.done + size + self.later
        if step != self._last and self._on_progress:
            self._on_progress(*step)
        if step != self._last and site.services():
            site.services().reportDownload(*step)
        self._last = step

    def of_model(self, loaded: int, size: int | None) -> None:
        if loaded != size:  # its end may not be the end, as it may name more files
            self.of_file(loaded, size)

    def of_weights(self, least: int, loaded: int, size: int | None) -> None:
        self.of_file(loaded, size or (least if loaded <= least else None))


async def fetch(model: Any, given: Mapping[str, Any], on_progress: OnBytes | None) -> ModelFiles:
    progress = _Progress(on_progress)
    name, content = await _read("model", model, progress.of_model, _check_model_size)
    read, size = _reader(content), len(content)
    description = describe(read, size)
    damage, too_new = what_is_wrong(read, size), why_too_new(read, size)
    sizes = least_sizes(description.external)
    wanted = {file: _source_of(file, model, given, name) for file in sizes}
    progress.done, progress.later = len(content), sum(sizes.values())
    progress.of_file(0, 0)
    external = {}
    for file, least in sizes.items():
        progress.later -= least
        on_bytes = partial(progress.of_weights, least)
        shown, external[file] = await _read(f"external_data[{file!r}]", wanted[file], on_bytes)
        if (size := len(external[file])) < least:
            cause = what_is_wrong(_reader(external[file]), size) if size < 1 << 16 else None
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


def _with_tensors(model: Any, tensors: list[ExternalTensor], files: Mapping[str, Any]) -> Any:
    """A copy of the model that holds the values of these tensors."""
    pieces = pieces_with(tensors, len(model))
    size = sum(map(length_of, pieces))
    check_limit("the model, with the weights of its subgraphs and functions,", (size,), 1)

    def view(piece: bytes | Slice) -> Any:
        if isinstance(piece, bytes):
            return heap.to_typed_array(np.frombuffer(piece, np.uint8)) if IN_PYODIDE else piece
        content = model if piece.file is None else files[piece.file]
        if IN_PYODIDE:
            return content.subarray(piece.start, piece.stop)
        return memoryview(content)[piece.start : piece.stop]

    if not IN_PYODIDE:
        return b"".join(map(view, pieces))
    joined, at = js.Uint8Array.new(size), 0
    for piece in pieces:
        joined.set(view(piece), at)
        at += length_of(piece)
    return joined


def _check_model_size(size: int) -> None:
    check_limit("model", (size,), 1)


async def _read(
    argument: str, file: Any, on_bytes: OnBytes, check_size: Callable[[int], None] = lambda _: None
) -> tuple[str, Any]:
    if IN_PYODIDE:
        return await read_file(argument, file, check_size, on_bytes)
    from pixlift.desktop.files import open_file

    name, opened = open_file(argument, file)
    with opened:
        check_size(opened.seek(0, os.SEEK_END))
        opened.seek(0)
        return name, opened.read()


def _reader(content: Any) -> Callable[[int, int], bytes]:
    if is_js(content):
        return lambda start, stop: heap.from_typed_array(content.subarray(start, stop)).tobytes()
    return lambda start, stop: content[start:stop]


def _source_of(file: str, model: Any, given: Mapping[str, Any], name: str) -> Any:
    """Where a file that the model names is: as the caller gave it, or else beside the model."""
    plain = posixpath.normpath(file)
    for key, source in given.items():
        if posixpath.normpath(key) == plain:
            return source
    place = model.href if is_js(model) and class_of(model) == "URL" else model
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
    if IN_PYODIDE or "://" in place:
        return re.sub(r"[^/]*$", "", re.split(r"[?#]", place)[0]) + quote(plain)
    return os.path.join(os.path.dirname(place), plain)
