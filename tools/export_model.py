"""Exports a Hugging Face image classifier for web/classify.

pip install torch transformers onnx pillow
python tools/export_model.py [MODEL] [--out FOLDER]
"""

import argparse
import json
from pathlib import Path

import torch
import transformers


def export(name: str, out: Path) -> None:
    model = transformers.AutoModelForImageClassification.from_pretrained(name).eval()
    processor = transformers.AutoImageProcessor.from_pretrained(name, backend="pil")
    example = processor(torch.zeros(300, 300, 3, dtype=torch.uint8).numpy(), return_tensors="pt")
    out.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        model,
        (example["pixel_values"],),
        out / "model.onnx",
        input_names=["pixel_values"],
        output_names=["logits"],
        dynamic_axes={"pixel_values": {0: "batch"}, "logits": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )
    processor.save_pretrained(out)
    labels = [label for _, label in sorted(model.config.id2label.items())]
    (out / "labels.json").write_text(json.dumps(labels))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Export an image classifier for web/classify.")
    parser.add_argument("model", nargs="?", default="microsoft/resnet-50")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "web/classify")
    arguments = parser.parse_args()
    export(arguments.model, arguments.out)
    print(f"Wrote model.onnx, preprocessor_config.json and labels.json in {arguments.out}")
