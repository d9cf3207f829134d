"""The private op behind Preprocessor: part of a resized image, normalised into a batch's row."""

import numpy as np

from pixlift.arguments.arrays import Array
from pixlift.arguments.images import Image
from pixlift.registry import dispatch


class Normalizer:
    """Takes pixel values to the model's, as Hugging Face's processors round them."""

    def __init__(self, terms: tuple[float, Array, Array] | None, *, reverse: bool) -> None:
        """`terms` is scale, mean and std, or None for uint8. `reverse` swaps red and blue."""
        self._terms, self.reverse = terms, reverse
        # For uint8 pixels a table is faster than the arithmetic, and the same to the bit.
        self.tables = np.ascontiguousarray(self.convert(np.arange(256.0)[:, None].repeat(3, 1)).T)

    def convert(self, pixels: Array) -> Array:
        with np.errstate(all="ignore"):
            if self._terms is None:
                return np.asarray(np.nan_to_num(pixels).clip(0, 255) + 0.5, np.uint8)
            scale, mean, std = self._terms
            return ((pixels.astype(np.float64) * scale).astype(np.float32) - mean) / std


def resample_into(
    out: Array,
    image: Image,
    size: tuple[int, int],
    window: tuple[range, range],
    method: str,
    like: str,
    normalizer: Normalizer,
) -> None:
    """Fill an (h, w, 3) view with a `window` of `image` resized to `size`. No more is computed."""
    pixels = dispatch("_Resample", image=image, size=size, window=window, method=method, like=like)
    pixels = np.broadcast_to(pixels, out.shape) if pixels.shape[2] == 1 else pixels
    if normalizer.reverse:
        pixels = pixels[..., ::-1]
    if pixels.dtype == np.uint8:
        dispatch("_LookUp", image=pixels, tables=normalizer.tables, out=out)
    else:
        out[...] = normalizer.convert(pixels)
