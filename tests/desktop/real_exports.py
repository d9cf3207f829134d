"""Exports of small seeded models. test_export.py runs these where PyTorch is installed."""

import copy
import json
import os
import signal
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import transformers

from pixlift.cli.__main__ import main
from pixlift.cli.export import graph, precisions, tasks, weights
from pixlift.formats.onnx import versions

SMALL = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 28}
PHOTO = Path(__file__).parents[2] / "web/sample.jpg"


def saved(folder, kind, config, processor):
    """Fresh weights give one answer for every picture, so these are spread."""
    torch.manual_seed(0)
    model = kind(config).eval().requires_grad_(False)
    for name, weight in model.named_parameters():
        if weight.ndim > 1 or name == "classifier.bias":
            weight.normal_(0, 1.3 / weight[0].numel() ** 0.5)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def vit(monkeypatch, traced={}):  # noqa: B006
    """A classifier in the folder vit. It is traced once for all tests, as that is slow."""
    config = transformers.ViTConfig(**SMALL, patch_size=7, intermediate_size=256, num_labels=9)
    processor = transformers.ViTImageProcessor(size={"height": 28, "width": 28})
    model = saved("vit", transformers.ViTForImageClassification, config, processor)
    if not traced:
        traced["graph"] = graph.trace(model, processor, ("logits",))
    model.traced = copy.deepcopy(traced["graph"])
    monkeypatch.setattr(graph, "trace", lambda *_: model.traced)
    return model


def export(capfd, name, *flags):
    """The status, and what was printed."""
    capfd.readouterr()
    status, printed = main(["export", name, "--out", "out", *flags]), capfd.readouterr()
    assert all(line.startswith("pixlift: ") for line in printed.err.splitlines()), printed.err
    return status, printed.out + printed.err


def refusal(capfd, name, *flags):
    status, printed = export(capfd, name, *flags)
    assert (status, Path("out").exists()) == (1, False)
    return printed


def run(file, batch):
    return onnxruntime.InferenceSession(f"out/onnx/{file}").run(None, {"pixel_values": batch})[0]


def edit_config(**changes):
    path = Path("vit/config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_sizes_stay_free_where_the_processor_varies_them(capfd):
    backbone = transformers.Dinov2Config(**SMALL, out_indices=[0, 1], reshape_hidden_states=False)
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=64,
        reassemble_factors=[2, 1],
        neck_hidden_sizes=[8, 8],
        fusion_hidden_size=8,
        head_hidden_size=8,
        depth_estimation_type="metric",
    )
    processor = transformers.DPTImageProcessor(
        size={"height": 56, "width": 56}, keep_aspect_ratio=True, ensure_multiple_of=14
    )
    model = saved("depth", transformers.DepthAnythingForDepthEstimation, config, processor)
    status, printed = export(capfd, "depth", "--precision", "fp32", "fp16")
    assert status == 0, printed
    batch = torch.randn(1, 3, 154, 42)
    expected = model(batch).predicted_depth.numpy()
    assert np.ptp(expected) > 0.01
    np.testing.assert_allclose(run("model.onnx", batch.numpy()), expected, atol=1e-4)
    half = onnx.shape_inference.infer_shapes(onnx.load("out/onnx/model_fp16.onnx")).graph
    types = {value.name: value.type.tensor_type.elem_type for value in half.value_info}
    resizes = [node for node in half.node if node.op_type == "Resize"]
    assert {('"cubic"' in str(node), types[node.output[0]]) for node in resizes} == {
        (True, onnx.TensorProto.FLOAT),  # as WebGPU has no shader for it in fp16
        (False, onnx.TensorProto.FLOAT16),
    }
    assert b"site-packages" not in Path("out/onnx/model.onnx").read_bytes()


