"""What desktop Python makes of five photos. tests/apps/test_model.py runs this.

python -m tests.oracle.classify MODEL FOLDER
"""

import hashlib
import json
import sys
from pathlib import Path

import torch
import transformers

from tests.oracle.real_photos import copy_photos

name, folder = sys.argv[1], Path(sys.argv[2])
model = transformers.AutoModelForImageClassification.from_pretrained(name).eval()
processor = transformers.AutoImageProcessor.from_pretrained(name)
results = {}
for photo, image in copy_photos(folder):
    batch = processor(image, return_tensors="pt")
    with torch.no_grad():
        best = model(**batch).logits[0].softmax(0).topk(5)
    results[photo] = {
        "input": hashlib.sha256(batch["pixel_values"].numpy().tobytes()).hexdigest(),
        "labels": [model.config.id2label[index] for index in best.indices.tolist()],
        "probabilities": best.values.tolist(),
    }
(folder / "desktop.json").write_text(json.dumps(results))
