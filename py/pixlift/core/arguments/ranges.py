"""Whether a float image's white is plainly 1 or plainly 255, against what the caller says."""

import math

from pixlift.core.errors import warn
from pixlift.core.values import Array

# Resizing a picture in 0..1 can overshoot, but not this far.
_PLAINLY_BYTES = 2.0
_SAMPLED_SIDE = 128


def has_byte_values(image: Array) -> bool:
    # A grid of samples, as looking at every value would take longer than the op.
    down, across = (max(side // _SAMPLED_SIDE, 1) for side in image.shape[-3:-1])
    sample = image[..., ::down, ::across, :]
    return bool((sample[sample > _PLAINLY_BYTES] < math.inf).any())


def refuse_bytes(image: Array) -> None:
    if has_byte_values(image):
        raise ValueError(
            "image is float, so white is 1, but it has values far above that. For values in "
            "0..255, such as crops, pass max_value=255 or cast them to uint8, and to clip them, "
            "max_value=1"
        )


def check_dark_floats(name: str, image: Array) -> None:
    """For (H, W, C) floats that count as 0..255.

    Whole numbers may be right, as in a video that fades in from black, so they must not end a loop.
    """
    if not has_byte_values(image) and 0 < (most := image.max()) <= _PLAINLY_BYTES:
        problem = (
            f"{name}'s values reach only {most:.3g}, and they count as 0..255, so it is all but "
            f"black. For floats in 0..1, pass {name} * 255, and for so dark a one, uint8"
        )
        if (image % 1).any():
            raise ValueError(problem)
        warn(problem)


def refuse_fractional_alpha(rgba: Array) -> None:
    alpha = rgba[..., 3:]
    if not has_byte_values(alpha) and 0 < (most := alpha.max()) <= _PLAINLY_BYTES:
        raise ValueError(
            f"image's alpha reaches only {most:.3g}, and it counts as 0..255, so the batch would "
            "be all background. Pass floats in 0..255, or leave alpha out with image[..., :3]"
        )
