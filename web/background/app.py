"""Put a model such as MODNet in the folder `matting`: see "Background removal" in the manual."""

from typing import Literal

import numpy as np

import pixlift
from pixlift import ui

model = await pixlift.pipeline("matting")


@ui.page(title="Background remover")
async def cut_out(frame: pixlift.Frame, background: Literal["none", "green", "blurred"] = "none"):
    """Cut the subject out of a photo, the camera or a video. A saved PNG is transparent."""
    matte = await model(frame)
    if background == "green":
        return frame.blend((0, 177, 64), matte)
    if background == "blurred":
        return frame.blend(frame.blur(frame.shape[0] / 50), matte)
    cutout = np.dstack([np.asarray(frame), np.uint8(np.asarray(matte) * 255 + 0.5)])
    return cutout * (cutout[..., 3:] > 0)  # or the file would still hold the background's colours
