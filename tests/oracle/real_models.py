"""What PyTorch makes of five photos. tests/apps/test_model.py runs this.

python -m tests.oracle.real_models MODEL TASK FOLDER
"""

import hashlib
import json
import sys
from pathlib import Path

import timm
import torch
import transformers

from tests.oracle.real_photos import copy_photos

name, task, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])


def top_five(logits, labels):
    best = logits[0].softmax(0).topk(5)
    return {"labels": [labels[n] for n in best.indices.tolist()], "scores": best.values.tolist()}


def by_timm():
    model = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    labels = timm.data.ImageNetInfo().label_descriptions()

    def answer(image):
        batch = transform(image)[None]
        return batch, top_five(model(batch), labels)

    return answer


def by_transformers():
    loader = {
        "image-classification": transformers.AutoModelForImageClassification,
        "object-detection": transformers.AutoModelForObjectDetection,
        "image-feature-extraction": transformers.AutoModel,
    }[task]
    model = loader.from_pretrained(name).eval()
    processor = transformers.AutoImageProcessor.from_pretrained(name)

    def detections(outputs, image):
        (found,) = processor.post_process_object_detection(outputs, 0.5, [image.size[::-1]])
        order = found["scores"].argsort(descending=True)
        labels = [model.config.id2label[n] for n in found["labels"][order].tolist()]
        return {"labels": labels} | {key: found[key][order].tolist() for key in ("scores", "boxes")}

    def answer(image):
        inputs = processor(image, return_tensors="pt")
        batch, outputs = inputs["pixel_values"], model(**inputs)
        if task == "object-detection":
            return batch, detections(outputs, image)
        if task == "image-classification":
            return batch, top_five(outputs.logits, model.config.id2label)
        return batch, {"embedding": outputs.pooler_output[0].tolist()}

    return answer


torch.set_grad_enabled(False)
answer_for, results = by_timm() if name.startswith("timm/") else by_transformers(), {}
for photo, image in copy_photos(folder):
    batch, found = answer_for(image)
    results[photo] = found | {"input": hashlib.sha256(batch.numpy().tobytes()).hexdigest()}
(folder / "desktop.json").write_text(json.dumps(results))
