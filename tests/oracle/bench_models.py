"""Exports the benchmark's models into a folder, each with PyTorch's answer for a photo.

python -m tests.oracle.bench_models PHOTO FOLDER

Two have seeded weights of the published shape, so that the benchmark needs only three downloads.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image

from pixlift.cli.export import export


def seeded(model, processor, folder):
    torch.manual_seed(0)
    with torch.no_grad():
        for name, weights in model.named_parameters():
            if weights.ndim > 1 and name.endswith("weight"):
                weights.normal_(0, 1.3 / weights[0].numel() ** 0.5)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def segformer(folder):
    config = transformers.SegformerConfig(num_labels=150)
    model = transformers.SegformerForSemanticSegmentation(config)
    return seeded(model, transformers.SegformerImageProcessor(), folder)


def depth_anything(folder):
    model = transformers.DepthAnythingForDepthEstimation(transformers.DepthAnythingConfig())
    model.head.conv3.bias.data[:] = 50  # or its last ReLU could leave nothing
    processor = transformers.DPTImageProcessor(
        size={"height": 518, "width": 518}, keep_aspect_ratio=True, ensure_multiple_of=14
    )
    return seeded(model, processor, folder)


def classes(outputs, model, processor, size):
    scores = outputs.logits[0].softmax(0).tolist()
    return dict(zip(model.config.id2label.values(), scores, strict=True))


def objects(outputs, model, processor, size):
    (found,) = processor.post_process_object_detection(outputs, 0.7, [size])
    labels = [model.config.id2label[number] for number in found["labels"].tolist()]
    return [list(pair) for pair in zip(labels, found["boxes"].tolist(), strict=True)]


def labels(outputs, model, processor, size):
    return processor.post_process_semantic_segmentation(outputs, [size])[0].numpy()


def depths(outputs, model, processor, size):
    return processor.post_process_depth_estimation(outputs, [size])[0]["predicted_depth"].numpy()


MODELS = {
    "resnet": ("microsoft/resnet-50", "ForImageClassification", classes),
    "dinov2": ("facebook/dinov2-small", "", lambda outputs, *_: outputs.pooler_output[0].numpy()),
    "detr": ("facebook/detr-resnet-50", "ForObjectDetection", objects),
    "segformer": (segformer, "ForSemanticSegmentation", labels),
    "depth": (depth_anything, "ForDepthEstimation", depths),
}


def main(photo, out):
    photo = Image.open(photo)
    for name, (source, head, answer) in MODELS.items():
        with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
            source = source if isinstance(source, str) else source(Path(scratch))
            export(source, out / name, precisions=["fp32"])
            model = getattr(transformers, f"AutoModel{head}").from_pretrained(source).eval()
            processor = transformers.AutoImageProcessor.from_pretrained(source)
            outputs = model(**processor(photo, return_tensors="pt"))
            found = answer(outputs, model, processor, photo.size[::-1])
        is_array = isinstance(found, np.ndarray)
        content = found.astype("f4").tobytes() if is_array else json.dumps(found).encode()
        (out / name / "pytorch").write_bytes(content)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
