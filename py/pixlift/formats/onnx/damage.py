"""Why a file is not a model, which the runtime reports only as "protobuf parsing failed"."""

from pixlift.formats.onnx.protobuf import VARINT, WITH_LENGTH, Field, Read
from pixlift.formats.stand_ins import HTML_PAGE, LFS_POINTER, stand_in

_HEAD_BYTES = 256
# A model has a handful of fields at its top level. Junk can look like millions.
_MOST_FIELDS = 1000
_IR_VERSION, _GRAPH, _OPSET = 1, 7, 8
_REMEDIES = {
    LFS_POINTER: "; run `git lfs pull`, and publish the file that it fetches",
    HTML_PAGE: ", as a host gives for a missing file, a login or a preview; "
    "use the URL of the file itself",
}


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
    if found := stand_in(head):
        return f"it is {found}{_REMEDIES[found]}"
    if head.startswith(b"PK\x03\x04"):
        return "it is a zip archive, as PyTorch's own files are; unpack it, or export it to ONNX"
    if head.startswith(b"\x1f\x8b"):
        return "it is compressed with gzip; unpack it"
    if text and text.isascii() and b" ".join(text.split()).decode().isprintable():
        return f"it is text, which begins {text[:60].decode()!r}"
    return None


def _least_size(read: Read, size: int) -> int:
    """How long its top-level protobuf fields say that a model is. 0 if they make no sense."""
    model, at, seen = Field(read, 0, size), 0, set[int]()
    for _ in range(_MOST_FIELDS):
        if at >= size:
            return at if at > size or seen >= {_GRAPH, _OPSET} else size + 1
        tag, wire_type, field = model.field_at(at)
        if not tag or wire_type not in (VARINT, WITH_LENGTH):
            return 0
        seen.add(tag)
        at = field.stop
    return 0
