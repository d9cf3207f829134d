"""What PyTorch finds in five photos. tests/apps/test_model.py runs this.

python -m tests.oracle.detect MODEL FOLDER THRESHOLD
"""

import hashlib
import json
import sys
from pathlib import Path

import torch
import transformers

from tests.oracle.real_photos import copy_photos

name, folder, threshold = sys.argv[1], Path(sys.argv[2]), float(sys.argv[3])
model = transformers.AutoModelForObjectDetection.from_pretrained(name).eval()
processor = transformers.AutoImageProcessor.from_pretrained(name)
results = {}
for photo, image in copy_photos(folder):
    batch = processor(image, return_tensors="pt")
    with torch.no_grad():
        outputs = model(**batch)
    (found,) = processor.post_process_object_detection(outputs, threshold, [image.size[::-1]])
    order = found["scores"].argsort(descending=True)
    boxes = found["boxes"][order].clamp(min=0).minimum(torch.tensor(image.size * 2))
    results[photo] = {
        "input": hashlib.sha256(batch["pixel_values"].numpy().tobytes()).hexdigest(),
        "labels": [model.config.id2label[index] for index in found["labels"][order].tolist()],
        "scores": found["scores"][order].tolist(),
        "boxes": boxes.tolist(),
    }
(folder / "desktop.json").write_text(json.dumps(results))
