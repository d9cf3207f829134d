"""Checking a Preprocessor's arguments, alone and together."""

import sys
from typing import Any, NamedTuple

import numpy as np

from pixlift.core import MOST_BYTES, Normalisation, check_limit
from pixlift.core.arguments.arrays import as_colour, as_divisors, per_channel
from pixlift.core.arguments.scalars import as_choice, as_flag, as_integer, as_number_within, as_size
from pixlift.geometry.plans import Library, Size
from pixlift.preprocess import fits
from pixlift.preprocess.framing import Framing, as_in_torchvision, rounded_down

_RULES = {
    "stretch": fits.stretch,
    "letterbox": fits.within,
    "shortest_edge": fits.shortest_edge,
    "longest_edge": fits.within,
    "height": fits.height,
}


class Recipe(NamedTuple):
    """All that decides a batch's values."""

    framing: Framing
    library: Library
    method: str
    normalisation: Normalisation
    channels: int


def as_side(name: str, value: Any) -> int:
    return as_integer(name, value, 1, MOST_BYTES)


def as_canvas(name: str, value: Any) -> Size:
    size = as_size(name, value)
    check_limit(name, (*size, 3), 1)
    return size


def _clash(first: str, second: str, why: str) -> ValueError:
    return ValueError(f"{first} cannot go with {second}: {why}")


def as_fit(
    size: Any, fit: Any, like: str, *, longest_edge: Any, enlarge: Any, shrink: Any, multiple: Any
) -> fits.Fit:
    rule = _RULES[as_choice("fit", fit, _RULES)]
    enlarge, shrink = as_flag("enlarge", enlarge), as_flag("shrink", shrink)
    barred = "shrink=False" if enlarge else "enlarge=False"
    if size is None:
        if fit != "stretch" or not (enlarge and shrink):
            other = barred if fit == "stretch" else f"fit={fit!r}"
            raise _clash("size=None", other, "it keeps the size")
        rule, size = fits.keep, (1, 1)
    elif fit not in ("stretch", "letterbox"):
        size = (as_side(f"size, with fit={fit!r},", size),) * 2
    if not (enlarge or shrink):
        raise _clash("enlarge=False", "shrink=False", "to keep the size, pass size=None")
    if (fit == "stretch" and not (enlarge and shrink)) or (fit == "letterbox" and not shrink):
        raise _clash(barred, f"fit={fit!r}", "the image has to fit its size")
    if longest_edge is not None:
        longest_edge = as_side("longest_edge", longest_edge)
        if fit not in ("shortest_edge", "height"):
            raise ValueError(
                f"longest_edge goes with fit='shortest_edge' or 'height', and fit is {fit!r}"
            )
    if multiple is not None:
        multiple = as_side("resize_to_multiple", multiple)
        if fit == "letterbox":
            raise _clash("resize_to_multiple", "fit='letterbox'", "the image might not fit its box")
    if fit == "shortest_edge" and like == "torchvision":
        rule = fits.torchvision_shortest_edge
    return fits.Fit(rule, as_canvas("size", size), longest_edge, enlarge, shrink, multiple or 1)


def as_framing(
    fit: fits.Fit,
    like: str,
    *,
    letterbox: bool,
    center_crop: Any,
    multiple: Any,
    pad_rows: Any,
    align: Any,
) -> Framing:
    if isinstance(center_crop, int | np.integer):
        center_crop = (center_crop, center_crop)
    pad_rows = as_flag("pad_rows", pad_rows)
    if align is not None:
        as_choice("align", align, ("center", "top_left"))
        if not (letterbox or pad_rows or multiple is not None):
            raise ValueError(
                "align says where the image lies in its padding, "
                "so it goes with fit='letterbox', pad_to_multiple or pad_rows"
            )
    return Framing(
        fit,
        letterbox,
        center_crop=None if center_crop is None else as_canvas("center_crop", center_crop),
        crop_start=as_in_torchvision if like == "torchvision" else rounded_down,
        pad_to_multiple=1 if multiple is None else as_side("pad_to_multiple", multiple),
        pad_rows=pad_rows,
        align=align,
    )


def as_scale(name: str, value: Any) -> float:
    return as_number_within(name, value, -sys.float_info.max, sys.float_info.max)


def in_float32(scale: float) -> float:
    """PyTorch multiplies by this, where NumPy multiplies in float64."""
    with np.errstate(over="ignore"):
        return float(np.float32(scale))


def as_normalisation(
    dtype: np.dtype[Any],
    order: str,
    like: str,
    *,
    scale: Any,
    mean: Any,
    std: Any,
    pad_value: Any,
    background: Any,
) -> Normalisation:
    scale, mean, std = as_scale("scale", scale), per_channel("mean", mean), as_divisors("std", std)
    if dtype == np.uint8 and (scale not in (1, 1 / 255) or mean.any() or (std != 1).any()):
        raise ValueError("dtype is uint8, which keeps pixel values; leave out scale, mean and std")
    pad = as_colour("pad_value", pad_value, whole=False)
    if dtype == np.uint8 and (pad % 1).any():
        raise _clash(f"pad_value {pad.tolist()}", "dtype=uint8", "it has fractions")
    for name, values in (("mean", mean), ("std", std), ("pad_value", pad)):
        if order == "L" and np.ptp(values):
            raise _clash(f"{name} {values.tolist()}", "channel_order='L'", "there is one channel")
    return Normalisation(
        in_float32(scale) if like == "torchvision" else scale,
        mean=mean,
        std=std,
        pad=pad,
        background=None if background is None else as_colour("background", background),
        reverse=order == "BGR",
    )
