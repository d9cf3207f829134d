"""Folders that `pipeline` loads, round graphs whose answers follow from arithmetic."""

import json

from tests.harness.samples import fixture

COLOURS = ["red", "green", "blue"]
# For each graph, its config.json and its preprocessor_config.json.
_CONFIGS = {
    "mean colour": (
        {"model_type": "vit", "architectures": ["ViTForImageClassification"]},
        {"image_processor_type": "ViTImageProcessor"},
    ),
    "embedder": (
        {"model_type": "vit", "architectures": ["ViTModel"]},
        {"image_processor_type": "ViTImageProcessor"},
    ),
    "DETR": (
        {"model_type": "detr", "architectures": ["DetrForObjectDetection"]},
        {
            "image_processor_type": "DetrImageProcessor",
            "size": {"shortest_edge": 200, "longest_edge": 333},
        },
    ),
    "matting": (
        {"model_type": "modnet"},
        {
            "feature_extractor_type": "ImageFeatureExtractor",
            "size": {"shortest_edge": 256},
            "size_divisibility": 32,
            "do_normalize": True,
            "image_mean": [0.5] * 3,
            "image_std": [0.5] * 3,
        },
    ),
}


def graph(name):
    names, contents = fixture("onnx_graphs")
    return contents[str(names.index(name))].tobytes()


def folder_files(name, labels=COLOURS, **changes):
    """From each file's name to its bytes. `changes` go into config.json."""
    config, processor = _CONFIGS[name]
    config = config | {"id2label": dict(enumerate(labels))} | changes
    return {
        "config.json": json.dumps(config).encode(),
        "preprocessor_config.json": json.dumps(processor).encode(),
        "onnx/model.onnx": graph(name),
    }


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
