"""PyTorch's interpolate, as it brings a model's masks to the size of the picture."""

import torch
from torch.nn.functional import interpolate

from tests.harness.samples import noise

SIZES = (((3, 6, 8), (19, 27)), ((2, 32, 32), (11, 13)), ((2, 1, 5), (4, 17)), ((4, 7, 9), (7, 9)))


def cases():
    for shape, size in SIZES:
        masks = torch.from_numpy(noise((1, *shape), "float32"))
        for method, options in (
            ("bilinear", {"mode": "bilinear", "align_corners": False}),
            ("nearest", {"mode": "nearest-exact"}),
        ):
            yield {"shape": shape, "method": method}, interpolate(masks, size, **options)[0].numpy()
