"""The manual's commands, links and names are real. test_samples.py runs its code."""

import re
import shlex

import pixlift
import pixlift.webgl
from pixlift.cli import __main__ as command_line
from pixlift.preprocess.configs.families import FAMILIES
from tests.harness.manual import PAGES, SAMPLES


def test_the_commands_parse():
    lines = [
        line for _, language, code in SAMPLES if language == "sh" for line in code.splitlines()
    ]
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("pixlift ")]
    assert {command_line._parser().parse_args(words).action.__name__ for words in commands} == {
        "_init",
        "_serve",
        "_build",
    }


def test_every_public_name_is_documented():
    for page, names in (("api.md", pixlift.__all__), ("webgl.md", pixlift.webgl.__all__)):
        assert [
            n
            for n in names
            if n[0] != "_" and not re.search(rf"[` .]{n}[`(]", PAGES[page].read_text())
        ] == []


def test_links_lead_somewhere():
    for page in PAGES.values():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
            if anchor:
                assert re.search(
                    rf"(?im)^#+ {anchor.replace('-', ' ')}$", (page.parent / target).read_text()
                )


def test_the_list_of_families_is_the_table():
    listed = re.search(r"## Families\n\n([^.]*)", PAGES["configs.md"].read_text())[1]
    assert re.findall(r"\w+", listed) == list(FAMILIES)
    assert f"the {len(FAMILIES)} families" in PAGES["README.md"].read_text()
