"""The manual's pages, and the code samples in them."""

import re
from typing import NamedTuple

from tools.toolchain import ROOT


class Sample(NamedTuple):
    page: str
    language: str
    code: str


PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
SAMPLES = [
    Sample(name, *found)
    for name, path in PAGES.items()
    if name != "api.md"  # its examples are the docstrings', which test_docstrings.py runs
    for found in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", path.read_text())
]
