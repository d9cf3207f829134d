"""Writes docs/api.md from the docstrings. With --check, it only tells whether that page is stale.

griffe reads the source without running it, so code that needs a browser is documented too.
"""

import difflib
import re
import sys
from collections.abc import Iterator

import griffe

from tools.manual import anchor
from tools.toolchain import ROOT

PAGE = ROOT / "docs/api.md"
MODULES = ("pixlift", "pixlift.onnx", "pixlift.testing", "pixlift.ui", "pixlift.webgl")

_INTRODUCTION = """\
# Python reference

<!-- `./build.sh docs` writes this page from the docstrings. Edit those, and run it again. -->

This page describes every public name. The [guides](../README.md#manual) show how they work
together, and [Troubleshooting](troubleshooting.md#what-each-kind-of-error-means) says what each
kind of error means.

A size is always `(height, width)`. A [source](pictures.md#sources) is a Frame or one of the
browser's own pictures, such as an img or a canvas. The examples assume `import numpy as np` and
`from pixlift import *`."""

_Documented = griffe.Object | griffe.Alias


def _signature(name: str, function: _Documented) -> str:
    """The call as a user writes it. Annotations are left out, as the arguments' text says more."""
    kinds = griffe.ParameterKind
    stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}
    words: list[str] = []
    for parameter in getattr(function, "parameters", ()):
        if parameter.name in ("self", "cls"):
            continue
        if parameter.kind is kinds.keyword_only and not any(w.startswith("*") for w in words):
            words.append("*")
        if parameter.kind in stars:
            words.append(stars[parameter.kind] + parameter.name)
        elif parameter.default is None:
            words.append(parameter.name)
        else:
            words.append(f"{parameter.name}={parameter.default}".replace("'", '"'))
    prefix = ""
    if re.match(r"Async(Generator|Iterator)\b", str(getattr(function, "returns", ""))):
        prefix = "async for item in "
    elif "async" in function.labels:
        prefix = "await "
    return f"`{prefix}{name}({', '.join(words)})`"


def _item(names: str, description: str) -> str:
    quoted = ", ".join(f"`{name}`" for name in names.split(","))
    return f"- {quoted}: {description}".replace("\n", "\n  ")


def _sections(documented: _Documented) -> list[griffe.DocstringSection]:
    if documented.docstring is None:
        return []
    # Names may share a description, as in "mean, std: ...". griffe would end the name at the space.
    text = re.sub(
        r"(?m)^ +\w+(, \w+)+:", lambda m: m[0].replace(", ", ","), documented.docstring.value
    )
    return griffe.parse_google(
        griffe.Docstring(text),
        warnings=False,
        returns_multiple_items=False,
        returns_named_value=False,
    )


def _paragraphs(documented: _Documented) -> Iterator[str]:
    for section in _sections(documented):
        if isinstance(section, griffe.DocstringSectionText):
            yield re.sub(r"(?m)^>>> .*(\n.+)*", r"```text\n\g<0>\n```", section.value)
        elif isinstance(section, griffe.DocstringSectionReturns):
            yield f"**Returns:** {section.value[0].description}"
        elif isinstance(
            section, griffe.DocstringSectionParameters | griffe.DocstringSectionAttributes
        ):
            yield f"**{section.kind.value.capitalize()}**"
            yield "\n".join(_item(item.name, item.description) for item in section.value)
        else:
            raise SystemExit(f"{documented.path}: {__name__} cannot write a {section.kind} section")


def _class(name: str, documented: _Documented) -> Iterator[str]:
    # A class that users make documents its arguments. They get the others from a function.
    if any(isinstance(s, griffe.DocstringSectionParameters) for s in _sections(documented)):
        yield _signature(name, documented)
    yield from _paragraphs(documented)
    instance = documented.name.lower()
    # A member is public if it has a docstring and no underscore.
    for member in (*documented.members.values(), *documented.inherited_members.values()):
        if member.docstring and (member.name == "__call__" or not member.name.startswith("_")):
            yield f"#### `{documented.name}.{member.name}`"
            if member.is_function:
                owner = name if member.labels & {"classmethod", "staticmethod"} else instance
                yield _signature(f"{owner}.{member.name}".removesuffix(".__call__"), member)
            yield from _paragraphs(member)


def _module(module: griffe.Module) -> Iterator[str]:
    # `pipeline` comes before `Pipeline`, as the two share an anchor.
    exports = sorted(map(str, module.exports or ()), reverse=True)
    names = sorted(exports, key=lambda name: (name[0] == "_", name.lower()))
    # An import says where a name lies, also where a submodule has the same name.
    paths = {name: module.imports.get(name, f"{module.path}.{name}") for name in names}
    members = {name: module.modules_collection[path] for name, path in paths.items()}
    yield f"## `{module.path}`"
    yield from _paragraphs(module)
    yield ", ".join(f"[`{name}`](#{anchor(name)})" for name in names)
    for name, member in members.items():
        yield f"### `{name}`"
        if member.is_class:
            yield from _class(f"{module.path}.{name}", member)
            continue
        if member.is_function:
            yield _signature(f"{module.path}.{name}", member)
        yield from _paragraphs(member)


def reference() -> str:
    """The page, as the source is now."""
    package = griffe.load("pixlift", search_paths=[ROOT / "py"], allow_inspection=False)
    modules = [package.modules_collection[path] for path in MODULES]
    return "\n\n".join([_INTRODUCTION, *(part for m in modules for part in _module(m))]) + "\n"


def main(arguments: list[str]) -> int:
    written, fresh = PAGE.read_text(encoding="utf-8"), reference()
    if arguments != ["--check"]:
        PAGE.write_text(fresh, encoding="utf-8")
        print("Wrote docs/api.md")
    elif written != fresh:
        sys.stdout.writelines(
            difflib.unified_diff(written.splitlines(True), fresh.splitlines(True))
        )
        print("docs/api.md is not what the docstrings say. Run ./build.sh docs")
        return 1
    return 0


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
