from typing import Any

from numpy.typing import NDArray

from pixlift.browser.sources.pixels import HeldPixels


def kernel(backend: object, *, image: Any, out: NDArray[Any], **_: object) -> NDArray[Any]:
    """The first channels of a source's RGBA."""
    rgba = image.frame if isinstance(image, HeldPixels) else image.fetch_all()
    # Channel by channel: NumPy is slow when its innermost loop is only three long.
    for channel in range(out.shape[-1]):
        out[..., channel] = rgba[..., channel]
    return out
