"""Models that try a Session: in several files, with strings, oddly declared, and slow."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from tests.harness.samples import noise
from tests.oracle.onnx_parts import tensor


def opsets(standard=17, **others):
    return [helper.make_opsetid(*pair) for pair in {"": standard, **others}.items()]


def as_bytes(nodes, inputs, outputs, weights=(), metadata=None, sparse=(), **fields):
    """Unchecked, as the checker would want the external files, and every rank."""
    graph = helper.make_graph(nodes, "model", inputs, outputs, weights, sparse_initializer=sparse)
    model = helper.make_model(graph, **{"opset_imports": opsets(), "ir_version": 8} | fields)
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


def kept_in(location, name, offset=0, length=256, shape=64, dtype="f4"):
    weights = numpy_helper.from_array(np.zeros(shape, dtype), name)
    onnx.external_data_helper.set_external_data(weights, location, offset, length)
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


def weights_everywhere():
    """An output for each place that can hold a tensor. It is x times 64 floats of `all.bin`.

    The file has the floats 0 to 1023, and then as int64 the numbers 0 to 64. The first output's
    floats start at 0, the second's at 64, and so on.
    """
    node, nodes, names = helper.make_node, [], []

    def floats(name, length=256, shape=64):
        return kept_in("all.bin", name, 256 * len(names), length, shape)

    def integers(name, first, count):
        return kept_in("all.bin", name, 4096 + 8 * first, 8 * count, count, "i8")

    def sparse(name):
        return helper.make_sparse_tensor(floats(name), integers(f"{name} indices", 0, 64), [64])

    def output(name, *steps):
        """The steps make the weights of that name."""
        nodes.extend([*steps, node("Mul", ["x", f"{name} w"], [name])])
        names.append(name)

    def subgraph(steps, weights=()):
        result = steps[-1].output[0]
        return helper.make_graph(steps, "branch", [], [tensor(result, "f4", [64])], weights)

    def branch(result, *steps, weights=()):
        other = subgraph([node("Identity", ["x"], [f"{result} unused"])])
        return node(
            "If", ["yes"], [result], then_branch=subgraph(steps, weights), else_branch=other
        )

    def function(name, constant, **attributes):
        return helper.make_function("local", name, [], ["w"], [constant], opsets(), **attributes)

    nodes += [
        node("ReduceSum", ["x"], ["sum"]),
        node("Cast", ["sum"], ["yes"], to=TensorProto.BOOL),
    ]
    weights = [kept_in("./all.bin", "initializer w")]
    output("initializer")

    inner = branch("inner", node("Identity", ["deep"], ["copy"]), weights=[floats("deep")])
    output("nested branch", branch("nested branch w", inner))
    constant = node("Constant", [], ["constant"], value=floats("", length=None, shape=(1, 64)))
    flat = node("Reshape", ["constant", "shape"], ["flat"])
    weights.append(integers("shape", 64, 1))
    output("constant of no stated length", branch("constant of no stated length w", constant, flat))
    emptied = floats("emptied")
    emptied.raw_data = b""
    copy = node("Identity", ["emptied"], ["emptied copy"])
    output("empty raw_data", branch("empty raw_data w", copy, weights=[emptied]))

    functions = [function("Fixed", node("Constant", [], ["w"], value=floats("w")))]
    output("function", node("Fixed", [], ["function w"], domain="local"))
    given = node("Constant", [], ["w"])
    given.attribute.add(name="value", ref_attr_name="k", type=onnx.AttributeProto.TENSOR)
    default = helper.make_attribute("k", floats("k"))
    functions.append(function("Given", given, attribute_protos=[default]))
    output("default", node("Given", [], ["default w"], domain="local"))
    output("attribute", node("Given", [], ["attribute w"], domain="local", k=floats("k")))

    sparse_weights = [sparse("sparse w")]
    output("sparse")
    output("sparse constant", node("Constant", [], ["sparse constant w"], sparse_value=sparse("s")))

    return as_bytes(
        nodes,
        [tensor("x", "f4", [64])],
        [tensor(name, "f4", [64]) for name in names],
        weights,
        sparse=sparse_weights,
        functions=functions,
        opset_imports=opsets(local=1),
        ir_version=9,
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
    yield "everywhere.onnx", weights_everywhere()
    yield "odd.onnx", odd()
    yield "slow.onnx", slow()
