"""The public names are those that the manual documents, no more and no fewer."""

import importlib
import re

import pytest

from pixlift.cli.runtime import runtime_files
from tools.toolchain import ROOT

# A heading, any signature, and then some words.
_DESCRIBED = r"(?m)^### `(\w+)`\n\n(?:`[^`\n]*`\n\n)?+[^#]"


@pytest.mark.parametrize(
    "module", ["pixlift", "pixlift.onnx", "pixlift.testing", "pixlift.ui", "pixlift.webgl"]
)
def test_a_module_exports_what_the_reference_describes(module):
    reference = (ROOT / "docs/api.md").read_text()
    section = reference.partition(f"\n## `{module}`\n")[2].partition("\n## ")[0]
    imported = importlib.import_module(module)
    assert sorted(re.findall(_DESCRIBED, section)) == sorted(imported.__all__)
    assert [name for name in imported.__all__ if not hasattr(imported, name)] == []


def test_a_sites_client_exports_what_its_types_declare():
    files = runtime_files(None)
    for name in ("pixlift/client.js", "pixlift/client.d.ts"):
        exports = re.findall(r"(?m)^export (?:class|function) (\w+)", files[name].read_text())
        assert sorted(exports) == ["PythonError", "PythonWorker", "live"]
