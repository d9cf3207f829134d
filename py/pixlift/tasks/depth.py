"""depth-estimation: how far each pixel is, in the model's own measure."""

from functools import partial
from typing import Any

import numpy as np

from pixlift.core import Array, Floats
from pixlift.core.mask import Mask, mask_of
from pixlift.geometry.plans import Size
from pixlift.preprocess.prepared import Prepared
from pixlift.tasks.config import ConfiguredTask
from pixlift.tasks.task import Outputs, require_shape


class Depth(ConfiguredTask):
    name, outputs = "depth-estimation", ("predicted_depth",)
    families = ("depth_anything", "dpt", "glpn")

    def decode(self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any) -> Mask:
        require_shape("predicted_depth", depth := outputs["predicted_depth"], "h", "w")
        return mask_of(
            size, np.float32, partial(_bicubic, depth, size), coarse=depth, is_depth=True
        )


def _bicubic(plane: Floats, size: Size) -> Array:
    """As PyTorch's `interpolate`, which has Keys' kernel with a = -0.75, and no antialiasing."""
    for length in size[::-1]:
        plane = plane.T
        places = (np.arange(length) + 0.5) * len(plane) / length - 0.5
        taps = np.floor(places) + np.arange(-1, 3)[:, None]
        d = abs(taps - places)
        weights = np.where(
            d < 1, (1.25 * d - 2.25) * d * d + 1, (((d - 5) * d + 8) * d - 4) * -0.75
        )
        rows = taps.astype(np.intp).clip(0, len(plane) - 1)
        plane = np.einsum("tn,tnm->nm", weights.astype(np.float32), plane[rows])
    return plane
