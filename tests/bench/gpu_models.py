"""Writes the GPU benchmark's models, as folders that `pipeline` and transformers.js both load.

python -m tests.bench.gpu_models PHOTO FOLDER

Each has a published architecture and seeded weights. Beside it is a stand-in with the same input
and output, which does next to nothing.
"""

import json
import sys
from pathlib import Path

import torch
import transformers
from PIL import Image
from torch import nn
from torchvision import models
from torchvision.transforms import functional

IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}
STEPS = {"do_resize": True, "do_rescale": True, "do_normalize": True, "rescale_factor": 1 / 255}


class Output(nn.Module):
    """One of a model's named outputs."""

    def __init__(self, model, name):
        super().__init__()
        self.model, self.name = model, name

    def forward(self, pixels):
        return self.model(pixels)[self.name]


def mobilenet():
    processor = {
        "image_processor_type": "MobileNetV2ImageProcessor",
        "size": {"shortest_edge": 256},
        "do_center_crop": True,
        "crop_size": {"height": 224, "width": 224},
    }
    config = {"model_type": "mobilenet_v2", "architectures": ["MobileNetV2ForImageClassification"]}
    return models.mobilenet_v2(), (224, 224), config, processor


def resnet():
    processor = {
        "image_processor_type": "ConvNextImageProcessor",
        "size": {"shortest_edge": 224},
        "crop_pct": 0.875,
        "resample": 3,
    }
    config = {"model_type": "resnet", "architectures": ["ResNetForImageClassification"]}
    return models.resnet50(), (224, 224), config, processor


def matte():
    model = models.segmentation.lraspp_mobilenet_v3_large(num_classes=1, weights_backbone=None)
    processor = {
        "feature_extractor_type": "ImageFeatureExtractor",
        "size": {"height": 256, "width": 448},
    }
    # MODNet's type stands for any graph that gives a matte.
    return Output(model, "out"), (256, 448), {"model_type": "modnet"}, processor


def segformer():
    config = transformers.SegformerConfig(num_labels=150)
    model = transformers.SegformerForSemanticSegmentation(config)
    processor = {
        "image_processor_type": "SegformerImageProcessor",
        "size": {"height": 512, "width": 512},
    }
    config = {"model_type": "segformer", "architectures": [type(model).__name__]}
    return Output(model, "logits"), (512, 512), config, processor


class StandIn(nn.Module):
    """It samples the picture. As a segmentation, its classes are some twenty bands of red."""

    def __init__(self, shape):
        super().__init__()
        self.shape = shape
        self.levels = nn.Buffer(torch.linspace(-16, 16, shape[1])[:, None, None])

    def forward(self, pixels):
        if len(self.shape) == 2:
            count = self.shape[1]
            return pixels.flatten(1)[:, :: pixels.numel() // count][:, :count]
        step = pixels.shape[2] // self.shape[2]
        return pixels[:, :1, ::step, ::step] * self.levels - self.levels**2 / 2


def seed(model, pixels):
    """Fresh weights give the same answer everywhere, so these are spread wider."""
    torch.manual_seed(0)
    for weights in model.parameters():
        if weights.ndim > 1:
            weights.normal_(0, 1.3 / weights[0].numel() ** 0.5)
    if (logits := model.eval()(pixels)).ndim == 2:  # so that no class's score is lost to rounding
        [*model.modules()][-1].weight.mul_(2 / logits.std())
    return model


class Matte(nn.Module):
    """Makes about half of this picture foreground, with soft edges."""

    def __init__(self, model, pixels):
        super().__init__()
        logits = model(pixels)
        self.model, self.middle, self.gain = model, float(logits.median()), float(4 / logits.std())

    def forward(self, pixels):
        return ((self.model(pixels) - self.middle) * self.gain).sigmoid()


def write(model, pixels, config, processor, folder):
    output = "logits"
    if config["model_type"] == "modnet":
        model, output = Matte(model, pixels).eval(), "matte"
    shape = model(pixels).shape
    (folder / "onnx").mkdir(parents=True)
    torch.onnx.export(
        model,
        (pixels,),
        folder / "onnx/model.onnx",
        input_names=["pixel_values"],
        output_names=[output],
        opset_version=18,
        external_data=False,
        verbose=False,
    )
    labels = {number: f"class {number}" for number in range(shape[1])}
    (folder / "config.json").write_text(json.dumps(config | {"id2label": labels}))
    settings = STEPS | IMAGENET | {"resample": 2} | processor
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return shape


@torch.no_grad()
def main(photo, out):
    photo = functional.normalize(functional.to_tensor(Image.open(photo)), *IMAGENET.values())
    for make in (mobilenet, resnet, matte, segformer):
        torch.manual_seed(0)
        model, size, *configs = make()
        pixels = functional.resize(photo, size)[None]
        shape = write(seed(model, pixels), pixels, *configs, out / make.__name__)
        write(StandIn(shape).eval(), pixels, *configs, out / f"{make.__name__}-stand-in")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
