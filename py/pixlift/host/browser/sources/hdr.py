"""HDR video that has to be drawn, because its planes cannot be had, or not without an await.

Chromium draws reference white as 185, and other browsers draw the signal as it is. So we take the
signal, in whichever way leaves it alone here, and convert it as we do planes.
"""

from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from typing import Any

import numpy as np

from pixlift.core.orientation import Orientation
from pixlift.core.values import Bytes
from pixlift.core.yuv import pixels_of_rgb
from pixlift.host.browser import canvas, heap
from pixlift.host.browser.runtime import JsException, class_of, has, js, js_object
from pixlift.host.browser.sources.video_labels import colour_of

# Gives the RGBA of a video or a frame of this height and width, or None.
_Way = Callable[[Any, int, int], Bytes | None]

# A colour in BT.2020's limited range, and its R', G' and B' by the formula.
_PROBE_YUV, _PROBE_RGB = (125, 110, 160), (181, 109, 88)

_gl: Any = None


def _drawn(video: Any, height: int, width: int) -> Bytes:
    pixels = canvas.still_of(video, height, width).getImageData(0, 0, width, height)
    return heap.from_typed_array(pixels.data).reshape(height, width, 4)


def _through_webgl(video: Any, height: int, width: int) -> Bytes | None:
    global _gl
    if not _gl or _gl.isContextLost():
        if not (_gl := canvas.new_canvas("reading HDR video").getContext("webgl2")):
            return None
        _gl.pixelStorei(_gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, _gl.NONE)
        _gl.bindTexture(_gl.TEXTURE_2D, texture := _gl.createTexture())
        _gl.bindFramebuffer(_gl.FRAMEBUFFER, _gl.createFramebuffer())
        _gl.framebufferTexture2D(_gl.FRAMEBUFFER, _gl.COLOR_ATTACHMENT0, _gl.TEXTURE_2D, texture, 0)
    rgba, form = np.zeros((height, width, 4), np.uint8), (_gl.RGBA, _gl.UNSIGNED_BYTE)
    _gl.texImage2D(_gl.TEXTURE_2D, 0, _gl.RGBA, *form, video)
    heap.with_view(rgba, lambda view: _gl.readPixels(0, 0, width, height, *form, view))
    errors = list(iter(_gl.getError, _gl.NO_ERROR))
    return rgba if rgba[-1, -1, 3] and not errors else None  # its texture may be smaller


@cache
def _way_to_the_signal() -> _Way | None:
    planes = heap.to_typed_array(np.array(_PROBE_YUV, np.uint8).repeat((4, 1, 1)))
    label = {"matrix": "bt2020-ncl", "primaries": "bt2020", "transfer": "hlg", "fullRange": False}
    options = {"format": "I420", "codedWidth": 2, "codedHeight": 2, "timestamp": 0}
    with closing(js.VideoFrame.new(planes, colorSpace=js_object(label), **options)) as frame:
        for way in (_drawn, _through_webgl):
            found = way(frame, 2, 2)
            if found is not None and np.abs(found[0, 0, :3].astype(int) - _PROBE_RGB).max() <= 5:
                return way
    return None


def in_sdr(video: Any, height: int, width: int) -> Any:
    """What to draw for a video or a VideoFrame: itself, or if it is HDR, a canvas."""
    # Whatever keeps us from reading it is for drawing to report, if that fails too.
    with suppress(JsException):
        if class_of(video) == "VideoFrame":
            colour = colour_of(video)
        elif has("VideoFrame"):
            with closing(js.VideoFrame.new(video)) as frame:
                colour = colour_of(frame)
        else:
            return video
        way = _way_to_the_signal() if colour.is_hdr else None
        if way and (rgba := way(video, height, width)) is not None:
            pixels_of_rgb(rgba[..., :3], colour, colour, Orientation()).read(3, out=rgba[..., :3])
            pixels = js.ImageData.new(width, height)
            heap.copy_to_js(pixels.data, 0, rgba)
            return canvas.canvas_of(pixels)
    return video
