"""background-removal: how much of each pixel is foreground."""

from functools import partial
from typing import Any

import numpy as np

from pixlift.core.mask import Mask, mask_of
from pixlift.geometry.plans import Size
from pixlift.onnx import Session
from pixlift.preprocess.prepared import Prepared
from pixlift.tasks.config import ConfiguredTask
from pixlift.tasks.masks import over_picture
from pixlift.tasks.scores import sigmoid
from pixlift.tasks.task import Outputs, UnknownModelError, require_shape

_ROUNDING = 1e-3
# For each model type, the name of an output that holds logits. Any other must be a matte already.
_LOGITS = {
    "modnet": None,
    "u2net": None,
    "isnet": None,
    "SegformerForSemanticSegmentation": None,  # so says RMBG-1.4, which is an IS-Net
    "birefnet": "output_image",
}


class Matting(ConfiguredTask):
    name = "background-removal"
    families = _LOGITS

    def bind(self, session: Session) -> None:
        self.outputs = (next(iter(session.outputs)),)  # U²-Net's others are its stages' guesses
        super().bind(session)

    def decode(self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any) -> Mask:
        ((name, matte),) = outputs.items()
        require_shape(name, matte, 1, "h", "w")
        if name == _LOGITS[self.config["model_type"]]:
            matte = sigmoid(matte)
        if not -_ROUNDING <= matte.min() <= matte.max() <= 1 + _ROUNDING:
            raise UnknownModelError(
                f"its output {name!r} goes from {matte.min():.3g} to {matte.max():.3g}; "
                "expected a matte, in 0..1"
            )
        matte = matte.clip(0, 1)
        height, width = prepared.batch.shape[2:]
        corners = prepared.points_to_source([(0, 0), (width, height)], clip=False)
        if not np.allclose(corners, [(0, 0), size[::-1]], atol=0.01):  # it was cropped or padded
            return Mask(prepared.masks_to_source(matte[0]))
        expand = partial(over_picture, matte, size, np.float32)
        return mask_of(size, np.float32, expand, coarse=matte[0])
