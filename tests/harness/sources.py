"""One source of each kind, for the ops that take them all."""

from contextlib import closing

import numpy as np

import pixlift
from tests.harness.js_tools import image_data, opaque, painted
from tests.harness.samples import noise, raw_source
from tests.harness.video_tools import assert_converted, noisy_frame


async def each_source(height=18, width=38):
    """Pairs of a source and the RGBA that it stores. Both sides are even."""
    rgba = noise((height, width, 4))
    solid = opaque(rgba.copy())
    pairs = [(raw_source(rgba), rgba), (image_data(rgba), rgba), (painted(solid), solid)]
    pairs.append((await pixlift.snapshot(painted(solid)), solid))
    for form in ("I420", "NV12", "I420A"):
        frame, yuva = noisy_frame(form, height, width)
        with closing(frame):
            taken = await pixlift.snapshot(frame)
        assert_converted(rgb := pixlift.from_pixels(taken), yuva[..., :3])
        pairs.append((taken, np.dstack([rgb, yuva[..., 3]])))
    return pairs


def is_raw(source):
    """Whether `resize`, `crop_and_resize` and `warp` take it as numbers."""
    return isinstance(source, dict) or hasattr(source, "data")
