"""Every image processor in transformers, with and without torchvision, and timm's transform.

Each is listed with its model types, and those that we follow are run on many settings.
"""

import contextlib
import json
import warnings
from pathlib import Path

import numpy as np
import timm.data
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image
from transformers.models.auto.image_processing_auto import IMAGE_PROCESSOR_MAPPING_NAMES

from tests.harness.configs import PUBLISHED, SETTINGS, SHAPES, config_of, images_of, summary
from tests.harness.samples import noise

ON_THE_HUB = {
    "microsoft/resnet-50": "ConvNext",
    "google/vit-base-patch16-224": "ViT",
    "facebook/dinov2-small": "Bit",
    "facebook/detr-resnet-50": "Detr",
    "google/siglip-base-patch16-224": "Siglip",
}
# The tests hold the rest to being refused, which needs no results.
SWEPT = """
Beit Bit Blip Chameleon ChineseCLIP CLIP ConditionalDetr ConvNext DeformableDetr DeiT DepthPro Detr
DINOv3ViT DPT EfficientNet Flava Gemma3 GLPN GotOcr2 GroundingDino LayoutLMv2 LayoutLMv3 Levit Llava
Mask2Former MaskFormer MobileNetV1 MobileNetV2 MobileViT OneFormer Ovis2 OwlViT PI0 PoolFormer
PPChart2Table PromptDepthAnything Pvt RfDetr RTDetr Sam Sam2 Sam3 Sapiens2 Segformer SegGpt Siglip
SuperPoint TextNet Tipsv2 Tipsv2Dpt ViT Yolos
"""


def published(model, name):
    return json.loads(Path(hf_hub_download(model, name)).read_bytes())


def run(name, config, shapes):
    """For each like, a summary of the batch, or None where the processor raises."""
    results, without_ocr = {}, {"apply_ocr": False} if "LayoutLM" in name else {}
    for like, ending in (("torchvision", ""), ("pillow", "Pil")):
        if not hasattr(transformers, f"{name}ImageProcessor{ending}"):
            results[like] = results.get("torchvision")
            continue
        results[like] = None
        with contextlib.suppress(Exception):
            processor = getattr(transformers, f"{name}ImageProcessor{ending}").from_dict(
                config | without_ocr
            )
            found = processor(
                [Image.fromarray(image) for image in images_of(shapes)], return_tensors="pt"
            )
            results[like] = summary(found["pixel_values"].float().numpy(), found.get("pixel_mask"))
    return results


def hugging_face():
    model_types = {}
    for model_type, classes in IMAGE_PROCESSOR_MAPPING_NAMES.items():
        name = (
            next(filter(None, classes.values())).removesuffix("Pil").removesuffix("ImageProcessor")
        )
        model_types.setdefault(name, []).append(model_type)
    for name, types in sorted(model_types.items()):
        yield name, {"model_types": types, "config": config_of(name, {}), "shapes": SHAPES[:1]}
        if name in SWEPT.split():
            saved = json.loads(getattr(transformers, f"{name}ImageProcessor")().to_json_string())
            yield name, {"config": saved, "shapes": [(95, 61, 3)], "needed": True}
        for number, (change, shapes) in enumerate(SETTINGS if name in SWEPT.split() else ()):
            yield name, {"setting": number, "config": config_of(name, change), "shapes": shapes}
    for name, change in PUBLISHED:
        for shape in SHAPES:
            yield name, {"config": config_of(name, change), "shapes": [shape], "needed": True}
    for model, name in ON_THE_HUB.items():
        config = published(model, "preprocessor_config.json")
        yield (
            name,
            {"config": config, "shapes": SHAPES[1:2], "needed": True, "processor_type": name},
        )


def timm_configs():
    real = published("timm/resnet18.a1_in1k", "config.json")
    yield real
    for change in (
        {"input_size": [3, 30, 30], "crop_pct": 0.85},
        {"input_size": [3, 31, 31], "crop_pct": 0.9, "interpolation": "bilinear"},
        {"input_size": [3, 24, 33], "crop_mode": "squash", "mean": [0.5] * 3},
        {"input_size": [3, 32, 32], "crop_pct": 1.15},
        {"input_size": [3, 24, 33], "crop_pct": 0.9},
        {"input_size": [3, 35, 35], "crop_mode": "border", "crop_pct": 1.0},
        {"input_size": [3, 41, 28], "crop_mode": "border", "crop_pct": 0.8},
        {"input_size": [3, 20, 20], "crop_mode": "rrc"},
        {"input_size": [1, 28, 28], "mean": [0.13], "std": [0.3]},
    ):
        yield real | {"pretrained_cfg": real["pretrained_cfg"] | change}


def cases():
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    table = {}
    for name, case in hugging_face():
        case["results"] = (
            run(name, case["config"], case["shapes"]) if name in SWEPT.split() else None
        )
        if "setting" in case:
            del case["config"], case["shapes"]
        table.setdefault(name, []).append(case)
    for config in timm_configs():
        settings = timm.data.resolve_data_config(pretrained_cfg=config["pretrained_cfg"])
        for shape in SHAPES:
            image = Image.fromarray(noise(shape)).convert(
                "L" if settings["input_size"][0] == 1 else "RGB"
            )
            result = summary(timm.data.create_transform(**settings)(image).numpy()[None], None)
            results = dict.fromkeys(("pillow", "torchvision"), result)
            table.setdefault("timm", []).append(
                {"config": config, "shapes": [shape], "needed": True, "results": results}
            )
    for name, runs in table.items():
        yield {"name": name, "runs": runs}, np.empty(0)
