"""Writes tests/fixtures from the real libraries. Nothing of pixlift's takes part in an answer.

    pip install -r tests/oracle/requirements.txt
    python -m tests.oracle.make_fixtures [NAME ...]

Inputs are not stored: each case says how `noise` makes its own.
"""

import importlib
import json
import subprocess
import sys

import numpy as np

from tests.harness.samples import FIXTURES

NAMES = (
    "crops",
    "photo_crops",
    "resizes",
    "torchvision_resizes",
    "pipelines",
    "suppression",
    "warps",
    "transforms",
    "masks",
    "regions",
    "blurs",
    "processors",
    "image_files",
    "other_images",
    "onnx_graphs",
    "sessions",
    "model_versions",
    "videos",
    "clips",
    "families",
    "yolo",
    "tracking",
)


def store(name):
    """Save what `cases()` of the module `name` yields: a description and an array each."""
    cases, arrays = zip(*importlib.import_module(f"tests.oracle.{name}").cases(), strict=True)
    described = np.frombuffer(json.dumps(cases).encode(), np.uint8)
    numbered = {str(number): array for number, array in enumerate(arrays)}
    np.savez_compressed(FIXTURES / f"{name}.npz", cases=described, **numbered)
    print(f"{name}: {len(cases)} cases")


if __name__ == "__main__":
    if len(sys.argv) == 2:
        store(sys.argv[1])
    else:  # a process each, as TensorFlow and PyTorch do not load well together
        for name in sys.argv[1:] or NAMES:
            subprocess.run([sys.executable, "-m", __spec__.name, name], check=True)
