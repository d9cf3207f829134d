"""Tensors whose values lie in other files: finding them, and moving them into the model.

Of a model that comes as bytes, onnxruntime takes only the main graph's initializers and constants
from the files that it is handed. It looks for any other tensor's file in the working directory.
"""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pixlift.formats.onnx.protobuf import VARINT, WITH_LENGTH, Field, encode_varint

# The numbers in this file are those of onnx.proto.
_DIMS, _DATA_TYPE, _RAW_DATA, _EXTERNAL_DATA, _DATA_LOCATION = 1, 2, 9, 13, 14
_HERE, _EXTERNAL = 0, 1
_OP_TYPE = 4
# For each kind of message, the fields that lead to tensors.
_INSIDE = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "tensor": {},
}
# A message with one of these is a list of plain values, of which there may be millions.
_LISTS = {"attribute": (7, 8, 9), "tensor": (6,)}
# The data types, by their size in bits.
_TYPES_BY_BITS = {
    2: (25, 26),
    4: (21, 22, 23),
    8: (2, 3, 9, 17, 18, 19, 20, 24),
    16: (4, 5, 10, 16),
    32: (1, 6, 12),
    64: (7, 11, 13, 14),
    128: (15,),
}
_BITS = {number: bits for bits, numbers in _TYPES_BY_BITS.items() for number in numbers}
_SHORT_BYTES = 1 << 13
# A smaller tensor may be a shape or a list of axes, which the runtime reads only from the model.
_LEAST_WEIGHT_BYTES = 256
_DEEPEST = 100  # as in protobuf's own parser


class ExternalTensor(NamedTuple):
    file: str
    start: int
    stop: int
    path: tuple[Field, ...]  # the nested messages that lead to it, with its own last
    may_stay: bool  # whether the runtime takes it from a file that it is handed


class Slice(NamedTuple):
    file: str | None  # None for the model's own
    start: int
    stop: int


class _Edit(NamedTuple):
    """What takes the place of a part of the model."""

    start: int
    stop: int
    pieces: list[bytes | Slice]


def length_of(piece: bytes | Slice) -> int:
    return len(piece) if isinstance(piece, bytes) else piece.stop - piece.start


def external_tensors(
    message: Field, kinds: tuple[str, ...] = ("model",), path: tuple[Field, ...] = ()
) -> Iterator[ExternalTensor]:
    """All that are inside a message, in the file's order. Damage is a ValueError."""
    if message.stop - message.start < _SHORT_BYTES and b"location" not in bytes(message):
        return
    if len(path) > _DEEPEST:
        raise ValueError("these messages are nested too deeply")
    kind, location = kinds[-1], _HERE
    for tag, field in message.fields():
        if tag in _LISTS.get(kind, ()):
            return
        if tag in _INSIDE[kind]:
            yield from external_tensors(field, (*kinds, _INSIDE[kind][tag]), (*path, field))
        elif (kind, tag) == ("tensor", _DATA_LOCATION):
            location = field.number
    if location == _EXTERNAL:
        yield _external_tensor(kinds, path)


def _external_tensor(kinds: tuple[str, ...], path: tuple[Field, ...]) -> ExternalTensor:
    tensor = path[-1]
    where = tensor.entries(_EXTERNAL_DATA)
    start, length = (int(where.get(key) or 0) for key in ("offset", "length"))
    if start < 0 or length < 0:
        raise ValueError("a tensor lies outside its file")
    if not length:
        bits = math.prod(tensor.numbers(_DIMS)) * _BITS.get(tensor.get(_DATA_TYPE).number, 0)
        length = -(-bits // 8)
    is_in_main_graph = kinds == ("model", "graph", "tensor") or (
        kinds == ("model", "graph", "node", "attribute", "tensor")
        and path[1].get(_OP_TYPE).text() == "Constant"
    )
    may_stay = is_in_main_graph and length >= _LEAST_WEIGHT_BYTES
    return ExternalTensor(where.get("location", ""), start, start + length, path, may_stay)


def least_sizes(tensors: list[ExternalTensor]) -> dict[str, int]:
    """Of each file that they name."""
    sizes: dict[str, int] = {}
    for tensor in tensors:
        sizes[tensor.file] = max(sizes.get(tensor.file, 0), tensor.stop)
    return sizes


def pieces_with(tensors: list[ExternalTensor], model_size: int) -> list[bytes | Slice]:
    """The pieces of a model that holds the values of these tensors itself."""
    pieces: list[bytes | Slice] = []
    at = 0
    for edit in sorted(_edits(tensors), key=lambda edit: edit.start):
        pieces += [Slice(None, at, edit.start), *edit.pieces]
        at = edit.stop
    return [*pieces, Slice(None, at, model_size)]


def _edits(tensors: list[ExternalTensor]) -> Iterator[_Edit]:
    """Add the values to each tensor, and so to the length of each message around it."""
    growth = Counter[int]()  # by where the message starts
    paths: dict[int, tuple[Field, ...]] = {}  # likewise
    for tensor in tensors:
        values, message = Slice(tensor.file, tensor.start, tensor.stop), tensor.path[-1]
        # Where a field comes twice, the later one counts.
        header = bytes([_DATA_LOCATION << 3 | VARINT, _HERE, _RAW_DATA << 3 | WITH_LENGTH])
        header += encode_varint(length_of(values))
        yield _Edit(message.stop, message.stop, [header, values])
        growth[message.start] = len(header) + length_of(values)
        paths |= {one.start: tensor.path[: i + 1] for i, one in enumerate(tensor.path)}
    for start in sorted(paths, reverse=True):  # each message before those that hold it
        *holders, message = paths[start]
        length = encode_varint(message.stop - start + growth[start])
        yield _Edit(message.length_start, start, [length])
        if holders:
            old_width = start - message.length_start
            growth[holders[-1].start] += growth[start] + len(length) - old_width
