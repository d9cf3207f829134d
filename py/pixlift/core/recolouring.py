"""From a video's samples to sRGB, where that takes more than the integers of `yuv.Colours`.

HDR is converted as ITU-R BT.2408 maps SDR into it, backwards.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixlift.core.colour import BT709, HLG, PQ, RGB, YCGCO, Colour
from pixlift.core.errors import UnsupportedError
from pixlift.core.values import Doubles, Floats

LAST = 4095  # of each table's places
# Kr and Kb. A video that names no matrix is BT.601, as in FFmpeg.
_WEIGHTS = {
    **dict.fromkeys((2, 3, 5, 6), (0.299, 0.114)),
    **dict.fromkeys((9, 10), (0.2627, 0.0593)),
    1: (0.2126, 0.0722),
    4: (0.30, 0.11),
    7: (0.212, 0.087),
}
_BT2020_TO_BT709 = (
    (1.660491, -0.587641, -0.072850),
    (-0.124550, 1.132900, -0.008349),
    (-0.018151, -0.100579, 1.118730),
)
_WHITE_NITS, _GAMMA = 203, 2.4
_BRIGHTEST = 4  # in reference whites. What is brighter has rolled off to 255
_KNEE = 0.85  # of the result's range. Above it, the rest of HDR is squeezed in


class Recolouring(NamedTuple):
    """Each step is in float32, in this order, and a place in a table is clipped and cut to an int.

    The tables for gain and for bytes are looked up by a square root, to be fine near black.
    """

    to_places: Floats  # (3, 4): from three samples and 1, to the places of R', G' and B'
    light: Floats  # by those places
    luminance: Floats  # (3,): from light, to the square of the place of its gain
    gain: Floats
    gamut: Floats  # (3, 3): from light, to what times the gain is the square of a byte's place
    bytes: NDArray[np.uint8]


def yuv_matrix(matrix: int) -> Doubles:
    """From luma in 0..1 and chroma in -0.5..0.5, to R', G' and B'."""
    if matrix == YCGCO:
        return np.array([(1.0, -1, 1), (1, 1, 0), (1, -1, -1)])
    if matrix not in _WEIGHTS:
        raise UnsupportedError(f"has colour matrix {matrix}, which pixlift cannot convert")
    kr, kb = _WEIGHTS[matrix]
    red, blue, kg = 2 * (1 - kr), 2 * (1 - kb), 1 - kr - kb
    return np.array([(1, 0, red), (1, -kb * blue / kg, -kr * red / kg), (1, blue, 0)])


def _to_rgb(colour: Colour, bits: int) -> Doubles:
    """(4, 4): from three samples and 1, to R', G' and B' in 0..1, and 1."""
    unit, is_rgb = 1 << bits - 8, colour.matrix == RGB
    black, luma, chroma = (
        (0, *[(1 << bits) - 1] * 2) if colour.full_range else (16 * unit, 219 * unit, 224 * unit)
    )
    zeros = np.array([black, *[black if is_rgb else 128 * unit] * 2])
    ranges = np.array([luma, *[luma if is_rgb else chroma] * 2])
    matrix = (np.eye(3)[[2, 0, 1]] if is_rgb else yuv_matrix(colour.matrix)) / ranges
    return np.vstack([np.column_stack([matrix, -matrix @ zeros]), (0, 0, 0, 1)])


def _light_and_gain(transfer: int, levels: Doubles) -> tuple[Doubles, Doubles]:
    """Light in 0..1 for each signal, and by the root of its luminance, how many whites 1 is."""
    if transfer == HLG:
        a = 0.17883277
        b, c = 1 - 4 * a, 0.5 - a * np.log(4 * a)
        scene = np.where(levels <= 0.5, levels**2 / 3, (np.exp((levels - c) / a) + b) / 12)
        return scene, 1000 / _WHITE_NITS * (levels**2) ** 0.2  # a system gamma of 1.2
    if transfer == PQ:
        root = levels ** (32 / 2523)
        display = (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 299 / 16 * root)) ** (
            8192 / 1305
        )
        return display, np.full_like(levels, 10_000 / _WHITE_NITS)
    return levels**_GAMMA, np.ones_like(levels)


def _float32(values: Doubles) -> Floats:
    """Rounded coarsely first, so that the last bit of a host's `pow` cannot show."""
    fraction, exponent = np.frexp(values)
    return np.asarray(np.ldexp(np.round(fraction * 2**20), exponent - 20), np.float32)


@cache
def recolouring(colour: Colour, bits: int = 8, made_by: Colour | None = None) -> Recolouring:
    """For samples of this colour, or for the RGB that a decoder made of them, by another."""
    to_rgb = _to_rgb(colour, bits)
    if made_by:
        to_rgb = to_rgb @ np.linalg.inv(_to_rgb(made_by, 8)) @ np.diag([*[1 / 255] * 3, 1])
    to_places = to_rgb[:3] * LAST + (0, 0, 0, 0.5)

    levels = np.arange(LAST + 1) / LAST
    light, gain = _light_and_gain(colour.transfer, levels)
    is_wide = colour.is_hdr and colour.primaries != BT709
    kr, kb = _WEIGHTS[9 if is_wide else 1]
    gamut = np.array(_BT2020_TO_BT709) if is_wide else np.eye(3)
    signal = (_BRIGHTEST * ((np.arange(LAST + 1) + 0.5) / LAST) ** 2) ** (1 / _GAMMA)
    if colour.is_hdr:
        rolled_off = 1 - (1 - _KNEE) * np.exp((_KNEE - signal) / (1 - _KNEE))
        signal = np.where(signal > _KNEE, rolled_off, signal)
    return Recolouring(
        _float32(to_places.round(9)),
        _float32(light),
        _float32(np.array([kr, 1 - kr - kb, kb]) * LAST**2),
        _float32(gain),
        _float32(gamut * LAST**2 / _BRIGHTEST),
        np.round(255 * np.minimum(signal, 1)).astype(np.uint8),
    )
