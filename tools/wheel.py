"""Building the wheel, and checking it."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tools.toolchain import ROOT

DIST = ROOT / "dist"
# The wheel, unpacked: what the demo, the tests and the benchmark run.
INSTALLED = ROOT / "build/installed"

_MOST_BYTES = 600_000
# An import that Pyodide cannot resolve loads quietly, and is fatal at its first call.
_KNOWN_IMPORTS = {
    *("memory", "__indirect_function_table", "__stack_pointer", "__memory_base", "__table_base"),
    *("memcpy", "memmove", "memset", "sin", "cos"),
}


def built_wheel() -> Path:
    (wheel,) = DIST.glob("pixlift-*-py3-none-any.whl")
    return wheel


def module_imports(module: Path) -> set[str]:
    command = [sys.executable, "-m", "pyodide_cli", "auditwheel", "imports", str(module)]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return {line.split()[-1] for line in listing.splitlines()[1:] if line.strip()}


def build_wheel() -> Path:
    for stale in DIST.glob("pixlift-*.whl"):
        stale.unlink()
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", str(DIST)]
    subprocess.run(build, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    wheel = built_wheel()
    shutil.rmtree(INSTALLED, ignore_errors=True)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(INSTALLED)
    imports, size = (
        module_imports(INSTALLED / "pixlift/backends/wasm/kernels.wasm"),
        wheel.stat().st_size,
    )
    problem = None
    if "memory" not in imports or imports - _KNOWN_IMPORTS:
        problem = f"kernels.wasm imports {sorted(imports)}; expected only {sorted(_KNOWN_IMPORTS)}"
    elif size >= _MOST_BYTES:
        problem = f"the wheel has {size} bytes; expected under {_MOST_BYTES}"
    if problem:
        wheel.unlink()
        raise SystemExit(problem)
    print(f"Built {wheel.relative_to(ROOT)} ({size // 1000} KB)", flush=True)
    return wheel
