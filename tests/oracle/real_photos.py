"""The photos on which real models are compared."""

import shutil
from pathlib import Path

import skimage.data
from PIL import Image, ImageOps

NAMES = ("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "hubble_deep_field.jpg")


def copy_photos(folder):
    """Put each in the folder, and yield its name and its upright pixels."""
    for name in NAMES:
        path = shutil.copy(Path(skimage.data.__file__).with_name(name), folder)
        yield name, ImageOps.exif_transpose(Image.open(path)).convert("RGB")
