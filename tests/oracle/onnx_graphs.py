"""Small ONNX graphs, simple enough that the tests know their results by arithmetic."""

import numpy as np
import onnx
from onnx import helper

from tests.oracle.onnx_parts import graph, tensor
from tests.oracle.stand_ins import stand_ins

DTYPES = [
    "bool",
    "uint8",
    "int8",
    "uint16",
    "int16",
    "uint32",
    "int32",
    "uint64",
    "int64",
    "float16",
    "float32",
    "float64",
]


def cases():
    yield graph(
        "pool",
        [
            helper.make_node("ReduceMax", ["pixel_values"], ["peaks"], axes=[2, 3], keepdims=0),
            helper.make_node("Mul", ["peaks", "gain"], ["scaled"]),
        ],
        [
            tensor("pixel_values", "f4", ["batch", 3, "height", "width"]),
            tensor("gain", "f4", ["batch", 3]),
        ],
        [tensor("peaks", "f4", ["batch", 3]), tensor("scaled", "f4", ["batch", 3])],
    )
    yield graph(
        "identities",
        [helper.make_node("Identity", [dtype], [f"{dtype} out"]) for dtype in DTYPES],
        [tensor(dtype, dtype, ["n", 2]) for dtype in DTYPES],
        [tensor(f"{dtype} out", dtype, ["n", 2]) for dtype in DTYPES],
    )
    yield graph(
        "mean colour",
        [helper.make_node("ReduceMean", ["pixel_values"], ["logits"], axes=[2, 3], keepdims=0)],
        [tensor("pixel_values", "f4", ["batch", 3, 224, 224])],
        [tensor("logits", "f4", ["batch", 3])],
    )
    # As a YOLO model lays it out: centre x, centre y, width, height, and a score for each class.
    found = np.float32(
        [[320, 300, 280, 260, 0.9, 0], [325, 305, 280, 260, 0.8, 0], [90, 200, 40, 40, 0, 0.1]]
    )
    yield graph(
        "detector",
        [
            helper.make_node(
                "Constant", [], ["output0"], value=onnx.numpy_helper.from_array(found.T[None])
            )
        ],
        [tensor("images", "f4", [1, 3, 640, 640])],
        [tensor("output0", "f4", [1, 6, 3])],
        {"task": "detect", "names": "{0: 'cup', 1: 'spoon'}", "stride": "32"},
    )
    yield from stand_ins()
