"""Tiny seeded models as ultralytics exports them, and its own answers from those files.

Nearly all of their weights are zero, so that the files compress to little.
"""

import contextlib
import itertools
import json
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="False")

import numpy as np
import onnx
import onnxruntime
import torch
from PIL import Image
from ultralytics import RTDETR, YOLO
from ultralytics.nn.tasks import DetectionModel

from tests.harness.scenes import crowd, scene

LABELS = ["cat", "baker's dozen", "café", "traffic light", "4", "kite", "bus"]
# In a model of 96 by 128, the edges of these lie on the masks' grid, halfway along it, and off it.
SHAPES = [(180, 320), (240, 110), (45, 71)]
OTHER_OPTIONS = {"threshold": 0.35, "iou_threshold": 0.4, "max_boxes": 7}
THEIR_NAMES = {"threshold": "conf", "iou_threshold": "iou", "max_boxes": "max_det"}
FILE = "model.onnx"
CROWDS = {"detect": 0, "obb": 1}  # how many extras each box has
SPARSE = 3  # how many inputs each output of a layer has


class Variant(NamedTuple):
    head: str
    export: dict  # its arguments
    config: dict = {}  # noqa: RUF012
    depth: int = 5  # each layer halves the picture


HEADS = {
    "Segment": ["nc", 8, 8],
    "Pose": ["nc", "kpt_shape"],
    "OBB": ["nc", 1],
    "RTDETRDecoder": ["nc", 32, 20, 2, 2, 1, 32],
}
DYNAMIC, SUPPRESSED, END_TO_END = {"dynamic": True}, {"nms": True}, {"nms": False}
TWO_HEADS = {"end2end": True}
VARIANTS = {
    "detect": Variant("Detect", {}),
    "detect dynamic": Variant("Detect", DYNAMIC, depth=6),
    "detect suppressed": Variant("Detect", SUPPRESSED),
    "detect dynamic suppressed": Variant("Detect", DYNAMIC | SUPPRESSED | {"batch": 2}),
    "detect end-to-end": Variant("Detect", END_TO_END, TWO_HEADS),
    "detect v10": Variant("v10Detect", END_TO_END),
    "detect batch of two": Variant("Detect", {"batch": 2}, {"nc": 2}),
    "detect grey": Variant("Detect", {"imgsz": 96}, {"nc": 1, "channels": 1}),
    "detect half": Variant("Detect", {"quantize": 16}),
    "detect rtdetr": Variant("RTDETRDecoder", {"imgsz": 96}),
    "segment": Variant("Segment", {}),
    "segment dynamic": Variant("Segment", DYNAMIC),
    "segment suppressed": Variant("Segment", SUPPRESSED),
    "segment end-to-end": Variant("Segment26", END_TO_END, TWO_HEADS),
    "pose": Variant("Pose", {}, {"nc": 1}),
    "pose dynamic without scores": Variant("Pose", DYNAMIC, {"kpt_shape": [3, 2]}),
    "pose suppressed": Variant("Pose", SUPPRESSED),
    "pose end-to-end": Variant("Pose26", END_TO_END, TWO_HEADS),
    "obb": Variant("OBB", {}),
    "obb dynamic": Variant("OBB", DYNAMIC),
    "obb suppressed": Variant("OBB", SUPPRESSED),
    "obb end-to-end": Variant("OBB26", END_TO_END, TWO_HEADS),
    "classify": Variant("Classify", {"imgsz": 64}, {"nc": 7}),
    "classify oblong": Variant("Classify", {}, {"nc": 7}),
    "classify dynamic": Variant("Classify", DYNAMIC, {"nc": 7}),
}


def build(variant):
    # The last layer is wide only because ultralytics takes a file under 0.1 MB for a failure.
    widths = [8] * (variant.depth - 2) + [32, 96]
    inputs = -1 if variant.head == "Classify" else [2, 3, variant.depth - 1]
    config = {
        "nc": 3,
        "reg_max": 1,
        "kpt_shape": [3, 3],
        "backbone": [[-1, 1, "Conv", [width, 3, 2]] for width in widths],
        "head": [[inputs, 1, variant.head, HEADS.get(variant.head.removesuffix("26"), ["nc"])]],
    } | variant.config
    Path("tiny.yaml").write_text(json.dumps(config))
    model = (RTDETR if variant.head == "RTDETRDecoder" else YOLO)("tiny.yaml")
    if "channels" in config:
        arguments, model.model = model.model.args, DetectionModel("tiny.yaml", config["channels"])
        model.model.args, model.model.task = arguments, "detect"
    model.model.names = dict(enumerate(LABELS[: config["nc"]]))
    return model


