"""Arguments that are images: arrays or sources."""

from typing import Any

import numpy as np

from pixlift.arguments.arrays import Array, as_array, is_array_like
from pixlift.browser.runtime import type_name
from pixlift.browser.sources.find import ACCEPTED, find_source
from pixlift.browser.sources.pixels import Source
from pixlift.limits import check_limit

Image = Array | Source


def check_source(name: str, source: Source) -> Source:
    check_limit(name, (source.height, source.width, 4), 1)
    return source


def as_image(value: Any, ranks: tuple[int, ...], expected: str) -> Image:
    """A Source, or an array that has one of these ranks and some pixels."""
    if not isinstance(value, np.ndarray):
        try:
            source = find_source(value)
        except (TypeError, ValueError) as error:
            raise type(error)(f"image cannot be read: {error}") from None
        if source:
            return check_source("image", source)
        if not is_array_like(value):
            raise TypeError(f"image is {type_name(value)}; expected an array, {ACCEPTED}")
    image = as_array("image", value)
    if image.ndim not in ranks:
        raise ValueError(f"image has shape {image.shape}; expected {expected}")
    if 0 in image.shape[-3:]:
        raise ValueError(f"image has shape {image.shape}, so it has no pixels")
    return image if image.dtype.isnative else image.astype(image.dtype.newbyteorder("="))
