"""background-removal: how much of each pixel is foreground."""

from functools import partial
from typing import Any

import numpy as np

from pixlift.core import Floats
from pixlift.core.mask import Mask, mask_of
from pixlift.geometry.plans import Size
from pixlift.onnx import Session
from pixlift.preprocess.prepared import Prepared
from pixlift.tasks.config import ConfiguredTask
from pixlift.tasks.masks import over_picture
from pixlift.tasks.scores import sigmoid
from pixlift.tasks.task import Outputs, UnknownModelError, require_shape

_ROUNDING = 1e-3
_BITS_OF_ONE = 0x3F800000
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
        matte = _within_bounds(name, matte)
        item = prepared._items[0]
        resized = item.job.rows.new, item.job.columns.new
        if resized != prepared._canvas or any(item.offset):  # it was cropped or padded
            return Mask(prepared.masks_to_source(matte[0]))
        expand = partial(over_picture, matte, size, np.float32)
        return mask_of(size, np.float32, expand, coarse=matte[0])


def _within_bounds(name: str, matte: Floats) -> Floats:
    # As bits, all that is negative or NaN is over 1 too, so one quick pass clears most mattes.
    if matte.view(np.uint32).max() <= _BITS_OF_ONE:
        return matte
    least, most = matte.min(), matte.max()
    if not -_ROUNDING <= least <= most <= 1 + _ROUNDING:
        raise UnknownModelError(
            f"its output {name!r} goes from {least:.3g} to {most:.3g}; expected a matte, in 0..1"
        )
    return matte.clip(0, 1)
