"""Why a file is not a model, which the runtime reports only as "protobuf parsing failed"."""

from collections.abc import Callable

Read = Callable[[int, int], bytes]

_HEAD_BYTES = 256
# A model has a handful of fields at its top level. Junk can look like millions.
_MOST_FIELDS = 1000
_IR_VERSION, _GRAPH, _OPSET = 1, 7, 8
_VARINT, _WITH_LENGTH = 0, 2
_LONGEST_VARINT = 10


def what_is_wrong(read: Read, size: int) -> str | None:
    """The cause and the remedy, if the file's bytes, from `read(start, stop)`, show them."""
    head = read(0, _HEAD_BYTES)
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not size:
        return "it is empty; copy or download the model again"
    if head[0] == _IR_VERSION << 3 and (least := _least_size(read, size)) > size:
        return (
            f"it is cut short, with {size:,} bytes of at least {least:,}; "
            "copy or download the model again"
        )
    if text.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer; run `git lfs pull`, and publish the file that it fetches"
    if text.startswith(b"<") and not text.startswith(b"<?xml"):
        return (
            "it is an HTML page, as a host gives for a missing file, a login or a preview; "
            "use the URL of the file itself"
        )
    if head.startswith(b"PK\x03\x04"):
        return "it is a zip archive, as PyTorch's own files are; unpack it, or export it to ONNX"
    if head.startswith(b"\x1f\x8b"):
        return "it is compressed with gzip; unpack it"
    if text and text.isascii() and b" ".join(text.split()).decode().isprintable():
        return f"it is text, which begins {text[:60].decode()!r}"
    return None


def _least_size(read: Read, size: int) -> int:
    """How long its top-level protobuf fields say that a model is. 0 if they make no sense."""
    at, seen = 0, set[int]()
    for _ in range(_MOST_FIELDS):
        if at >= size:
            return at if at > size or seen >= {_GRAPH, _OPSET} else size + 1
        header = read(at, at + 2 * _LONGEST_VARINT)
        key, after_key = _varint(header, 0)
        value, after_value = _varint(header, after_key)
        if after_key <= len(header) and (key < 8 or key & 7 not in (_VARINT, _WITH_LENGTH)):
            return 0
        seen.add(key >> 3)
        at += after_value + (value if key & 7 == _WITH_LENGTH else 0)
    return 0


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """Its value and its end, which is past that of `data` if it does not end there."""
    value = 0
    for i, byte in enumerate(data[start:]):
        value |= (byte & 0x7F) << 7 * i
        if byte < 0x80:
            return value, start + i + 1
    return value, len(data) + 1
