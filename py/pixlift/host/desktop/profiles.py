"""Converting a file's colours to sRGB, as an img does."""

import io
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from pixlift.core import Array, row_strips
from pixlift.formats.images.png import GREY, GREY_ALPHA, PngHeader
from pixlift.host.desktop import library

# The x and y of white, red, green and blue, as a cHRM chunk has them.
_SRGB = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_DISPLAY_P3 = (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
# By their cICP chunks. Both have sRGB's curve.
_CODED = {bytes([1, 13, 0, 1]): _SRGB, bytes([12, 13, 0, 1]): _DISPLAY_P3}
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_LEVELS = np.arange(256) / 255
_SRGB_LIGHT = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_MOST_PROFILE = 1 << 24


def converter(mode: str, profile: bytes) -> Callable[[Any], Array]:
    """From a Pillow image of this mode to its RGB in sRGB.

    A profile that is damaged, or is for other channels, is passed over.
    """
    cms = library("PIL.ImageCms", "color_profile")
    with suppress(OSError, cms.PyCMSError):
        source = cms.ImageCmsProfile(io.BytesIO(profile))
        mode = "RGB" if source.profile.xcolor_space == "RGB " and mode != "CMYK" else mode
        transform = cms.buildTransform(source, cms.createProfile("sRGB"), mode, "RGB")
        return lambda image: np.asarray(transform.apply(image.convert(mode)))
    return lambda image: np.asarray(image.convert("RGB"))


def png_in_srgb(name: str, header: PngHeader, rgb: Array) -> Array:
    """The chunks are tried in the order that the PNG specification gives."""
    chunks = header.colour_chunks
    if primaries := _CODED.get(chunks.get(b"cICP", b"")):
        return _converted(rgb, _SRGB_LIGHT, primaries)
    if b"iCCP" in chunks:
        is_grey = header.colour_type in (GREY, GREY_ALPHA)
        image = library("PIL.Image", "read_image").fromarray(rgb[..., 0] if is_grey else rgb)
        with suppress(zlib.error):
            deflated = chunks[b"iCCP"].partition(b"\0")[2][1:]
            profile = zlib.decompressobj().decompress(deflated, _MOST_PROFILE)
            return converter(image.mode, profile)(image)
    if b"cICP" in chunks:
        raise OSError(
            f"cannot decode {name}: its cICP chunk names colours other than sRGB and Display P3, "
            "which only a browser converts. Pass color_profile=False for its stored values"
        )
    gamma, points = int.from_bytes(chunks.get(b"gAMA", b"")[:4]) / 1e5, chunks.get(b"cHRM", b"")
    if b"sRGB" in chunks or not gamma:
        return rgb
    if len(points) == 32:
        with suppress(np.linalg.LinAlgError, FloatingPointError):
            primaries = tuple(value / 1e5 for value in struct.unpack(">8I", points))
            return _converted(rgb, _LEVELS ** (1 / gamma), primaries)
    # Alone, a gamma near 1 / 2.2 is how older programs say sRGB.
    return rgb if abs(gamma * 2.2 - 1) < 0.05 else _converted(rgb, _LEVELS ** (1 / gamma), _SRGB)


def _to_cones(primaries: tuple[float, ...]) -> Array:
    """From light in these primaries to the eye's three responses, each 1 for their white."""
    x, y = np.reshape(primaries, (4, 2)).T
    cones = _BRADFORD @ np.array([x, y, 1 - x - y])
    white, colours = cones[:, 0], cones[:, 1:]
    with np.errstate(all="raise"):
        return np.asarray(colours * np.linalg.solve(colours, white) / white[:, None])


def _converted(rgb: Array, light: Array, primaries: tuple[float, ...]) -> Array:
    """`light` is what each of the 256 levels stands for."""
    matrix = np.linalg.solve(_to_cones(_SRGB), _to_cones(primaries))
    result = np.empty(rgb.shape, np.uint8)
    for top, bottom in row_strips(len(rgb), 24 * rgb.shape[1]):
        linear = (light[rgb[top:bottom]] @ matrix.T).clip(0, 1)
        curved = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
        result[top:bottom] = np.rint(curved * 255)
    return result
