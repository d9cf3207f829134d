"""Compiles the kernels whenever a wheel is built, and then makes that wheel smaller.

If the kernels do not compile, there is no wheel.
"""

import runpy
import shutil
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

toolchain = runpy.run_path(str(Path(__file__).with_name("toolchain.py")))
repack = runpy.run_path(str(Path(__file__).with_name("repack.py")))["repack"]


class CompileKernels(BuildHookInterface):  # type: ignore[type-arg]
    def dependencies(self) -> list[str]:
        cache = toolchain["cache"]
        return [] if shutil.which("em++") else [cache["RATTLER"], cache["FILELOCK"]]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        module = toolchain["compile_module"](Path(self.scratch.name))
        build_data["force_include"][str(module)] = "pixlift/backends/wasm/kernels.wasm"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
        repack(Path(artifact_path))
