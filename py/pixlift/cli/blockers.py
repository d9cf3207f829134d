"""Why requirements cannot be met: one line, from the many that pip prints."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from packaging.utils import canonicalize_name

from pixlift.cli import CommandError

# pip has one wording for a single requirement with no wheel, and another for several at once.
_SINGLE = re.compile(
    r"satisfies the requirement (?P<need>.+?)(?: \(from (?P<by>\S+)\))? \(from versions: "
)
_AMONG_SEVERAL = re.compile(
    r"(?m)^ +(?:The user requested(?P<constraint> \(constraint\))?|(?P<by>\S+) (?P<version>\S+) "
    r"depends on) (?P<need>.+)"
)
# What we, and not the user, asked pip for: the site's own NumPy and pixlift.
_OUR_OWN = re.compile(r"^(numpy|pixlift)\b.*(-py3-none-any\.whl|\+pyodide$)")
_NO_CONNECTION = re.compile(r"connection broken by '(\w+)|Could not fetch URL \S+ (.*) - skipping")
# pip prints this for some mistakes of the user's, such as a missing file. The cause follows it.
_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\n(?: .*\n)*")


class UnmetError(CommandError):
    """The requirements cannot be met. Its message is one line."""


class Blocker(NamedTuple):
    project: str
    words: str  # the requirement, and what asked for it unless that is the user


def find_blockers(output: str) -> list[Blocker]:
    """The requirements that no wheel meets. Of one package's versions, only the newest's count."""
    found = []
    newest: dict[str | None, str | None] = {}
    for match in (*_SINGLE.finditer(output), *_AMONG_SEVERAL.finditer(output)):
        parts = match.groupdict()
        need = parts["need"].partition(";")[0].strip()
        by, version = parts["by"], parts.get("version")
        if newest.setdefault(by, version) != version or (not by and _OUR_OWN.search(need)):
            continue
        asker = by or ("a constraint" if parts.get("constraint") else "")
        project = canonicalize_name(re.split(r"[^\w.-]", need)[0])
        found.append(Blocker(project, f"{need}, which {asker} needs" if asker else need))
    return list(dict.fromkeys(found))


def explain(output: str, versions: Mapping[str, Mapping[str, str]]) -> str:
    """`versions` maps each owner, such as "The site", to the versions that it has."""
    if blockers := find_blockers(output):
        needs = [blocker.words for blocker in blockers]
        sentences = [f"No matching wheel for browsers was found for {', and '.join(needs)}"]
        for project in dict.fromkeys(blocker.project for blocker in blockers):
            sentences += [
                f"{owner} has {project} {known[project]}"
                for owner, known in versions.items()
                if project in known
            ]
        if failure := _NO_CONNECTION.search(output):
            sentences.append(f"pip could not reach an index ({failure[1] or failure[2]})")
        text = ". ".join(sentences)
    else:
        text = "pip says: " + _TRACEBACK.sub("", output[max(0, output.find("ERROR")) :])
    return re.sub(r"(?<=://)\S*@", "****@", " ".join(text.split()))
