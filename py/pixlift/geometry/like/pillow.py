"""Pillow's `Image.resize`, step for step."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pixlift.core import Doubles
from pixlift.geometry.plans import (
    UNCHANGED,
    Axis,
    Library,
    Pairs,
    Plan,
    Request,
    Rule,
    Size,
    Windows,
)

_WEIGHT_BITS = 22


def _sinc(x: Doubles) -> Doubles:
    angle = np.where(x == 0, 1e-300, x * np.pi)  # so small that the ratio is exactly 1
    return np.sin(angle) / angle


def _box(x: Doubles) -> Doubles:
    return ((x > -0.5) & (x <= 0.5)).astype(np.float64)


def _triangle(x: Doubles) -> Doubles:
    return np.where(np.abs(x) < 1, 1 - np.abs(x), 0)


def _hamming(x: Doubles) -> Doubles:
    # Pillow writes these two constants as floats.
    taper = float(np.float32(0.54)) + float(np.float32(0.46)) * np.cos(x * np.pi)
    return np.where(x == 0, 1, np.where(np.abs(x) < 1, _sinc(x) * taper, 0))


def _cubic(x: Doubles) -> Doubles:
    x = np.abs(x)
    near, far = (1.5 * x - 2.5) * x * x + 1, (((x - 5) * x + 8) * x - 4) * -0.5
    return np.where(x < 1, near, np.where(x < 2, far, 0))


def _lanczos(x: Doubles) -> Doubles:
    return np.where((x >= -3) & (x < 3), _sinc(x) * _sinc(x / 3), 0)


def windows(method: str, real: type[np.floating[Any]], axis: Axis) -> Windows:
    """A filter's weights, for a scale and centres that are rounded to `real`."""
    kernel, support = _KERNELS[method]
    scale = float(real(axis.old / axis.new))
    reach = support * max(scale, 1.0)
    centre = ((axis.indices() + 0.5) * scale).astype(real).astype(np.float64)
    first = np.maximum((centre - reach + 0.5).astype(np.int32), 0)
    length = np.minimum((centre + reach + 0.5).astype(np.int32), axis.old) - first
    tap = np.arange(float(length.max()))
    weights = kernel((tap + first[:, None] - centre[:, None] + 0.5) * (1 / max(scale, 1.0)))
    weights[tap >= length[:, None]] = 0
    total = np.cumsum(weights, axis=1)[:, -1:]  # added in order, where sum() adds in pairs
    return Windows(first, length, weights / np.where(total == 0, 1, total))


def _nearest(axis: Axis) -> Pairs:
    """Pillow adds its step again and again, and the rounding errors add up with it."""
    steps = np.full(axis.outputs.stop, axis.old / axis.new)
    steps[0] *= 0.5
    return Pairs.on(axis.clamped(np.cumsum(steps)[axis.outputs.start :]))


_NEAREST = Rule("pillow nearest", _nearest)
_KERNELS: dict[str, tuple[Callable[[Doubles], Doubles], float]] = {
    "box": (_box, 0.5),
    "bilinear": (_triangle, 1),
    "hamming": (_hamming, 1),
    "bicubic": (_cubic, 2),
    "lanczos": (_lanczos, 3),
}
FILTERS = {name: Rule(f"pillow {name}", partial(windows, name, np.float64)) for name in _KERNELS}


def _plan(goes_down_first: Callable[[Size, Size], bool], request: Request) -> Plan:
    old, new, method = request.old, request.new, request.method
    if method == "nearest":
        return Plan("nearest", _NEAREST, _NEAREST)
    down = UNCHANGED if old[0] == new[0] else FILTERS[method]
    across = UNCHANGED if old[1] == new[1] else FILTERS[method]
    if request.dtype != np.uint8:
        return Plan("float sums", down, across)
    # The order matters, as the first pass is rounded to bytes.
    down_first = old[0] > new[0] and goes_down_first(old, new)
    return Plan("pillow passes", down, across, down_first, request.channels == 4, _WEIGHT_BITS)


def _library(goes_down_first: Callable[[Size, Size], bool]) -> Library:
    plan = partial(_plan, goes_down_first)
    return Library(("nearest", *FILTERS), plan, byte_channels=(1, 3, 4))


def _shrinks_mostly_down(old: Size, new: Size) -> bool:
    return old[0] - new[0] > 2 * (old[1] - new[1])


def _is_very_tall(old: Size, new: Size) -> bool:
    """The only images that 12.3 takes down first."""
    return old[0] > 100 * old[1]


PILLOW_13, PILLOW_12 = _library(_shrinks_mostly_down), _library(_is_very_tall)
