"""From a PyTorch model to an ONNX graph, by transformers' exporter."""

import contextlib
from typing import Any
from unittest import mock

import onnx
import onnx_ir
import torch
from onnx_ir.passes import common
from PIL import Image
from transformers.exporters import OnnxConfig, OnnxExporter

from pixlift.cli.export.output import silence

# The one that PyTorch's exporter writes without converting, and WebGPU has the most kernels for.
_OPSET = 18
# Of pictures, as width and height. The first is traced. It is not square, as models take short
# cuts for squares, and a trace would keep them.
_SHAPES = ((640, 427), (427, 640), (500, 500), (1280, 400), (400, 1280))
_SIDES = {-2: "height", -1: "width"}


class _Outputs(torch.nn.Module):  # type: ignore[misc]
    """A model, less the outputs that no task reads."""

    def __init__(self, model: Any, names: tuple[str, ...]) -> None:
        super().__init__()
        self.model, self.names, self.config = model, names, model.config

    def forward(self, **inputs: Any) -> dict[str, Any]:
        outputs = self.model(**inputs, return_dict=True)
        return {name: outputs[name] for name in self.names}


def _steps_of_one(start: Any, _end: Any, steps: Any, **options: Any) -> Any:
    return start + torch.arange(steps, **options)


def _as_tensor(values: Any, original: Any = torch.as_tensor, **options: Any) -> Any:
    return (torch.tensor if isinstance(values, list) else original)(values, **options)


# These families call functions that would fix a free size at the traced one. Each stand-in does
# the same for the arguments that its family passes.
_STAND_INS = {
    "depth_anything": {
        "transformers.models.depth_anything.modeling_depth_anything.int": torch.sym_int
    },
    "deformable_detr": {"torch.linspace": _steps_of_one, "torch.as_tensor": _as_tensor},
}


def trace(model: Any, processor: Any, outputs: tuple[str, ...]) -> onnx.ModelProto:
    """A graph for one picture. A side is free only if the processor gives it several lengths."""
    samples = [processor(Image.new("RGB", shape), return_tensors="pt") for shape in _SHAPES]
    free = [a for a in _SIDES if len({one["pixel_values"].shape[a] for one in samples}) > 1]
    # A mask of ones changes nothing, and is what a model assumes.
    is_padded = any("pixel_mask" in one and not one["pixel_mask"].all() for one in samples)
    inputs = {name: samples[0][name] for name in ("pixel_values", "pixel_mask")[: 1 + is_padded]}
    axes = {
        name: {tensor.ndim + axis: torch.export.Dim.AUTO for axis in free}
        for name, tensor in inputs.items()
    }
    config = OnnxConfig(dynamic_shapes=axes if free else None, opset_version=_OPSET)
    with silence(), contextlib.ExitStack() as patches:
        for name, stand_in in _STAND_INS.get(model.config.model_type, {}).items():
            patches.enter_context(mock.patch(name, stand_in, create=True))
        graph = OnnxExporter().export(_Outputs(model, outputs).eval(), inputs, config).program
    for value in graph.graph.inputs:
        for axis in free:
            if not isinstance(value.shape[axis], int):
                value.shape[axis] = _SIDES[axis]
    common.RemoveUnusedNodesPass()(graph)
    # Each node has a traceback, with the paths of this machine.
    common.ClearMetadataAndDocStringPass()(graph)
    proto = onnx_ir.to_proto(graph)
    # The shapes inside the graph are formulas, which no runtime reads.
    proto.graph.ClearField("value_info")
    return proto
