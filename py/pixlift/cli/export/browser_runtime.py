"""Running a model in the onnxruntime-web that sites have, under Node.js."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from pixlift.cli import CommandError
from pixlift.cli.extras import extra_files
from pixlift.cli.fetch import ONNX_RUNTIME, node_tool
from pixlift.core import Array

_SCRIPT = Path(__file__).with_name("run.mjs")


class BrowserRuntime:
    def __init__(self) -> None:
        self._node, self._environment = node_tool("node")
        self._module, self._wasm = extra_files(["onnx"]).values()

    def run(
        self, files: Sequence[Path], feeds: Sequence[Mapping[str, Array]]
    ) -> list[dict[str, Array]]:
        """The outputs for each set of inputs. `files` are the graph, and then its weights."""
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch)
            job = {
                "module": self._module.as_uri(),
                "wasm": str(self._wasm),
                "files": [{"name": path.name, "path": str(path.absolute())} for path in files],
                "runs": [
                    {name: _written(work / f"{i}-{name}", array) for name, array in inputs.items()}
                    for i, inputs in enumerate(feeds)
                ],
            }
            done = subprocess.run(
                [self._node, _SCRIPT],
                input=json.dumps(job),
                cwd=work,
                env=self._environment,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
            if done.returncode:
                cause = done.stderr.strip() or f"Node.js ended with status {done.returncode}"
                raise CommandError(
                    f"a site's onnxruntime-web {ONNX_RUNTIME} cannot run it: {cause}"
                )
            return [
                {
                    name: np.fromfile(work / output["file"], np.float32).reshape(output["dims"])
                    for name, output in outputs.items()
                }
                for outputs in json.loads((work / "outputs.json").read_bytes())
            ]


def _written(path: Path, array: Array) -> dict[str, object]:
    array.tofile(path)
    return {"file": path.name, "type": array.dtype.name, "dims": array.shape}
