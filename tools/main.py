"""The commands of build.sh. tools.bootstrap has already put the pinned tools on PATH."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import IO

from tools.browsers import BENCHMARKED, TESTED, set_up_browsers
from tools.lint import install_node_packages, lint
from tools.manual import write_manual
from tools.toolchain import ROOT
from tools.wheel import INSTALLED, build_wheel

_HELP = """\
./build.sh         build the wheel, in dist/, and the gallery's copy of the manual, in web/manual/
./build.sh demo    build, serve the gallery and print its address. Takes --port N
./build.sh lint    run the linters and the type checkers
./build.sh docs    write the reference, docs/api.md, from the docstrings
./build.sh test    lint, build and test. Other arguments go to pytest, which also takes:
    --full           every browser, place and backend, and the slow tests, as CI does
    --model          compare a real model with desktop Python
    --fuzz-cases N   how many cases each fuzzer runs
    --browser NAME   only chromium, firefox or webkit
./build.sh bench   compare with the peers, and write the tables in docs/. It also takes:
    --gpu            from a frame to the screen on WebGPU, beside hand-written JavaScript
    --pipelines      whole pipelines on the CPU, beside transformers.js
    --only TEXT      only the rows that match
"""


def _python(*arguments: str, display: bool = False, output: IO[str] | None = None) -> int:
    """Run Python with the package as the wheel has it."""
    environment = os.environ | {"PYTHONPATH": f"{INSTALLED}:{ROOT}"}
    xvfb = ["xvfb-run", "--auto-servernum"] if display and shutil.which("xvfb-run") else []
    command = [*xvfb, sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, stdout=output).returncode


def _test_in_halves(arguments: list[str]) -> int:
    """Run the conformance suite beside the other tests, as each keeps about one core busy."""
    pytest = ["-m", "pytest", *arguments]
    # The second has no cache, or the two would overwrite each other's record of what failed.
    others = [*pytest, "--ignore=tests/conformance", "-p", "no:cacheprovider"]
    with ThreadPoolExecutor() as pool, tempfile.TemporaryFile("w+") as report:
        second = pool.submit(_python, *others, display=True, output=report)
        statuses = _python(*pytest, "tests/conformance", display=True), second.result()
        report.seek(0)
        print(report.read(), end="")
    if statuses[0]:
        print("The conformance suite FAILED; see its report, above that of the other tests.")
    return statuses[0] or statuses[1]


def _in_browsers(browsers: tuple[str, ...], module: str, arguments: list[str]) -> int:
    problems = set_up_browsers(browsers)
    missing = [f"{name} is unavailable: {why}" for name, why in problems.items() if why]
    found = [name for name, why in problems.items() if not why]
    if not found or (missing and os.environ.get("CI")):
        raise SystemExit("\n".join([*missing, "One browser is required, and in CI all are."]))
    build_wheel()
    # An argument may choose among the tests, or need the terminal, so it gets one plain pytest.
    in_halves = module == "pytest" and arguments in ([], ["--full"]) and (os.cpu_count() or 1) > 1
    if not any(argument.startswith("--browser") for argument in arguments):
        arguments = [*arguments, *(f"--browser={name}" for name in found)]
    if in_halves:
        status = _test_in_halves(arguments)
    else:
        status = _python("-m", module, *arguments, display=True)
    for line in missing:
        print(f"NOT RUN: {line}")
    return status


def main() -> int:
    parser = argparse.ArgumentParser(prog="./build.sh", usage=f"\n{_HELP}", allow_abbrev=False)
    parser.add_argument("command", nargs="?", choices=["demo", "docs", "lint", "test", "bench"])
    parser.add_argument("rest", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.command == "docs":
        return _python("-m", "tools.reference")
    if arguments.command == "lint":
        return 0 if lint() else 1
    if arguments.command == "test":
        clean = lint()
        status = _in_browsers(TESTED, "pytest", arguments.rest)
        if not clean:
            print("A linter FAILED; see the top of this output.")
        return status or int(not clean)
    if arguments.command == "bench":
        install_node_packages()
        return _in_browsers(BENCHMARKED, "tests.bench.run", arguments.rest)
    build_wheel()
    write_manual()
    if arguments.command == "demo":
        return _python("-m", "pixlift.cli", "serve", "web", "--isolate", *arguments.rest)
    return 0


if __name__ == "__main__":
    try:
        raise SystemExit(main())
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except subprocess.CalledProcessError as error:
        raise SystemExit(f"build.sh: {error}") from None
