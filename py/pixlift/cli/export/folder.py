"""Putting an export in its folder, whole or not at all, and harming nothing else that is there."""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from pixlift.cli import CommandError, writing
from pixlift.cli.site import site_lock

CONFIG, PREPROCESSOR = "config.json", "preprocessor_config.json"
GRAPHS = {"fp32": "onnx/model.onnx", "fp16": "onnx/model_fp16.onnx", "int8": "onnx/model_int8.onnx"}


def files_of(folder: Path, precision: str) -> list[Path]:
    """The graph, and the files of its weights."""
    graph = folder / GRAPHS[precision]
    pattern = re.escape(graph.name) + r"(_data(_\d+)?)?"
    return sorted(path for path in graph.parent.glob("*") if re.fullmatch(pattern, path.name))


class Destination:
    def __init__(self, out: Path) -> None:
        self.path = out
        nearest = next(path for path in (out, *out.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise CommandError(f"cannot write {out}: {nearest} is not a folder that you may change")
        # `pipeline` would take a model.onnx here for the export's.
        self._refuse_to_overwrite([CONFIG, PREPROCESSOR, "model.onnx", *GRAPHS.values()])

    def _earlier_export(self) -> list[Path]:
        try:
            config = json.loads((self.path / CONFIG).read_bytes())
            weights = [files_of(self.path, name) for name in config["pixlift"]["precisions"]]
        except (OSError, ValueError, LookupError, TypeError):
            return []
        configs = [CONFIG] if "pretrained_cfg" in config else [CONFIG, PREPROCESSOR]
        found = [*(self.path / name for name in configs), *(p for some in weights for p in some)]
        return list(dict.fromkeys(filter(Path.is_file, found)))

    def _refuse_to_overwrite(self, names: Iterable[str]) -> None:
        earlier = self._earlier_export()
        for path in (self.path / name for name in names):
            if os.path.lexists(path) and path not in earlier:
                raise CommandError(
                    f"{path} is not from pixlift export, and is in the way. "
                    "Move it, or use another --out; nothing was changed"
                )

    def fill_from(self, made: Path) -> None:
        """Replace any earlier export with the one in `made`."""
        names = [path.relative_to(made).as_posix() for path in made.rglob("*") if path.is_file()]
        # `undo` runs unless the end is reached. A folder with no config is not taken for a model,
        # so the old one goes first, and the new one comes last.
        with writing(self.path), site_lock(self.path), contextlib.ExitStack() as undo:
            self._refuse_to_overwrite(names)
            for folder in reversed((self.path / "onnx" / "any").parents):
                if not folder.exists():
                    undo.callback(_remove_if_empty, folder)
                    folder.mkdir()
            # Inside, so that each move is a rename on one disk.
            scratch = Path(tempfile.mkdtemp(prefix=".export-", dir=self.path))
            undo.callback(shutil.rmtree, scratch)
            shutil.copytree(made, scratch / "new")
            moves = [(path, scratch / path.name) for path in self._earlier_export()]
            names.sort(key=lambda name: name == CONFIG)
            moves += [(scratch / "new" / name, self.path / name) for name in names]
            for old, new in moves:
                undo.callback(_move_back, old, new)
                shutil.move(old, new)
            undo.pop_all()
        shutil.rmtree(scratch)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def _move_back(old: Path, new: Path) -> None:
    if not os.path.lexists(old):
        shutil.move(new, old)
