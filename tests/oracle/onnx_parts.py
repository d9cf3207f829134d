"""What every generated ONNX graph is made with."""

import numpy as np
import onnx
from onnx import helper


def tensor(name, dtype, shape):
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


def graph(name, nodes, inputs, outputs, metadata=None):
    model = helper.make_model(
        helper.make_graph(nodes, name, inputs, outputs),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )
    if metadata:
        helper.set_model_props(model, metadata)
    onnx.checker.check_model(model)
    return name, np.frombuffer(model.SerializeToString(), np.uint8)
