"""torchvision's resizes, in a file of their own, as PyTorch and TensorFlow do not load together."""

import numpy as np
import torch
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional

from tests.harness.samples import noise
from tests.oracle.resizes import describe, stored


def cases():
    for case in describe(
        "torchvision", ("nearest", "nearest_exact", "bilinear", "bicubic", "lanczos")
    ):
        image, (size, method, *_) = noise(*case["image"]), case["arguments"].values()
        if image.shape[2:] == (3,) and size == (1, 1):  # on which PyTorch itself fails
            continue
        tensor = torch.from_numpy(np.atleast_3d(image).transpose(2, 0, 1).copy())
        resized = functional.resize(tensor, size, InterpolationMode[method.upper()])
        yield stored(case, resized.numpy().transpose(1, 2, 0).reshape(*size, *image.shape[2:]))
