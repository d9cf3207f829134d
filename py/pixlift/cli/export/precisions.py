"""Making a graph in each precision, by onnxruntime's own tools, and telling which are of use."""

import copy
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.float16 import convert_float_to_float16
from torch.utils.flop_counter import FlopCounterMode

from pixlift.cli import CommandError
from pixlift.cli.export.output import silence
from pixlift.core import Array

# Of the arithmetic. int8 makes that part about twice as fast, and would slow convolutions.
_LEAST_LINEAR_SHARE = 0.5
# Half of what fp16 holds, as another photo may give more.
_MOST_IN_FP16 = float(np.finfo(np.float16).max) / 2


class Profile(NamedTuple):
    linear_share: float  # of the arithmetic, that which multiplies by a matrix of weights
    peak: float  # the greatest value that a layer gave


def profile(model: Any, inputs: Mapping[str, Array]) -> Profile:
    peaks = [0.0]

    def note(_layer: Any, _inputs: Any, output: Any) -> None:
        if torch.is_tensor(output) and output.is_floating_point() and output.numel():
            peaks.append(float(output.abs().max()))

    hooks = [layer.register_forward_hook(note) for layer in model.modules()]
    with FlopCounterMode(display=False) as counter:
        model(**{name: torch.tensor(array) for name, array in inputs.items()})
    for hook in hooks:
        hook.remove()
    counts = counter.get_flop_counts()["Global"]
    linear = counts.get(torch.ops.aten.mm, 0) + counts.get(torch.ops.aten.addmm, 0)
    return Profile(linear / max(counter.get_total_flops(), 1), max(peaks))


def why_no_faster(precision: str, found: Profile) -> str | None:
    if precision == "int8" and found.linear_share < _LEAST_LINEAR_SHARE:
        return (
            f"it would hardly be faster, as linear layers do {found.linear_share:.0%} of this "
            "model's arithmetic"
        )
    return None


def convert(graph: onnx.ModelProto, precision: str, found: Profile) -> onnx.ModelProto:
    """A copy, whose inputs and outputs stay float32."""
    graph = copy.deepcopy(graph)
    if precision == "fp16":
        # A CPU works in fp32 between the casts, so no check of ours would meet the overflow.
        if found.peak > _MOST_IN_FP16:
            raise CommandError(f"a layer gives {found.peak:.3g}, which could overflow on a GPU")
        # onnxruntime's shader for a bicubic resize does not compile in fp16.
        cubic = onnx.helper.make_attribute("mode", "cubic")
        kept = [node.name for node in graph.graph.node if cubic in node.attribute]
        return convert_float_to_float16(graph, keep_io_types=True, node_block_list=kept)
    if precision == "int8":
        with tempfile.TemporaryDirectory() as scratch, silence():
            path = Path(scratch, "model.onnx")
            # Signed weights are no faster in wasm, and their sums saturate on some x86 processors.
            quantize_dynamic(
                graph, path, ["MatMul"], per_channel=True, weight_type=QuantType.QUInt8
            )
            return onnx.load(path)
    return graph
