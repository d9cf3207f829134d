"""The PIL-based image processors of transformers, and timm's evaluation transform."""

import json
import re
from pathlib import Path

import numpy as np
import timm.data
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image

from tests.harness.samples import digest, noise

MODELS = {
    "microsoft/resnet-50": None,
    "google/vit-base-patch16-224": "ViTImageProcessor",  # its file does not say
    "facebook/dinov2-small": None,
    "facebook/detr-resnet-50": None,
    "google/siglip-base-patch16-224": None,
}
CLASSES = ("ViT", "ConvNext", "Bit", "CLIP", "Siglip", "DeiT", "MobileNetV1", "MobileNetV2", "Detr")
CHANGES = [
    ("CLIP", {"size": 24, "crop_size": 24, "do_center_crop": True}),
    ("CLIP", {"size": 20, "crop_size": {"height": 31, "width": 23}, "resample": 1}),
    ("DeiT", {"size": 32, "crop_size": 27, "image_mean": 0.3}),
    ("DeiT", {"size": 32, "do_center_crop": None, "do_normalize": None}),
    ("ViT", {"size": [20, 30], "do_rescale": False, "resample": 0}),
    ("ViT", {"do_resize": False, "do_normalize": False, "rescale_factor": 0.01}),
    ("ViT", {"size": 20, "do_center_crop": True, "crop_size": 9, "resample": 5}),
    ("Siglip", {"size": 20, "resample": 4}),
    ("ConvNext", {"size": 30, "crop_pct": 0.9}),
    ("ConvNext", {"size": 400, "crop_pct": None}),
    ("MobileNetV2", {"size": {"shortest_edge": 30, "longest_edge": 41}, "do_center_crop": False}),
    ("Detr", {"size": 40, "max_size": 55}),
    ("Detr", {"size": 40, "do_center_crop": True, "crop_size": 8}),
]
SHAPES = [(301, 452, 3), (333, 127, 3)]


def published(model, name):
    return json.loads(Path(hf_hub_download(model, name)).read_bytes())


def hugging_face_configs():
    for model, processor_type in MODELS.items():
        yield published(model, "preprocessor_config.json"), processor_type
    for name, change in [*((name, {}) for name in CLASSES), *CHANGES]:
        yield {"image_processor_type": f"{name}ImageProcessor", **change}, None


def timm_configs():
    real = published("timm/resnet18.a1_in1k", "config.json")
    yield real
    for change in (
        {"input_size": [3, 30, 30], "crop_pct": 0.85},
        {"input_size": [3, 31, 31], "crop_pct": 0.9, "interpolation": "bilinear"},
        {"input_size": [3, 24, 33], "crop_mode": "squash", "mean": [0.5] * 3},
        {"input_size": [3, 32, 32], "crop_pct": 1.15},
    ):
        yield real | {"pretrained_cfg": real["pretrained_cfg"] | change}


def cases():
    for config, processor_type in hugging_face_configs():
        name = (
            processor_type or config.get("image_processor_type") or config["feature_extractor_type"]
        )
        real = getattr(
            transformers, re.sub("(ImageProcessor|FeatureExtractor)$", "ImageProcessorPil", name)
        )
        for shape in SHAPES:
            batch = real.from_dict(config)(Image.fromarray(noise(shape)), return_tensors="np")[
                "pixel_values"
            ]
            case = {"config": config, "processor_type": processor_type, "shape": shape}
            yield case | {"result_shape": batch.shape}, digest(np.float32(batch))
    for config in timm_configs():
        transform = timm.data.create_transform(
            **timm.data.resolve_data_config(pretrained_cfg=config["pretrained_cfg"])
        )
        for shape in SHAPES:
            batch = transform(Image.fromarray(noise(shape))).numpy()[None]
            case = {
                "config": config,
                "processor_type": None,
                "shape": shape,
                "step": batch.shape[2] // 10,
            }
            yield case | {"result_shape": batch.shape}, batch[..., :: case["step"], :: case["step"]]
