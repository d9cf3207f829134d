"""What is often found in the place of a picture, a model or its weights."""

import re

HTML_PAGE, LFS_POINTER = "an HTML page", "a Git LFS pointer"

# Markup whose first tag, after any comments, is not that of XML or of an SVG.
_HTML = re.compile(
    rb"\s*(?:<!--.*?-->\s*)*+<(?!\?xml|svg|!doctype\s+svg)", re.IGNORECASE | re.DOTALL
)


def stand_in(head: bytes) -> str | None:
    """HTML_PAGE or LFS_POINTER, if a file that starts with these bytes is one."""
    text = head.removeprefix(b"\xef\xbb\xbf")
    if text.lstrip().startswith(b"version https://git-lfs"):
        return LFS_POINTER
    return HTML_PAGE if _HTML.match(text) else None
