"""Puts rapidocr's models in a folder, with what its own pipeline reads on a page at three tilts.

python -m tests.oracle.read PAGE FOLDER

tests/apps/test_model.py runs this.
"""

import json
import shutil
import sys
from pathlib import Path

import onnx
import rapidocr
from PIL import Image

page, folder = Path(sys.argv[1]), Path(sys.argv[2])
models = Path(rapidocr.__file__).with_name("models")
for part in ("det", "rec"):
    shutil.copy(models / f"PP-OCRv6_{part}_small.onnx", folder / f"{part}.onnx")
metadata = {entry.key: entry.value for entry in onnx.load(folder / "rec.onnx").metadata_props}
(folder / "alphabet.txt").write_bytes(metadata["character"].encode())

pipeline, results = rapidocr.RapidOCR(), {}
for degrees in (0, -12, 20):
    path = folder / f"turned{degrees}.png"
    Image.open(page).rotate(degrees, Image.BICUBIC, expand=True, fillcolor="grey").save(path)
    found = pipeline(path)
    results[path.name] = {"lines": found.txts, "quads": found.boxes.tolist()}
(folder / "desktop.json").write_text(json.dumps(results))
