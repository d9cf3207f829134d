"""Refusing to build a site whose runtime cannot load one of its models."""

from pathlib import Path

from pixlift.cli import CommandError, Files
from pixlift.formats.onnx.versions import why_too_new


def check_models(files: Files) -> None:
    """Name every model that is too new. It is for a site that has onnxruntime-web."""
    problems = [
        f"browsers cannot load {name}: {reason}"
        for name, path in files.items()
        if name.lower().endswith((".onnx", ".ort")) and (reason := _why_too_new(path))
    ]
    if problems:
        otherwise = (
            "If the app does not use such a model, name it in .pixliftignore. "
            "If the app brings a runtime of its own, pass --no-onnx"
        )
        raise CommandError(".\n".join([*problems, otherwise]))


def _why_too_new(path: Path) -> str | None:
    with path.open("rb") as file:

        def read(start: int, stop: int) -> bytes:
            file.seek(start)
            return file.read(stop - start)

        return why_too_new(read, path.stat().st_size)
