"""Graphs with the inputs and outputs of real models, whose answers follow from arithmetic."""

import numpy as np
from onnx import helper, numpy_helper

from tests.oracle.onnx_parts import graph, tensor

node = helper.make_node
IMAGE = ["batch", 3, "height", "width"]
PLANE = ["batch", 1, "height", "width"]


def constant(name, values, dtype="f4"):
    return node("Constant", [], [name], value=numpy_helper.from_array(np.array(values, dtype)))


def mixed(source, name, weights, biases):
    """Each channel of the result is a weighted sum of the source's three, and a bias."""
    return [
        constant(f"{name} weights", np.reshape(weights, (-1, 3, 1, 1))),
        constant(f"{name} biases", biases),
        node("Conv", [source, f"{name} weights", f"{name} biases"], [name]),
    ]


def clipped(source, name):
    return node("HardSigmoid", [source], [name], alpha=1.0, beta=0.0)


def detr():
    """Three classes and "no object". Each logit is a constant plus that channel's mean."""
    logits = [[0, 0, 6, 0], [0, 0, 0, 9], [9, 0, 0, 0], [0, 1, 0, 0]]
    boxes = [[0.8, 0.7, 0.6, 0.4], [0.5, 0.5, 0.9, 0.9], [0.3, 0.4, 0.3, 0.4], [0.2, 0.8, 0.1, 0.1]]
    nodes = [
        node("ReduceMean", ["pixel_values"], ["colour"], axes=[2, 3], keepdims=0),
        constant("to classes", np.eye(3, 4)),
        node("MatMul", ["colour", "to classes"], ["votes"]),
        constant("leanings", [logits]),
        node("Add", ["leanings", "votes"], ["logits"]),
        constant("pred_boxes", [boxes]),
    ]
    outputs = [tensor(name, "f4", [1, 4, 4]) for name in ("logits", "pred_boxes")]
    return graph("DETR", nodes, [tensor("pixel_values", "f4", IMAGE)], outputs)


def text_detector():
    """As PP-OCR's, in -1..1. White is 0, and whatever is as dark as mid grey is 1."""
    nodes = [*mixed("x", "darkness", [-1 / 3] * 3, [1]), clipped("darkness", "chances")]
    return graph(
        "text detector", nodes, [tensor("x", "f4", IMAGE)], [tensor("chances", "f4", PLANE)]
    )


def text_recogniser():
    """As PP-OCR's, in BGR and -1..1, with a step for each 8 columns of the middle rows.

    Red, green and blue are the three characters, black is a space, and white and grey are blank.
    """
    weights = [[0, 0, 0], [-1, -1, 2], [-1, 2, -1], [2, -1, -1], [-2, -2, -2]]
    nodes = [
        constant("middle rows", range(22, 26), "i8"),
        node("Gather", ["x", "middle rows"], ["middle"], axis=2),
        node("AveragePool", ["middle"], ["cells"], kernel_shape=[4, 8], strides=[4, 8]),
        *mixed("cells", "votes", np.multiply(weights, 5), [0, -10, -10, -10, -20]),
        node("ReduceMean", ["votes"], ["columns"], axes=[2], keepdims=0),
        node("Transpose", ["columns"], ["logits"], perm=[0, 2, 1]),
        node("Softmax", ["logits"], ["steps"]),
    ]
    inputs = [tensor("x", "f4", ["batch", 3, 48, "width"])]
    return graph("text recogniser", nodes, inputs, [tensor("steps", "f4", ["batch", "steps", 5])])


def face_detector():
    """As CenterFace, in 0..255, with a cell for each 4 by 4 pixels and y before x.

    Pure magenta is a face. Its size is 120 high and 96 wide, and its landmarks lean.
    """
    marks = [[0.3, 0.35], [0.45, 0.8], [0.55, 0.5], [0.7, 0.25], [0.8, 0.6]]
    everywhere = {"538": np.log([30, 24]), "539": [0.25, -0.5], "540": np.ravel(marks)}
    nodes = [
        node("AveragePool", ["input.1"], ["cells"], kernel_shape=[4, 4], strides=[4, 4]),
        *mixed("cells", "magenta", np.divide([1, -2, 1], 510), [0]),
        clipped("magenta", "537"),
    ]
    for name, values in everywhere.items():
        nodes += mixed("cells", name, np.zeros((len(values), 3)), values)
    depths = {"537": 1} | {name: len(values) for name, values in everywhere.items()}
    outputs = [tensor(name, "f4", ["batch", n, "rows", "columns"]) for name, n in depths.items()]
    return graph("face detector", nodes, [tensor("input.1", "f4", IMAGE)], outputs)


def matting():
    """In -1..1. The matte is 0.5 + 1.5 * red, clipped to 0..1."""
    nodes = [*mixed("input", "redness", [1.5, 0, 0], [0.5]), clipped("redness", "output")]
    return graph("matting", nodes, [tensor("input", "f4", IMAGE)], [tensor("output", "f4", PLANE)])


def magenta_finder():
    """As ultralytics' YOLO, with one anchor: the box round all that is magenta, which scores 1."""
    side, nodes = 320, []
    for axis, name in ((2, "x"), (3, "y")):
        nodes.append(node("ReduceMax", ["found"], [name], axes=[1, axis], keepdims=0))
        # How far it reaches from the start of that axis, and from its end.
        for way, step in ((f"{name} on", 1), (f"{name} back", -1)):
            nodes += [
                constant(f"{way} ruler", np.arange(1, side + 1)[::step]),
                node("Mul", [name, f"{way} ruler"], [f"{way} marks"]),
                node("ReduceMax", [f"{way} marks"], [way], axes=[1]),
            ]
    to_row = [[0.5, 0, 1, 0, 0], [-0.5, 0, 1, 0, 0], [0, 0.5, 0, 1, 0], [0, -0.5, 0, 1, 0]]
    nodes = [
        *mixed("images", "magenta", [1, -2, 1], [-1]),
        clipped("magenta", "chances"),
        node("Ceil", ["chances"], ["found"]),
        *nodes,
        node("ReduceMax", ["x"], ["score"], axes=[1]),
        node("Concat", ["x on", "x back", "y on", "y back", "score"], ["reaches"], axis=1),
        constant("to row", [*to_row, [0, 0, 0, 0, 1]]),
        constant("origin", [side / 2, side / 2, -side, -side, 0]),
        node("Gemm", ["reaches", "to row", "origin"], ["row"]),
        constant("last axis", [2], "i8"),
        node("Unsqueeze", ["row", "last axis"], ["output0"]),
    ]
    inputs = [tensor("images", "f4", [1, 3, side, side])]
    metadata = {"task": "detect", "names": "{0: 'face'}", "stride": "32"}
    return graph("magenta finder", nodes, inputs, [tensor("output0", "f4", [1, 5, 1])], metadata)


def embedder():
    """The embedding is the mean of each channel."""
    nodes = [node("ReduceMean", ["pixel_values"], ["pooler_output"], axes=[2, 3], keepdims=0)]
    outputs = [tensor("pooler_output", "f4", ["batch", 3])]
    return graph("embedder", nodes, [tensor("pixel_values", "f4", IMAGE)], outputs)


def stand_ins():
    graphs = detr, text_detector, text_recogniser, face_detector, matting, magenta_finder, embedder
    return [make() for make in graphs]
