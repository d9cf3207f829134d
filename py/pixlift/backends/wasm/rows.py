"""The one way in which an image reaches a kernel, whatever its kind.

The C++ reads an array where it lies, and converts only those rows and columns of YUV planes that
it uses. It asks for the pixels that lie in JavaScript a strip at a time, through a callback, so
that each is still in the cache when it is used.
"""

import ctypes
from collections.abc import Callable

import numpy as np

from pixlift.backends.wasm.buffers import view
from pixlift.backends.wasm.library import Image, Planes, Stream, View, library
from pixlift.core import Array, HeldPixels, Source, StreamedPixels
from pixlift.core.addresses import address
from pixlift.core.yuv import YuvPixels


def for_passes(image: Array | Source, passes: float) -> Array | Source:
    """The image, in a form that suits reading its rows so many times over."""
    if passes > 1 and isinstance(image, StreamedPixels):
        return HeldPixels(image.read(4)[..., : 4 if image.may_have_alpha else 3])
    return image


def run(
    function: Callable[..., int], image: Array | Source, *arguments: object, alpha: bool = False
) -> bool:
    """Call a function whose first argument is an Image. False if it refuses.

    Of an array it gets the last three axes. Of a source it gets RGB, or with `alpha`, RGBA.
    """
    channels = 4 if alpha else 3
    if isinstance(image, StreamedPixels):
        return _run_streamed(function, image, channels, arguments)
    if isinstance(image, YuvPixels):
        return library().with_scratch(function, _planar(image, channels), *arguments)
    array = image.frame[..., :channels] if isinstance(image, HeldPixels) else np.asarray(image)
    return library().with_scratch(function, Image(view(array)), *arguments)


def _planar(source: YuvPixels, channels: int) -> Image:
    (down, across), luma, alpha = source.blocks, view(source.luma), source.alpha
    luma.channels = channels
    alpha_at = None if alpha is None else address(alpha)
    planes = Planes(view(source.chroma), alpha_at, *down, *across, *source.colours)
    return Image(luma, planes=ctypes.pointer(planes))


def _run_streamed(
    function: Callable[..., int],
    source: StreamedPixels,
    channels: int,
    arguments: tuple[object, ...],
) -> bool:
    lib, fetch = library(), source.fetcher()
    stream = Stream(lib.call_python)
    stream.blue_first, stream.no_alpha, stream.over_white = source.order
    # It returns None, which is immortal, so the C++ has no reference to let go of.
    stream.fetch = lambda: fetch(stream.top, stream.count, stream.rows)
    shape = View(None, ord("u"), 1, source.height, source.width, channels)
    try:
        return lib.with_scratch(function, Image(shape, ctypes.pointer(stream)), *arguments)
    finally:
        stream.fetch = ...  # the two refer to one another, and would keep the source alive
