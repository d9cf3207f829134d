"""Models that try a Session: in several files, with strings, oddly declared, and slow."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from tests.harness.samples import noise
from tests.oracle.onnx_parts import tensor


def as_bytes(nodes, inputs, outputs, weights=(), metadata=None):
    """Unchecked, as the checker would want the external files, and every rank."""
    graph = helper.make_graph(nodes, "model", inputs, outputs, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, metadata or {})
    return np.frombuffer(model.SerializeToString(), np.uint8)


def exported():
    """As `torch.onnx.export` writes it by default, with PyTorch's own result."""
    torch.manual_seed(0)
    net = torch.nn.Sequential(
        torch.nn.Conv2d(3, 16, 3), torch.nn.ReLU(), torch.nn.Conv2d(16, 4, 3)
    ).eval()
    example = torch.from_numpy(noise((1, 3, 6, 7), "float32") / 255)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "net.onnx")
        torch.onnx.export(net, (example,), path, input_names=["x"], output_names=["y"])
        model = onnx.load(path, load_external_data=False)
        for node in model.graph.node:
            del node.metadata_props[:]  # stack traces, with this machine's paths
        yield "net.onnx", np.frombuffer(model.SerializeToString(), np.uint8)
        yield "net.onnx.data", np.fromfile(f"{path}.data", np.uint8)
    yield "net result", net(example).detach().numpy()


def kept_in(location, name):
    weights = numpy_helper.from_array(np.zeros(64, np.float32), name)
    onnx.external_data_helper.set_external_data(weights, location, 0, 256)
    weights.ClearField("raw_data")
    return weights


def with_weights_in(first, second):
    """x times the floats of one file, plus those of another, which a Constant holds."""
    nodes = [
        helper.make_node("Constant", [], ["b"], value=kept_in(second, "b")),
        helper.make_node("Mul", ["x", "a"], ["product"]),
        helper.make_node("Add", ["product", "b"], ["y"]),
    ]
    return as_bytes(
        nodes, [tensor("x", "f4", [64])], [tensor("y", "f4", [64])], [kept_in(first, "a")]
    )


def odd():
    names = {
        "unnamed": [None, 2],
        "minus": [-1, 2],
        "named": ["n", 2],
        "scalar": [],
        "any rank": None,
    }
    inputs = [tensor(name, "f4", shape) for name, shape in names.items()]
    outputs = [tensor(f"{name} out", "f4", shape) for name, shape in names.items()]
    nodes = [helper.make_node("Identity", [name], [f"{name} out"]) for name in (*names, "text")]
    inputs.append(helper.make_tensor_value_info("text", TensorProto.STRING, [None, 2]))
    outputs.append(helper.make_tensor_value_info("text out", TensorProto.STRING, [None, 2]))
    nodes.append(helper.make_node("SequenceConstruct", ["named"], ["sequence"]))
    outputs.append(helper.make_tensor_sequence_value_info("sequence", TensorProto.FLOAT, None))
    return as_bytes(nodes, inputs, outputs, metadata={"character": "a\né\n字" * 40, "stride": "32"})


def slow():
    """The mean of each channel, after six convolutions that each average all of theirs."""
    nodes, last = [], "x"
    for number, (old, new) in enumerate([(3, 32), *[(32, 32)] * 4, (32, 3)]):
        shape = helper.make_tensor("", TensorProto.INT64, [4], [new, old, 3, 3])
        share = numpy_helper.from_array(np.float32([1 / 9 / old]))
        nodes += [
            helper.make_node("Constant", [], [f"shape {number}"], value=shape),
            helper.make_node("ConstantOfShape", [f"shape {number}"], [f"w {number}"], value=share),
            helper.make_node("Conv", [last, f"w {number}"], [last := f"layer {number}"]),
        ]
    nodes.append(helper.make_node("ReduceMean", [last], ["y"], axes=[2, 3], keepdims=0))
    return as_bytes(nodes, [tensor("x", "f4", [1, 3, "h", "w"])], [tensor("y", "f4", [1, 3])])


def cases():
    yield from exported()
    yield "two files.onnx", with_weights_in("weights/a #1.bin", "b.bin")
    yield "escaping.onnx", with_weights_in("../a.bin", "b.bin")
    yield "odd.onnx", odd()
    yield "slow.onnx", slow()
