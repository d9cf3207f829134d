"""Exports a Hugging Face image classifier for web/classify, or a detector for web/detect.

pip install torch torchvision transformers timm onnx pillow
python tools/export_model.py [MODEL] [--out FOLDER]
"""

import argparse
import json
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers

WEB = Path(__file__).parent.parent / "web"


class Task(NamedTuple):
    page: str
    loader: Any
    free_axes: dict[int, str]  # of the input
    outputs: list[str]


CLASSIFY = Task("classify", transformers.AutoModelForImageClassification, {0: "batch"}, ["logits"])
DETECT = Task(
    "detect",
    transformers.AutoModelForObjectDetection,
    {0: "batch", 2: "height", 3: "width"},
    ["logits", "pred_boxes"],
)


def task_of(name: str) -> Task:
    config = transformers.AutoConfig.from_pretrained(name)
    if not any(kind.endswith("ForObjectDetection") for kind in config.architectures or ()):
        return CLASSIFY
    # Other detectors have outputs of the same names, whose scores mean something else.
    if config.model_type != "detr":
        raise SystemExit(f"{name} is of type {config.model_type}; web/detect reads only detr")
    return DETECT


def export(name: str, task: Task, out: Path) -> None:
    model = task.loader.from_pretrained(name).eval()
    processor = transformers.AutoImageProcessor.from_pretrained(name, backend="pil")
    example = processor(torch.zeros(300, 300, 3, dtype=torch.uint8).numpy(), return_tensors="pt")
    out.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        model,
        (example["pixel_values"],),
        out / "model.onnx",
        input_names=["pixel_values"],
        output_names=task.outputs,
        dynamic_axes={"pixel_values": task.free_axes} | {o: {0: "batch"} for o in task.outputs},
        opset_version=17,
        dynamo=False,
    )
    processor.save_pretrained(out)
    labels = [label for _, label in sorted(model.config.id2label.items())]
    (out / "labels.json").write_text(json.dumps(labels))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Export a model for web/classify or web/detect.")
    parser.add_argument("model", nargs="?", default="microsoft/resnet-50")
    parser.add_argument("--out", type=Path, help="by default, the folder of the model's page")
    arguments = parser.parse_args()
    task = task_of(arguments.model)
    out = arguments.out or WEB / task.page
    export(arguments.model, task, out)
    print(f"Wrote model.onnx, preprocessor_config.json and labels.json in {out}")
