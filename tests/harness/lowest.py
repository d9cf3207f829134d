"""Environments with the oldest Python and libraries that pyproject.toml allows."""

import tomllib
from itertools import chain

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pixlift.cli.cache import conda_environment, text_file
from tools.bootstrap import pinned, virtual_environment
from tools.toolchain import ROOT

_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
_PYTHON = "python" + _PROJECT["requires-python"].replace(">=", "==")


def _name_of(requirement):
    return canonicalize_name(Requirement(requirement).name)


def _lowest(*extras):
    allowed = chain(_PROJECT["dependencies"], *map(_PROJECT["optional-dependencies"].get, extras))
    lowest = {_name_of(line): line.replace(">=", "==") for line in allowed}
    lowest.pop("pixlift", None)  # one extra that includes others
    assert all("==" in line for line in lowest.values()), "a dependency has no lowest version"
    return lowest


def _constraints(lowest):
    others = [line for line in pinned("build") + pinned("test") if _name_of(line) not in lowest]
    return "--constraint=" + str(text_file("\n".join(others)))


def lowest_python():
    """With the `cli` and `desktop` extras."""
    lowest, python = _lowest("cli", "desktop"), conda_environment("oldest", _PYTHON) / "bin/python"
    needed = [*lowest.values(), "pytest", "pytest-pyodide", "hypothesis", _constraints(lowest)]
    return virtual_environment("oldest", python, needed) / "python"


def export_python():
    """With the `export` extra. PyTorch is conda-forge's, as pip's brings gigabytes of CUDA."""
    lowest = _lowest("export")
    builds = f"py{lowest.pop('torch')} cpu_generic*", f"{lowest.pop('torchvision')} cpu*"
    python = conda_environment("pytorch", "python 3.11.*", *builds) / "bin/python"
    del lowest["numpy"]  # PyTorch brings one
    needed = [*lowest.values(), "pytest", "--no-compile"]
    return virtual_environment("export", python, needed, "--system-site-packages") / "python"
