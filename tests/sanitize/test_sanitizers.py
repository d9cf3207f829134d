"""The C++ under AddressSanitizer and UndefinedBehaviorSanitizer, as wasm, in Node."""

import subprocess
from pathlib import Path

import pytest

from tools.toolchain import FLAGS, SOURCES, WARNINGS, emscripten

SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-O1", "-g2"]


@pytest.fixture(scope="module")
def fuzz(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    sources = [*SOURCES, Path(__file__).with_name("fuzz.cpp")]
    runtime = ["-sALLOW_MEMORY_GROWTH", "-sEXIT_RUNTIME", "-sENVIRONMENT=node"]
    emscripten(
        *FLAGS, *WARNINGS, "-Werror", *SANITIZE, *runtime, *sources, "-o", "fuzz.cjs", cwd=folder
    )
    return lambda *arguments: subprocess.run(
        ["node", folder / "fuzz.cjs", *map(str, arguments)], capture_output=True, text=True
    )


def test_random_calls_stay_inside_their_buffers(fuzz, pytestconfig):
    cases = pytestconfig.option.fuzz_cases
    done = fuzz(cases, 1)
    assert (done.returncode, done.stdout) == (0, f"{cases} cases\n"), done.stderr[:4000]


def test_an_overrun_would_be_seen(fuzz):
    assert "heap-buffer-overflow" in fuzz(0, 1, "overrun").stderr
