"""The C++ under AddressSanitizer and UndefinedBehaviorSanitizer, as wasm, in Node."""

import shutil
import subprocess
from pathlib import Path

import pytest

from pixlift.cli.cache import cached
from pixlift.cli.wheels import digest
from tools.toolchain import FLAGS, ROOT, SOURCES, compile_objects, emscripten

SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-O1", "-g2"]
SANITIZE += ["-Wno-pass-failed"]  # with its checks in them, loops cannot be unrolled on request
RUNTIME = ["-sALLOW_MEMORY_GROWTH", "-sEXIT_RUNTIME", "-sENVIRONMENT=node"]
FUZZ = Path(__file__).resolve().with_name("fuzz.cpp")


def build(folder):
    objects = compile_objects([*SOURCES, FUZZ], ["-Werror", *SANITIZE], folder)
    emscripten(*FLAGS, "-Werror", *SANITIZE, *RUNTIME, *objects, "-o", "fuzz.cjs", cwd=folder)
    for path in objects:
        path.unlink()


@pytest.fixture(scope="module")
def fuzz():
    """Built again only when the C++, the way it is built or the compiler has changed."""
    inputs = [*(ROOT / "wasm_src").rglob("*"), *FUZZ.parent.iterdir(), ROOT / "tools/toolchain.py"]
    digests = {path.relative_to(ROOT): digest(path) for path in sorted(inputs) if path.is_file()}
    compiler = shutil.which("em++") and subprocess.check_output(["em++", "--version"])
    folder = cached("fuzz", repr((digests, compiler)), build)
    return lambda *arguments: subprocess.run(
        ["node", folder / "fuzz.cjs", *map(str, arguments)], capture_output=True, text=True
    )


def test_random_calls_stay_inside_their_buffers(fuzz, pytestconfig):
    cases = pytestconfig.option.fuzz_cases
    done = fuzz(cases, 1)
    assert (done.returncode, done.stdout) == (0, f"{cases} cases\n"), done.stderr[:4000]


def test_an_overrun_would_be_seen(fuzz):
    assert "heap-buffer-overflow" in fuzz(0, 1, "overrun").stderr
