"""Seeing to it that a reload gives the new version of the app's own scripts and styles.

A browser reloads a page, and may go on using the scripts and styles that it has kept. So each page
of a built site first runs worker/fresh.js, from a URL that changes whenever one of those does.
"""

import codecs
import json
import os
import re
from urllib.parse import quote

from pixlift.cli import Files
from pixlift.cli.shipped import shipped
from pixlift.cli.wheels import version_of

SOURCE = "fresh.js"  # in worker/

_SCRIPT = f"pixlift/{SOURCE}"
_PAGES = (".html", ".htm")
_KEPT = (".js", ".mjs", ".cjs", ".css")
# The first tag that may load a script or a style, or change where a URL starts from.
_FIRST_LOAD = re.compile(
    r"""(?isx) <!--.*?--> | <(?P<inert>title|noscript|template|textarea)\b.*?</(?P=inert)
    | (?P<load><(?:script|link|style|base)[\s/>]) | <[a-z](?:"[^"]*"|'[^']*'|[^"'<>])*>"""
)
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def additions(files: Files) -> dict[str, bytes]:
    """That script, and the pages with a tag for it, given the app's files."""
    kept = {name: path for name, path in files.items() if name.lower().endswith(_KEPT)}
    if not kept:
        return {}
    source = shipped("worker") / SOURCE
    version = version_of(kept | {_SCRIPT: source})
    # Escaped as a browser escapes a path, since its cache goes by the spelling.
    urls = [quote(os.fsencode(name), safe="/!$&'()*+,;=:@[]") for name in kept]
    call = f"keepFresh({json.dumps(version)}, {json.dumps(urls)});"
    # In a block, so that it adds no global to the page.
    script = f'"use strict";\n{{\n{source.read_text("utf-8")}\n{call}\n}}\n'
    made = {_SCRIPT: script.encode()}
    for name, path in files.items():
        if name.lower().endswith(_PAGES):
            top = "../" * name.count("/")
            made[name] = _with_script(path.read_bytes(), f"{top}{_SCRIPT}?v={version}")
    return made


def _with_script(page: bytes, url: str) -> bytes:
    """Every byte of the page stays, whatever its encoding."""
    encoding = _WIDE.get(page[:2], "latin-1") if len(page) % 2 == 0 else "latin-1"
    text = page.decode(encoding, "surrogatepass")
    at = next((found.start() for found in _FIRST_LOAD.finditer(text) if found["load"]), None)
    if at is None:
        return page
    return f'{text[:at]}<script src="{url}"></script>{text[at:]}'.encode(encoding, "surrogatepass")
