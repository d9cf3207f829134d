"""What desktop Python makes of five photos. tests/apps/test_model.py runs this.

python -m tests.oracle.classify MODEL FOLDER
"""

import hashlib
import json
import shutil
import sys
from pathlib import Path

import skimage.data
import torch
import transformers
from PIL import Image, ImageOps

PHOTOS = ("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "hubble_deep_field.jpg")

name, folder = sys.argv[1], Path(sys.argv[2])
model = transformers.AutoModelForImageClassification.from_pretrained(name).eval()
processor = transformers.AutoImageProcessor.from_pretrained(name, backend="pil")
results = {}
for photo in PHOTOS:
    path = shutil.copy(Path(skimage.data.__file__).with_name(photo), folder)
    batch = processor(ImageOps.exif_transpose(Image.open(path)).convert("RGB"), return_tensors="pt")
    with torch.no_grad():
        best = model(**batch).logits[0].softmax(0).topk(5)
    results[photo] = {
        "input": hashlib.sha256(batch["pixel_values"].numpy().tobytes()).hexdigest(),
        "labels": [model.config.id2label[index] for index in best.indices.tolist()],
        "probabilities": best.values.tolist(),
    }
(folder / "desktop.json").write_text(json.dumps(results))
