"""Goes from any Python 3.11 to the pinned Python and tools, and hands over to tools.main."""

import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.toolchain import PYTHON, ROOT, cache


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """In place of filelock, which the first environment is there to provide."""
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def virtual_environment(name: str, python: Path, requirements: list[str], *options: str) -> Path:
    """The `bin` folder of a cached environment with these packages. `options` are venv's."""

    def make(folder: Path) -> None:
        print(f"pixlift: installing Python packages into {folder} (once)", file=sys.stderr)
        subprocess.run([python, "-m", "venv", *options, folder], check=True)
        install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([folder / "bin/python", *install, *requirements], check=True)

    folder: Path = cache["cached"](name, " ".join([str(python), *requirements]), make, lock=_locked)
    return folder / "bin"


def pinned(name: str) -> list[str]:
    """The requirements in one of the files beside this one."""
    lines = (ROOT / f"tools/requirements-{name}.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def main(arguments: list[str]) -> None:
    if arguments[:1] != ["--with-rattler"]:
        needed = [cache["RATTLER"], cache["FILELOCK"]]
        tools = virtual_environment("bootstrap", Path(sys.executable), needed)
        python = str(tools / "python")
        os.execv(python, [python, "-m", "tools.bootstrap", "--with-rattler", *arguments])
    arguments = arguments[1:]
    host = cache["conda_environment"]("host", PYTHON, cache["NODE"]) / "bin"
    requirements = [cache["RATTLER"], *pinned("build")]
    if arguments[:1] in (["test"], ["lint"], ["docs"], ["bench"]):
        requirements += pinned("test")
    tools = virtual_environment("tools", host / "python", requirements)
    environment = cache["with_path"](tools, host) | {"PYTHONPATH": f"{ROOT / 'py'}:{ROOT}"}
    python = str(tools / "python")
    os.execve(python, [python, "-m", "tools.main", *arguments], environment)


if __name__ == "__main__":
    main(sys.argv[1:])
