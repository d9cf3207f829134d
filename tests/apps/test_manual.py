"""The manual's commands, links and names are real. test_samples.py runs its code."""

import re
import shlex

from pixlift.cli import __main__ as command_line
from pixlift.preprocess.configs.families import FAMILIES
from tests.harness.manual import PAGES, SAMPLES
from tools.manual import anchor
from tools.toolchain import ROOT


def test_the_commands_parse():
    lines = [
        line for _, language, code in SAMPLES if language == "sh" for line in code.splitlines()
    ]
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("pixlift ")]
    assert {command_line._parser().parse_args(words).action.__name__ for words in commands} == {
        "_init",
        "_serve",
        "_build",
        "_export",
    }


def links():
    """Each link in the manual, and each mention of a page in the source, as (file, target, anchor)."""
    for page in (*PAGES.values(), ROOT / "CHANGELOG.md"):
        for path, part in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            yield page, page.parent / (path or page.name), part
    for file in (*ROOT.glob("py/**/*.py"), *ROOT.glob("worker/**/*.js")):
        for path, part in re.findall(r"(docs/\w+\.md)#?([\w-]*)", file.read_text()):
            yield file, ROOT / path, part


def anchors(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    return {anchor(heading) for heading in re.findall(r"(?m)^#+ (.*)", prose)}


def test_links_lead_somewhere():
    broken = [
        f"{file.name}: {target.name}#{part}"
        for file, target, part in links()
        if not target.exists() or (part and part not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/(\w+\.md)\)", PAGES["README.md"].read_text().split("## Manual")[1])
    assert sorted(["README.md", *listed]) == sorted(PAGES)


def test_the_list_of_families_is_the_table():
    listed = re.search(r"## Families\n\n([^.]*)", PAGES["preprocessing.md"].read_text())[1]
    assert re.findall(r"\w+", listed) == list(FAMILIES)
    assert f"the {len(FAMILIES)} families" in PAGES["README.md"].read_text()
