"""Making hatchling's wheel smaller. Line numbers stay, and so does all that `help` shows a user."""

import ast
import base64
import hashlib
import io
import json
import re
import struct
import tokenize
import zipfile
import zlib
from pathlib import Path

import deflate
from pygments.lexers.javascript import JavascriptLexer
from pygments.token import Comment

_CLI = "pixlift/cli/"
# Users read these, so they keep their comments.
_FOR_READING = f"{_CLI}template/"
# A zip compresses each member alone, so these folders of text become one, for cli/shipped.py.
_SHIPPED = (f"{_CLI}worker/", f"{_CLI}license_texts/")
# These hold no public name.
_INTERNAL = re.compile(
    r"pixlift/(backends/\w+/|cli/|formats/|geometry/|host/(browser|webgpu)/|worker/)"
)

_ZIP_VERSION, _MADE_ON_UNIX, _UTF8_NAME = 20, 3 << 8, 1 << 11
_FIRST_OF_1980 = 1 << 5 | 1
_READABLE_FILE = 0o100644 << 16


def repack(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        members = {name: _without_comments(name, archive.read(name)) for name in archive.namelist()}
    shipped = {
        name.removeprefix(_CLI): members.pop(name).decode()
        # Like beside like, as deflate looks back only 32 KB.
        for name in sorted(members, key=lambda name: (Path(name).suffix, name))
        if name.startswith(_SHIPPED)
    }
    members = {f"{_CLI}shipped.json": json.dumps(shipped).encode()} | members
    (record,) = (name for name in members if name.endswith(".dist-info/RECORD"))
    del members[record]
    rows = [f"{name},sha256={_checksum(data)},{len(data)}\n" for name, data in members.items()]
    members[record] = "".join([*rows, f"{record},,\n"]).encode()
    wheel.write_bytes(_zipped(members))


def _without_comments(name: str, content: bytes) -> bytes:
    if name.startswith(_FOR_READING) or not name.endswith((".py", ".js", ".mjs")):
        return content
    if name.endswith(".py"):
        lines = content.decode().split("\n")
        for token in tokenize.tokenize(io.BytesIO(content).readline):
            if token.type == tokenize.COMMENT:
                row, column = token.start
                lines[row - 1] = lines[row - 1][:column].rstrip()
        for note in _notes(name, ast.parse(content)):
            first, last = note.lineno - 1, note.end_lineno or note.lineno
            lines[first:last] = [" " * note.col_offset + '""'] + [""] * (last - first - 1)
        return "\n".join(lines).encode()
    kept = ""
    for _, kind, text in JavascriptLexer().get_tokens_unprocessed(content.decode()):
        if kind in Comment:
            kept = kept.rstrip(" ") + "\n" * text.count("\n")
        else:
            kept += text
    return kept.encode()


def _notes(name: str, tree: ast.Module) -> list[ast.stmt]:
    """The docstrings that are only for maintainers: of inner modules, and of what is not public."""
    is_inner = name.count("/") > 1 and not name.endswith("__.py")
    owners = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        and (_INTERNAL.match(name) or re.fullmatch("_.*(?<!__)", node.name))
    ]
    documented = filter(ast.get_docstring, [tree, *owners] if is_inner else owners)
    return [owner.body[0] for owner in documented]


def _checksum(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


def _zipped(members: dict[str, bytes]) -> bytes:
    """`zipfile` compresses only with zlib. libdeflate's streams are 2 to 4% shorter."""
    body, directory = b"", b""
    for name, data in members.items():
        path, stream = name.encode(), deflate.deflate_compress(data, 12)
        fields = struct.pack("<5H", _ZIP_VERSION, _UTF8_NAME, zlib.DEFLATED, 0, _FIRST_OF_1980)
        fields += struct.pack("<3IH2x", zlib.crc32(data), len(stream), len(data), len(path))
        directory += struct.pack("<4sH", b"PK\1\2", _MADE_ON_UNIX | _ZIP_VERSION) + fields
        directory += struct.pack("<6x2I", _READABLE_FILE, len(body)) + path
        body += b"PK\3\4" + fields + path + stream
    count = len(members)
    end = struct.pack("<4s4x2H2I2x", b"PK\5\6", count, count, len(directory), len(body))
    return body + directory + end
