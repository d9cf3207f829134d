"""`pixlift export`: what needs no PyTorch. real_exports.py has the rest."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from pixlift.cli import CommandError
from pixlift.cli.__main__ import main
from pixlift.cli.export.folder import Destination
from tests.harness.folders import snapshot, write
from tests.harness.lowest import export_python
from tools.toolchain import ROOT
from tools.wheel import INSTALLED


@pytest.mark.full
def test_real_exports():
    command = [export_python(), "-m", "pytest", "-q", "-p", "no:cacheprovider", "--noconftest"]
    environment = os.environ | {"PYTHONPATH": str(INSTALLED), "HF_HUB_OFFLINE": "1"}
    subprocess.run(
        [*command, "tests/desktop/real_exports.py"], cwd=ROOT, env=environment, check=True
    )


def test_a_pt_file_gets_ultralytics_command_and_a_missing_extra_is_named(capsys, monkeypatch):
    name = "it's $(my) best; v2.PT"
    assert main(["export", name, "--out", "unused"]) == 1
    command = capsys.readouterr().err.splitlines()[-1]
    assert shlex.split(command) == ["yolo", "export", f"model={name}", "format=onnx"]
    monkeypatch.setitem(sys.modules, "torch", None)
    assert main(["export", "owner/name", "--out", "unused"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "torch is missing" in line
    assert "[export]" in line


def made(folder, precisions, *names):
    write(folder / "config.json", json.dumps({"pixlift": {"precisions": precisions}}))
    for name in ("preprocessor_config.json", *names):
        write(folder / name, f"{name} of {folder.name}")
    return folder


@pytest.fixture
def second(tmp_path):
    return made(tmp_path / "second", ["fp32"], "onnx/model.onnx")


@pytest.fixture
def out(tmp_path):
    """An earlier export, beside the user's own files."""
    weights = "onnx/model.onnx", "onnx/model.onnx_data", "onnx/model.onnx_data_1"
    first = made(tmp_path / "first", ["fp32", "int8"], *weights, "onnx/model_int8.onnx")
    write(tmp_path / "out/README.md")
    write(tmp_path / "out/onnx/model.onnx.old")
    Destination(tmp_path / "out").fill_from(first)
    return tmp_path / "out"


def test_a_second_export_replaces_the_first_and_nothing_else(out, second):
    Destination(out).fill_from(second)
    assert {*snapshot(out)} == {*snapshot(second), "README.md", "onnx/model.onnx.old"}
    assert (out / "onnx/model.onnx").read_text() == "onnx/model.onnx of second"
    assert {path.name for path in out.iterdir() if path.is_dir()} == {"onnx"}


@pytest.mark.parametrize("name", ["config.json", "model.onnx", "onnx/model_fp16.onnx"])
def test_a_file_that_no_export_wrote_is_never_replaced(out, name):
    write(out / name, "{}")
    with pytest.raises(CommandError, match=f"{name} is not from pixlift export"):
        Destination(out)


def test_an_interruption_at_any_move_leaves_all_as_it_was(out, second, tmp_path, monkeypatch):
    move, before = shutil.move, sorted(tmp_path.rglob("*"))
    contents = snapshot(out)
    for folder, count in ((out, 9), (tmp_path / "new/deep", 3)):
        for last in range(count):
            calls = iter(range(100))

            def interrupted(old, new, calls=calls, last=last):
                move(old, new)
                if next(calls) == last:
                    raise KeyboardInterrupt

            monkeypatch.setattr(shutil, "move", interrupted)
            with pytest.raises(KeyboardInterrupt):
                Destination(folder).fill_from(second)
            assert (sorted(tmp_path.rglob("*")), snapshot(out)) == (before, contents)
