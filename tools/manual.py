"""The manual as web pages, so that the gallery's links to it work wherever that is published."""

import html
import os
import re
import shutil
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from tools.toolchain import ROOT

GALLERY = ROOT / "web"
_IMAGES = ROOT / "docs/images"
_LANGUAGES = {".py": "python", ".js": "js", ".ts": "ts", ".html": "html", ".css": "css"}
_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="{gallery}/style.css">
<link rel="stylesheet" href="{gallery}/manual.css">
<script type="module" src="{gallery}/header.js"></script>
<header></header>
<main>
{body}</main>
</html>
"""


def anchor(heading: str) -> str:
    """What GitHub puts after the # in a link to that heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def write_manual(gallery: Path = GALLERY) -> None:
    """Write the README, and every file that its links lead to, into the gallery's `manual/`.

    Each file lies where it does in the repository, so the paths of pictures need no change.
    """
    folder = gallery / "manual"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(_IMAGES, folder / _IMAGES.relative_to(ROOT))
    waiting = [ROOT / "README.md"]
    while waiting:
        source = waiting.pop()
        page = folder / _page_of(source)
        if not page.exists():
            page.parent.mkdir(parents=True, exist_ok=True)
            page.write_text(_render(source, waiting), "utf-8")


def _page_of(source: Path) -> Path:
    name = f"{source.name.removesuffix('.md')}.html"
    return source.relative_to(ROOT).with_name(name)


def _coloured(code: str, language: str, _attributes: str) -> str:
    lexer = get_lexer_by_name(language if language in _LANGUAGES.values() else "text")
    return str(highlight(code, lexer, HtmlFormatter(nowrap=True)))


def _render(source: Path, linked: list[Path]) -> str:
    """The page for a Markdown file or a source file. Adds the files that it links to."""
    text = source.read_text("utf-8")
    if source.suffix != ".md":
        language = _LANGUAGES.get(source.suffix, "")
        text = f"# `{source.relative_to(ROOT)}`\n\n~~~~{language}\n{text}~~~~"
    markdown = MarkdownIt("commonmark", {"highlight": _coloured}).enable("table")
    tokens, headings = markdown.parse(text), []
    gallery = "/".join([".."] * len(source.relative_to(ROOT).parts))
    for before, token in pairwise(tokens):
        children = token.children or []
        if before.type == "heading_open":
            headings.append("".join(child.content for child in children))
            before.attrSet("id", anchor(headings[-1]))
        for child in children:
            if child.type == "link_open":
                _redirect(child, source, gallery, linked)
    body = markdown.renderer.render(tokens, markdown.options, {})
    return _PAGE.format(title=html.escape(headings[0]), gallery=gallery, body=body)


def _redirect(link: Token, source: Path, gallery: str, linked: list[Path]) -> None:
    """Point a link to a file at its page, and one to a folder of the gallery at the app itself."""
    path, mark, place = str(link.attrs["href"]).partition("#")
    target = (source.parent / path).resolve()
    if not path or ":" in path or target.is_relative_to(_IMAGES):
        return
    if target.is_file():
        linked.append(target)
        page = os.path.relpath(ROOT / _page_of(target), source.parent)
        link.attrSet("href", page + mark + place)
    elif target.is_relative_to(GALLERY):
        link.attrSet("href", f"{gallery}/{target.relative_to(GALLERY)}/")
    else:
        del link.attrs["href"]  # no page stands for any other folder