def test_every_precision_in_files_smaller_than_a_tensor(vit, capfd, monkeypatch):
    monkeypatch.setattr(weights, "MOST_BYTES", 50_000)  # the largest tensor has 65,536
    status, printed = export(capfd, "vit", "--check", str(PHOTO))
    assert status == 0, printed
    assert "on 5 photos" in printed
    noted = json.loads(Path("out/config.json").read_text())["pixlift"]
    assert noted == {"task": "image-classification", "precisions": ["fp32", "fp16", "int8"]}
    assert max(path.stat().st_size for path in Path("out/onnx").iterdir()) <= 50_000
    batch = torch.randn(1, 3, 28, 28)
    files = "model.onnx", "model_fp16.onnx", "model_int8.onnx"
    full, half, quarter = (abs(run(f, batch.numpy()) - vit(batch).logits.numpy()) for f in files)
    assert full.max() < 1e-5 < half.max() < 1e-2 < quarter.max() < 0.2


def test_a_reduced_precision_that_fails_is_left_out_unless_it_was_named(vit, capfd, monkeypatch):
    monkeypatch.setitem(tasks.TASKS["image-classification"].bars, "scores", tasks.Bar(1e-4, 1e-6))
    monkeypatch.setattr(precisions, "_MOST_IN_FP16", 1)
    assert "error in scores" in refusal(capfd, "vit", "--precision", "int8")
    status, printed = export(capfd, "vit")
    assert status == 0
    assert "fp16: left out: a layer gives" in printed
    assert "int8: left out: it differs from PyTorch" in printed
    assert os.listdir("out/onnx") == ["model.onnx"]


def test_wrong_outputs_fail_even_where_the_answer_is_right(vit, capfd):
    (bias,) = (one for one in vit.traced.graph.initializer if one.name.endswith("classifier.bias"))
    bias.raw_data = (onnx.numpy_helper.to_array(bias) + 1).tobytes()  # which a softmax hides
    assert "error in outputs" in refusal(capfd, "vit")


def test_a_file_that_only_the_desktop_can_load_fails(vit, capfd, monkeypatch):
    vit.traced.ir_version = versions._NEWEST_IR_VERSION + 1
    monkeypatch.setattr(versions, "_NEWEST_IR_VERSION", 99)  # so that the runtime itself must tell
    assert "onnxruntime-web" in refusal(capfd, "vit", "--precision", "fp32")


def test_being_stopped_leaves_nothing(vit, capfd, monkeypatch):
    monkeypatch.setattr(graph, "trace", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert (export(capfd, "vit")[0], os.listdir()) == (130, ["vit"])


def test_missing_weights_and_unknown_families_are_refused_by_name(vit, capfd):
    vit.vit.save_pretrained("vit")
    assert "classifier.bias" in refusal(capfd, "vit", "--task", "image-classification")
    assert "'vit', which has no model for" in refusal(capfd, "vit", "--task", "object-detection")
    transformers.ZoeDepthConfig(architectures=["ZoeDepthForDepthEstimation"]).save_pretrained("vit")
    printed = refusal(capfd, "vit")
    assert "'zoedepth'" in printed
    assert "Loading the weights" not in printed


def test_no_code_of_a_checkpoint_runs(vit, capfd):
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    Path("vit/model.safetensors").unlink()
    torch.save(vit.state_dict() | {"more": Payload()}, "vit/pytorch_model.bin")
    assert "pickle" in refusal(capfd, "vit")
    Path("vit/own.py").write_text("import os; os.mkdir('ran')")
    edit_config(model_type="own", auto_map={"AutoConfig": "own.Config"})
    assert "runs no code" in refusal(capfd, "vit")
    assert not Path("ran").exists()


def test_detections_are_compared_from_both_sides():
    def ranked(*rows):
        scores, classes, lefts = map(np.array, zip(*rows, strict=True))
        return tasks._Ranked(scores, classes, np.add.outer(lefts, [0, 0, 9, 9]))

    def errors(*rows):
        expected, context = ranked((0.9, 1, 10), (0.6, 1, 50)), tasks.Context(None, None, (50, 100))
        return tasks.TASKS["object-detection"].errors(ranked(*rows), expected, context)

    assert errors((0.9, 1, 12), (0.5, 1, 50), (0.1, 2, 0)) == pytest.approx((0.1, 0.02))
    assert errors((0.9, 1, 10)) == pytest.approx((0.3, 0.4))
    assert errors((0.9, 1, 10), (0.6, 1, 50), (0.4, 2, 50)) == (1, 1)
