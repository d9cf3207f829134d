"""The colours that a browser's frames are labelled with, and HDR whose planes cannot be had.

Chromium draws reference white as 185, and other browsers draw the signal as it is. So we take the
signal, in whichever way leaves it alone here, and convert it as we do planes.
"""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from pixlift.core import Bytes, Colour, Orientation, Source, UnsupportedError
from pixlift.core.colour import BT601, BT709, BT2020, HLG, PQ, RGB, UNSPECIFIED
from pixlift.core.yuv import pixels_of_rgb
from pixlift.formats.video.errors import DamageError, NoVideoError
from pixlift.host.browser import canvas, heap
from pixlift.host.browser.files import read_part
from pixlift.host.browser.runtime import JsException, class_of, has, js, js_object

MATRICES = {"rgb": RGB, "bt709": BT709, "bt470bg": BT601, "smpte170m": BT601, "bt2020-ncl": BT2020}
SRGB = "iec61966-2-1"
_TRANSFERS = {"pq": PQ, "hlg": HLG}

# Gives the RGBA of a video or a frame of this height and width, or None.
_Way = Callable[[Any, int, int], Bytes | None]

# A colour in BT.2020's limited range, and its R', G' and B' by the formula.
_PROBE_YUV, _PROBE_RGB = (125, 110, 160), (181, 109, 88)
_MOST_SECONDS = 10  # for a file's header

_gl: Any = None


def colour_of(frame: Any) -> Colour:
    """What a VideoFrame says of itself, as far as that makes a difference to us."""
    space = frame.colorSpace
    transfer = _TRANSFERS.get(space.transfer or "", UNSPECIFIED)
    return Colour(
        BT709 if transfer != UNSPECIFIED and space.primaries == "bt709" else UNSPECIFIED,
        transfer,
        MATRICES.get(space.matrix or "", UNSPECIFIED),
        bool(space.fullRange),
    )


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
def _gives_the_signal(way: _Way) -> bool:
    planes = heap.to_typed_array(np.array(_PROBE_YUV, np.uint8).repeat((4, 1, 1)))
    label = {"matrix": "bt2020-ncl", "primaries": "bt2020", "transfer": "hlg", "fullRange": False}
    options = {"format": "I420", "codedWidth": 2, "codedHeight": 2, "timestamp": 0}
    found = None
    with suppress(JsException):  # as where WebCodecs has no name for HLG
        frame = js.VideoFrame.new(planes, colorSpace=js_object(label), **options)
        with closing(frame):
            found = way(frame, 2, 2)
    return found is not None and bool(np.abs(found[0, 0, :3].astype(int) - _PROBE_RGB).max() <= 5)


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
        ways = filter(_gives_the_signal, (_drawn, _through_webgl) if colour.is_hdr else ())
        if (way := next(ways, None)) and (rgba := way(video, height, width)) is not None:
            pixels_of_rgb(rgba[..., :3], colour, colour, Orientation()).read(3, out=rgba[..., :3])
            pixels = js.ImageData.new(width, height)
            heap.copy_to_js(pixels.data, 0, rgba)
            return canvas.canvas_of(pixels)
    return video


async def by_its_file(pixels: Source, label: Colour, url: str) -> Source:
    """The pixels of a frame of a video element, in SDR if the file at `url` says that it is HDR.

    Firefox and WebKitGTK hand over the signal of such a file as RGB, with no label or with sRGB's.
    """
    if not label.is_hdr and _gives_the_signal(_drawn):
        colour = await asyncio.shield(_asking_for_colour(url))
        if colour.is_hdr:
            return pixels_of_rgb(pixels.read(), colour, colour, Orientation())
    return pixels


@lru_cache(maxsize=16)
def _asking_for_colour(url: str) -> asyncio.Future[Colour]:
    from pixlift.formats.video.detection import open_container  # few programs need it

    async def ask() -> Colour:
        # The browser plays it, so a file that we cannot fetch or parse is left as it is shown.
        with suppress(JsException, TimeoutError, DamageError, NoVideoError, UnsupportedError):
            async with asyncio.timeout(_MOST_SECONDS):
                container = await open_container(partial(read_part, url), 0, 1 << 53)
                async for run in container.runs():
                    return run.description.colour
        return Colour()

    return asyncio.ensure_future(ask())
