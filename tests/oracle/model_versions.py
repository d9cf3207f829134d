"""Models that double x: the newest that a site's runtime loads, and those just too new for it."""

import tempfile

import numpy as np
import onnxruntime
from onnx import helper

from tests.oracle.onnx_parts import tensor
from tests.oracle.sessions import as_bytes, opsets

ADD = helper.make_node("Add", ["x", "x"], ["y"])
METADATA = {"names": "{0: 'é字'}" * 40, "empty": "", "stride": "32"}


def doubling(node=ADD, **fields):
    values = [tensor("x", "f4", [1])], [tensor("y", "f4", [1])]
    return as_bytes([node], *values, metadata=METADATA, **fields)


def in_ort_format(model):
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = f"{folder}/model.ort"
        onnxruntime.InferenceSession(model.tobytes(), options)
        return np.fromfile(options.optimized_model_filepath, np.uint8)


def cases():
    yield "newest.onnx", doubling(ir_version=13, opset_imports=opsets(26, **{"ai.onnx.ml": 5}))
    yield "ir.onnx", doubling(ir_version=14)
    yield "opset.onnx", doubling(opset_imports=opsets(27))
    yield "ml.onnx", doubling(opset_imports=opsets(**{"ai.onnx.ml": 6}))
    double = helper.make_function("local", "Double", ["x"], ["y"], [ADD], opsets(27))
    call = helper.make_node("Double", ["x"], ["y"], domain="local")
    yield "function.onnx", doubling(call, functions=[double], opset_imports=opsets(local=1))
    # The runtime does not look at the IR version of this format.
    yield "newest.ort", in_ort_format(doubling(ir_version=14, opset_imports=opsets(27)))
    yield "opset.ort", in_ort_format(doubling(opset_imports=opsets(28)))
    yield "old.ort", in_ort_format(doubling())
