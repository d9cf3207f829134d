"""depth-estimation: how far each pixel is, in the model's own measure."""

from functools import partial
from typing import Any

import numpy as np

from pixlift.backends import kernels
from pixlift.core import Array, Floats
from pixlift.core.mask import Mask, mask_of
from pixlift.geometry.like.opencv import FLOAT_CUBIC
from pixlift.geometry.plans import Axis, Job, Size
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
    """As PyTorch's `interpolate`, which does not antialias."""
    rows, columns = (Axis(old, new, range(new)) for old, new in zip(plane.shape, size, strict=True))
    return kernels.resample(image=plane[..., None], job=Job(FLOAT_CUBIC, rows, columns)).reshape(
        size
    )
