from typing import Any

from numpy.typing import NDArray

from pixlift.browser.sources.pixels import Source


def kernel(backend: object, *, pixels: Source, out: NDArray[Any], **_: object) -> NDArray[Any]:
    rgba = pixels.rgba()
    # Channel by channel: NumPy is slow when its innermost loop is only three long.
    for channel in range(out.shape[-1]):
        out[..., channel] = rgba[..., channel]
    return out
