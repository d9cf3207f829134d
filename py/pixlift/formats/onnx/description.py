"""What a model's file says of itself. onnxruntime-web tells only a part of this."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pixlift.formats.onnx import ort_format
from pixlift.formats.onnx.external import ExternalTensor, external_tensors
from pixlift.formats.onnx.protobuf import Field, Read, whole_file

STRINGS = np.dtype(object)
# By their numbers in onnx.proto, from 1.
DTYPES = (
    *map(np.dtype, ("float32", "uint8", "int8", "uint16", "int16", "int32", "int64")),
    STRINGS,
    *map(np.dtype, ("bool", "float16", "float64", "uint32", "uint64")),
)

# The tags of onnx.proto, with a line for each kind of message.
_GRAPH, _METADATA = 7, 14
_INPUT, _OUTPUT = 11, 12
_NAME, _TYPE = 1, 2
_TENSOR_TYPE = 1
_ELEMENT_TYPE, _SHAPE = 1, 2
_DIMENSION = 1
_LENGTH, _SYMBOL = 1, 2


class Tensor(NamedTuple):
    """An input or an output."""

    dtype: np.dtype[Any] | None = None  # None if it is nothing that an ndarray can hold
    shape: tuple[int | str | None, ...] | None = None  # None if not even its rank is known


class Description(NamedTuple):
    tensors: dict[str, Tensor]
    metadata: dict[str, str]
    external: list[ExternalTensor]


def name_of(dtype: np.dtype[Any]) -> str:
    """As the runtime has it."""
    return "string" if dtype.kind in "OUT" else dtype.name


def describe(read: Read, size: int) -> Description:
    """It is empty if the file is damaged: the runtime judges."""
    try:
        if ort_format.is_ort(read):
            return Description({}, ort_format.metadata(read, size), [])
        model = whole_file(read, size)
        values = (field for tag, field in model.get(_GRAPH).fields() if tag in (_INPUT, _OUTPUT))
        tensors = {value.get(_NAME).text(): _tensor(value) for value in values}
        return Description(tensors, model.entries(_METADATA), [*external_tensors(model)])
    except ValueError:
        return Description({}, {}, [])


def _tensor(value: Field) -> Tensor:
    tensor_type = value.get(_TYPE).get(_TENSOR_TYPE)
    dtype = dict(enumerate(DTYPES, 1)).get(tensor_type.get(_ELEMENT_TYPE).number)
    shapes = (tuple(map(_length, shape.all(_DIMENSION))) for shape in tensor_type.all(_SHAPE))
    return Tensor(dtype, next(shapes, None))


def _length(dimension: Field) -> int | str | None:
    # Some exporters write -1, which reads as a huge number, for a length that is free.
    fixed = (value.number for value in dimension.all(_LENGTH) if value.number < 1 << 63)
    return next(fixed, dimension.get(_SYMBOL).text() or None)


def as_tensor(dtype: str | None, shape: Sequence[Any] | None) -> Tensor:
    """From a runtime's words, in which a scalar and an unknown rank are alike."""
    known = next((kind for kind in DTYPES if name_of(kind) == dtype), None)
    # A length with no name may come as -1, as its bits, or as None.
    lengths = (
        n if isinstance(n, str) or 0 <= (-1 if n is None else n) < 1 << 31 else None
        for n in shape or ()
    )
    return Tensor(known, tuple(lengths) or None)
