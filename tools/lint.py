"""Every linter and type checker."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

from pixlift.cli.wheels import digest
from tools.toolchain import ROOT


def install_node_packages() -> None:
    stamp, wanted = ROOT / "node_modules/.installed", digest(ROOT / "package-lock.json")
    if not stamp.exists() or stamp.read_text() != wanted:
        subprocess.run(["npm", "ci", "--ignore-scripts"], cwd=ROOT, check=True)
        stamp.write_text(wanted)


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    program = shutil.which(command[0]) or str(ROOT / command[0])
    return subprocess.run([program, *command[1:]], cwd=ROOT, capture_output=True, text=True)


def lint() -> bool:
    """Run them all, and return whether they all passed."""
    install_node_packages()
    cpp = [path for folder in ("wasm_src", "tests") for path in (ROOT / folder).rglob("*.[ch]*")]
    commands = [
        ["ruff", "check", "--quiet"],
        ["ruff", "format", "--check", "--quiet"],
        ["mypy", "--no-error-summary"],
        ["lint-imports", "--no-cache"],
        ["python", "tools/reference.py", "--check"],
        [
            "clang-format",
            "--dry-run",
            "--Werror",
            *(str(p) for p in cpp if p.suffix in (".cpp", ".h")),
        ],
        ["shellcheck", "build.sh", ".ci/run"],
        ["node_modules/.bin/biome", "ci", "--error-on-warnings"],
        ["node_modules/.bin/tsc", "--project", "tsconfig.json"],
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(_run, commands))
    for command, done in zip(commands, results, strict=True):
        print(f"{'FAILED' if done.returncode else 'ok':6} {' '.join(command[:2])}", flush=True)
        if done.returncode:
            print(done.stdout, done.stderr, flush=True)
    return not any(done.returncode for done in results)
