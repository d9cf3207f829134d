"""One module for each library whose resizing we equal."""

from pixlift.geometry.like import opencv, pillow, tensorflow, torchvision
from pixlift.geometry.plans import Library

LIBRARIES: dict[str, Library] = {
    "pillow": pillow.PILLOW_13,
    "pillow12": pillow.PILLOW_12,
    "opencv": opencv.OPENCV,
    "tensorflow": tensorflow.TENSORFLOW,
    "torchvision": torchvision.TORCHVISION,
}
