"""Every example in the package runs. They are found in its source, so no lazy import hides one."""

import ast
import doctest

import numpy as np
import pytest

import pixlift
from tools.toolchain import ROOT

PACKAGE = ROOT / "py/pixlift"
WITH_EXAMPLES = [path for path in sorted(PACKAGE.rglob("*.py")) if b">>>" in path.read_bytes()]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_run(path):
    source = path.read_text(encoding="utf-8")
    names = {"np": np} | {name: getattr(pixlift, name) for name in pixlift.__all__}
    parser, runner = doctest.DocTestParser(), doctest.DocTestRunner(verbose=False)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            runner.run(parser.get_doctest(node.value, names, path.stem, str(path), node.lineno - 1))
    assert (runner.failures, runner.tries) == (0, source.count(">>> "))