@torch.no_grad()
def seed_weights(network, size, seed):
    """Give it answers that vary, with large boxes that overlap."""
    random = torch.Generator().manual_seed(seed)
    for name, weights in network.named_parameters():
        if weights.ndim > 1 and ".dfl." not in name:
            # Flat kernels blur, so that neighbouring places pass together, as round a real object.
            rows = torch.zeros(weights.shape[:2])
            places = torch.randint(rows.shape[1], (len(rows), SPARSE), generator=random)
            rows.scatter_(1, places, torch.randint(2, places.shape, generator=random) - 0.5)
            weights[:] = rows.view(*rows.shape, *[1] * (weights.ndim - 2))
        elif name.endswith("bias"):
            weights.zero_()

    channels = next(network.parameters()).shape[1]
    batch = torch.from_numpy(np.stack([scene(*size), scene(*size[::-1]).swapaxes(0, 1)]))
    batch = batch.permute(0, 3, 1, 2)[:, :channels] / 255

    def centre(norm, inputs):
        """Powers of two and eighths keep the fused weights to a few values."""
        norm.eps = 1e-12
        norm.running_mean[:] = (inputs[0].mean((0, 2, 3)) * 8).round() / 8
        norm.running_var[:] = 4 ** inputs[0].std((0, 2, 3)).clamp(0.1).log2().round()

    def score(layer, inputs, logits):
        """Let about 30 places in a picture pass the threshold, whose logit is -1.1."""
        by_class = logits.transpose(0, 1).flatten(1)
        least = by_class.quantile(1 - min(30 * len(batch) / logits.numel(), 0.15), dim=1)
        gains = (by_class.amax(dim=1) - least).clamp(0.5).log2().round().exp2()
        layer.weight /= gains[:, None, None, None]
        layer.bias[:] = -1.1 - least / gains

    def measure(layer, inputs, distances):
        """Make each box about 80 pixels wide. The distances to its edges are in strides."""
        layer.weight /= 4
        layer.bias[:] = 40 * distances.shape[2] / size[0]

    with contextlib.ExitStack() as hooks:
        for name, layer in network.named_modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                hooks.enter_context(layer.register_forward_pre_hook(centre))
            elif end := re.search(r"(cv2|cv3)\.\d\.2$", name):  # of the branch for boxes or classes
                hook = measure if end[1] == "cv2" else score
                hooks.enter_context(layer.register_forward_hook(hook))
        network.eval()(batch)


def export(variant, seed):
    """The file's bytes, without what would differ from one run of this script to the next."""
    model, arguments = build(variant), {"imgsz": (96, 128)} | variant.export
    size = (640, 480) if "dynamic" in arguments else (96, 128)
    seed_weights(model.model, size, seed)
    file = onnx.load(model.export(format="onnx", **arguments))
    kept = {entry.key: entry.value for entry in file.metadata_props if entry.key != "date"}
    onnx.helper.set_model_props(file, kept)
    del file.graph.value_info[:]
    for node in file.graph.node:
        node.ClearField("name")
    return file.SerializeToString()


def arrays_of(result):
    """By the names that Detections has for them. A classifier has a score for each class."""
    if result.probs is not None:
        return {"scores": result.probs.data.numpy()}
    found = result.boxes if result.obb is None else result.obb
    arrays = {"boxes": found.xyxy, "scores": found.conf, "classes": found.cls.int()}
    if result.obb is not None:
        arrays["quads"] = found.xyxyxyxy
    if result.keypoints is not None:
        arrays["keypoints"] = result.keypoints.data
    arrays = {name: tensor.numpy() for name, tensor in arrays.items()}
    if result.masks is not None:
        arrays["masks"] = np.packbits(result.masks.data.numpy(), axis=-1)
    return arrays


def predict(shape, options, jitter=0, output=None):
    """`jitter` stands for another processor, and `output` for what the model would give."""
    run, random = onnxruntime.InferenceSession.run, np.random.default_rng(0)

    def jittered(session, names, feeds):
        if output is not None:
            return [output]
        batch = feeds["images"]
        return run(session, names, {"images": batch + jitter * random.random(batch.shape, "f4")})

    theirs = {THEIR_NAMES[name]: value for name, value in options.items()}
    with mock.patch.object(onnxruntime.InferenceSession, "run", jittered):
        photo = Image.fromarray(scene(*shape))
        return arrays_of(YOLO(FILE).predict(photo, retina_masks=True, **theirs)[0])


def is_telling(*asked):
    """Whether the answer has several detections, and none of them hangs on a rounding."""
    answers = [predict(*asked, jitter) for jitter in (0, 1e-5, -1e-5)]
    if "boxes" not in answers[0]:
        return True
    if (answers[0]["scores"] > 0.999).any():  # they may tie, and ultralytics' sort is not stable
        return False
    first, *others = (np.sort(answer["boxes"], axis=0) for answer in answers)
    return len(first) >= 4 and all(
        other.shape == first.shape and np.abs(other - first).max() < 0.5 for other in others
    )


def cases():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, variant in VARIANTS.items():
            questions = [(shape, {}) for shape in SHAPES]
            if variant.head != "Classify":
                questions.append((SHAPES[0], OTHER_OPTIONS))
            for seed in itertools.count():
                Path(FILE).write_bytes(file := export(variant, seed))
                if all(is_telling(*question) for question in questions):
                    break
            yield {"variant": name, "part": "file"}, np.frombuffer(file, np.uint8)
            for shape, options in questions:
                case = {"variant": name, "shape": shape, "options": options}
                for part, array in predict(shape, options).items():
                    yield case | {"part": part}, array
            if name in CROWDS:
                case = {"variant": f"crowd of {name}", "shape": SHAPES[0], "options": {}}
                for part, array in predict(SHAPES[0], {}, output=crowd(3, CROWDS[name])).items():
                    yield case | {"part": part}, array
