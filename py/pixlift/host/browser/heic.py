"""Decoding HEIC with libheif, which a site has if it was built with --heic."""

from contextlib import ExitStack
from typing import Any

import numpy as np

from pixlift.core import Bytes, kernels, row_strips
from pixlift.host.browser import heap, site
from pixlift.host.browser.runtime import JsException
from pixlift.host.image_file import undecodable

_library: Any = None


async def decode(name: str, content: Any, url: str, channels: int) -> Bytes:
    """The primary picture of a Uint8Array. libheif crops it and turns it upright."""
    global _library
    start = (await site.import_module(url)).default
    _library = _library or start()
    try:
        pixels = _primary_picture(_library, content, channels)
    except JsException:
        _library = pixels = None  # a module that has trapped is of no more use
    if pixels is None:
        raise undecodable(name, "HEIC", "libheif")
    return pixels


def _primary_picture(library: Any, content: Any, channels: int) -> Bytes | None:
    """None if libheif refuses it. In place of a result it gives an error, which has a code."""
    with ExitStack() as held:
        context = library.heif_context_alloc()
        held.callback(library.heif_context_free, context)
        if library.heif_context_read_from_memory(context, content).code != library.heif_error_Ok:
            return None
        handle = library.heif_js_context_get_primary_image_handle(context)
        if hasattr(handle, "code"):
            return None
        held.callback(library.heif_image_handle_release, handle)
        form = library.heif_colorspace_RGB, library.heif_chroma_interleaved_RGBA
        decoded = library.heif_js_decode_image2(handle, *form)
        if hasattr(decoded, "code"):
            return None
        held.callback(library.heif_image_release, decoded.image)
        is_premultiplied = bool(library.heif_image_handle_is_premultiplied_alpha(handle))
        return _copied(decoded.channels[0], channels, is_premultiplied=is_premultiplied)


def _copied(plane: Any, channels: int, *, is_premultiplied: bool) -> Bytes:
    """The plane is RGBA in libheif's own memory, with gaps between its rows."""
    pixels, stride = np.empty((plane.height, plane.width, channels), np.uint8), plane.stride
    for top, bottom in row_strips(plane.height, stride):
        rows = heap.from_typed_array(plane.data.subarray(top * stride, bottom * stride))
        rgba = rows.reshape(-1, stride)[:, : 4 * plane.width].reshape(bottom - top, -1, 4)
        if is_premultiplied:  # undone as Pillow does
            straight = rgba[..., :3] * np.uint16(255) // np.maximum(rgba[..., 3:], 1)
            rgba[..., :3] = np.minimum(straight, 255)
        kernels.copy(image=rgba, out=pixels[top:bottom])
    return pixels
