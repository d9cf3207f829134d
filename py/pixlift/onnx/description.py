"""What a model's file says of itself. onnxruntime-web tells only a part of this."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from pixlift.codecs.protobuf import Field, Read, buffered

STRINGS = np.dtype(object)
# By their numbers in onnx.proto, from 1.
DTYPES = (
    *map(np.dtype, ("float32", "uint8", "int8", "uint16", "int16", "int32", "int64")),
    STRINGS,
    *map(np.dtype, ("bool", "float16", "float64", "uint32", "uint64")),
)

# The other numbers in this file are the tags of onnx.proto too.
_GRAPH, _METADATA, _INPUT, _OUTPUT, _EXTERNAL_DATA, _DATA_LOCATION = 7, 14, 11, 12, 13, 14
# For each kind of message, the fields that lead to tensors.
_INSIDE = {
    "model": {_GRAPH: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {1: "node", 5: "tensor", 15: "sparse tensor"},
    "sparse tensor": {1: "tensor", 2: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph"},
    "tensor": {},
}
# A message with one of these holds its own values, of which there may be millions.
_VALUES = {"attribute": (7, 8, 9), "tensor": (4, 5, 6, 7, 9, 10, 11)}
_SHORT_BYTES = 1 << 13
_MOST_TOP_FIELDS = 100_000


class Tensor(NamedTuple):
    """An input or an output."""

    dtype: np.dtype[Any] | None = None  # None if it is nothing that an ndarray can hold
    shape: tuple[int | str | None, ...] | None = None  # None if not even its rank is known


class Description(NamedTuple):
    tensors: dict[str, Tensor]
    metadata: dict[str, str]
    external: dict[str, int]  # the files that hold weights, and the least size of each


def name_of(dtype: np.dtype[Any]) -> str:
    """As the runtime has it."""
    return "string" if dtype.kind in "OUT" else dtype.name


def describe(read: Read, size: int) -> Description:
    """It is empty if the file is damaged, or in onnxruntime's own format: the runtime judges."""
    model = Field(buffered(read), 0, size)
    try:
        if next(islice(model.fields(), _MOST_TOP_FIELDS, None), None) is None:
            values = (
                field for tag, field in model.get(_GRAPH).fields() if tag in (_INPUT, _OUTPUT)
            )
            tensors = {value.get(1).text(): _tensor(value.get(2).get(1)) for value in values}
            return Description(tensors, _entries(model, _METADATA), _external_files(model))
    except ValueError:
        pass
    return Description({}, {}, {})


def _entries(message: Field, tag: int) -> dict[str, str]:
    return {entry.get(1).text(): entry.get(2).text() for entry in message.all(tag)}


def _tensor(kind: Field) -> Tensor:
    dtype = dict(enumerate(DTYPES, 1)).get(kind.get(1).number)
    shapes = (tuple(map(_length, shape.all(1))) for shape in kind.all(2))
    return Tensor(dtype, next(shapes, None))


def _length(dimension: Field) -> int | str | None:
    # Some exporters write -1, which reads as a huge number, for a length that is free.
    fixed = (value.number for value in dimension.all(1) if value.number < 1 << 63)
    return next(fixed, dimension.get(2).text() or None)


def _external_files(model: Field) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for tensor in _external_tensors(model):
        where = _entries(tensor, _EXTERNAL_DATA)
        name, end = (
            where.get("location", ""),
            sum(int(where.get(key, 0)) for key in ("offset", "length")),
        )
        sizes[name] = max(sizes.get(name, 0), end)
    return sizes


def _external_tensors(model: Field) -> Iterator[Field]:
    pending = [("model", model)]
    while pending:
        kind, message = pending.pop()
        if message.stop - message.start < _SHORT_BYTES and b"location" not in bytes(message):
            continue
        for tag, field in message.fields():
            if tag in _VALUES.get(kind, ()):
                break
            if tag in _INSIDE[kind]:
                pending.append((_INSIDE[kind][tag], field))
            elif (kind, tag, field.number) == ("tensor", _DATA_LOCATION, 1):
                yield message
