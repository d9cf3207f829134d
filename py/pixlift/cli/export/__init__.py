"""`pixlift export`: from a transformers or timm checkpoint to a folder that `pipeline` loads."""

import importlib.util
import shlex
from collections.abc import Collection, Sequence
from pathlib import Path

from pixlift.cli import CommandError
from pixlift.cli.export.folder import Destination
from pixlift.cli.export.output import quiet_libraries, step

_LIBRARIES = "torch torchvision transformers timm onnx onnxscript onnxruntime PIL skimage"


def export(
    source: str,
    out: Path,
    task: str | None = None,
    precisions: Collection[str] | None = None,
    photos: Sequence[Path] = (),
) -> None:
    """Export a model by its name or folder. If anything fails, `out` is as it was.

    Args:
        precisions: exactly those to write. By default, all that pass and are likely to be faster.
        photos: to check on, as well as ours.
    """
    _refuse_single_files(source)
    if missing := [name for name in _LIBRARIES.split() if not importlib.util.find_spec(name)]:
        raise CommandError(
            f"{missing[0]} is missing; install pixlift with its `export` extra, as in: "
            "pip install '.[export]'"
        )
    destination = Destination(out)
    with quiet_libraries():
        with step("Importing PyTorch"):
            from pixlift.cli.export.steps import export_checked
        export_checked(source, destination, task, precisions, photos)


def _refuse_single_files(source: str) -> None:
    if source.lower().endswith(".pt") and not Path(source).is_dir():
        command = shlex.join(["yolo", "export", f"model={source}", "format=onnx"])
        raise CommandError(
            "a .pt file is a pickle, which can run code, so pixlift does not open it. If it is a "
            "model of ultralytics' that you trust, their own command writes a file that "
            f"`pipeline` loads:\n  {command}"
        )
    if Path(source).is_file():
        raise CommandError(
            f"{source} is a file; expected a model's name, or the folder that save_pretrained wrote"
        )
