"""Saving a graph in files that any static host takes."""

import math
from pathlib import Path

import numpy as np
import onnx
from onnx import external_data_helper, helper, numpy_helper

from pixlift.cli import CommandError

# Under 25 MiB, and under 25 MB too.
MOST_BYTES = 24_000_000
# A smaller tensor may be a shape, which the runtime reads only from the graph's own file.
_LEAST_BYTES = 1024
_ALIGNMENT = 64


def save(model: onnx.ModelProto, path: Path) -> None:
    """Write one file if that is small enough. This takes the weights out of `model`."""
    path.parent.mkdir(exist_ok=True)
    tensors = model.graph.initializer
    # protobuf cannot measure a message of over 2 GB, so the weights are asked first.
    if (
        sum(len(tensor.raw_data) for tensor in tensors) > MOST_BYTES
        or model.ByteSize() > MOST_BYTES
    ):
        for tensor in [tensor for tensor in tensors if len(tensor.raw_data) > MOST_BYTES]:
            _divide(model.graph, tensor)
        _move_weights_out(model.graph, path)
    if model.ByteSize() > MOST_BYTES:
        raise CommandError("this model's graph alone, without its weights, is over 25 MiB")
    path.write_bytes(model.SerializeToString())


def _divide(graph: onnx.GraphProto, tensor: onnx.TensorProto) -> None:
    """A tensor lies in one file. So cut it up; the runtime joins the parts once, as it loads."""
    name, array = tensor.name, numpy_helper.to_array(tensor)
    count = math.ceil(array.size / (MOST_BYTES // array.itemsize))
    parts = {f"{name}.part{i}": part for i, part in enumerate(np.array_split(array.ravel(), count))}
    shape = {f"{name}.shape": np.array(array.shape, np.int64)}
    graph.initializer.remove(tensor)
    graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in (parts | shape).items())
    graph.node.insert(0, helper.make_node("Reshape", [f"{name}.flat", *shape], [name]))
    graph.node.insert(0, helper.make_node("Concat", list(parts), [f"{name}.flat"], axis=0))


def _move_weights_out(graph: onnx.GraphProto, path: Path) -> None:
    """Into model.onnx_data, model.onnx_data_1 and so on, as they are named on the hub."""
    number, size = 0, 0
    for tensor in graph.initializer:
        if len(content := tensor.raw_data) < _LEAST_BYTES:
            continue
        padding = -size % _ALIGNMENT
        if size + padding + len(content) > MOST_BYTES:
            number, size, padding = number + 1, 0, 0
        name = f"{path.name}_data" + (f"_{number}" if number else "")
        with path.with_name(name).open("ab") as file:
            file.write(bytes(padding) + content)
        external_data_helper.set_external_data(tensor, name, size + padding, len(content))
        tensor.ClearField("raw_data")
        size += padding + len(content)
