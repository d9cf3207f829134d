"""Browser pixels to NumPy arrays and model input, on a page or in a Web Worker."""

from pixlift._version import __version__
from pixlift.diagnostics import diagnostics
from pixlift.ops.crop_and_resize import crop_and_resize
from pixlift.ops.frames import frames
from pixlift.ops.from_pixels import from_pixels, from_pixels_async
from pixlift.ops.read_image import read_image
from pixlift.ops.to_pixels import draw, to_pixels
from pixlift.registry import (
    PixliftWarning,
    get_backend,
    get_kernel,
    register_backend,
    register_kernel,
    set_backend,
    unregister_kernel,
)

__all__ = [
    "PixliftWarning",
    "__version__",
    "crop_and_resize",
    "diagnostics",
    "draw",
    "frames",
    "from_pixels",
    "from_pixels_async",
    "get_backend",
    "get_kernel",
    "read_image",
    "register_backend",
    "register_kernel",
    "set_backend",
    "to_pixels",
    "unregister_kernel",
]
