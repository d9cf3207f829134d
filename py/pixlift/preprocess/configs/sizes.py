"""A Hugging Face config's sizes, as each kind of processor reads them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

from pixlift.core import brief
from pixlift.core.arguments.scalars import as_flag, as_integer, as_number_within
from pixlift.geometry.plans import Size
from pixlift.preprocess import fits
from pixlift.preprocess.configs.families import Settings
from pixlift.preprocess.fits import Fit
from pixlift.preprocess.options import as_canvas, as_side

_BOTH, _SHORTEST, _LONGEST = ("height", "width"), ("shortest_edge",), ("longest_edge",)
_EDGES, _MAXIMA = ("longest_edge", "shortest_edge"), ("max_height", "max_width")
# ConvNeXt crops only below this size, and squashes from it on.
CONVNEXT_SQUASHES = 384


def _sides(name: str, value: Any, *forms: tuple[str, ...], square: bool = True) -> dict[str, int]:
    """A size as a dict that has the keys of one of these forms."""
    if isinstance(value, Mapping):
        given = {str(key): side for key, side in value.items() if side is not None}
        sides = {key: as_side(f"{name}'s {key}", side) for key, side in given.items()}
    elif isinstance(value, Integral):
        sides = dict.fromkeys(_BOTH if square else _SHORTEST, as_side(name, value))
    else:
        sides = dict(zip(_BOTH, as_canvas(name, value), strict=True))
    if tuple(sorted(sides)) not in forms:
        expected = ", or ".join(" and ".join(form) for form in forms)
        raise ValueError(f"{name} is {brief(value)}, a form that we lack here; expected {expected}")
    return sides


def height_and_width(name: str, value: Any) -> Size:
    sides = _sides(name, value, _BOTH)
    return as_canvas(name, (sides["height"], sides["width"]))


def _size(config: Settings, *forms: tuple[str, ...]) -> dict[str, int]:
    square = bool(config["default_to_square"])
    return _sides("size", config["size"], *forms, square=square)


def _to_edge(edge: float, longest: int | None = None) -> Fit:
    return Fit(fits.shortest_edge, (max(int(edge), 1),) * 2, longest)


def _plain(config: Settings) -> Fit:
    sides = _size(config, _BOTH, _SHORTEST, _EDGES, _MAXIMA)
    if "shortest_edge" in sides:
        return _to_edge(sides["shortest_edge"], sides.get("longest_edge"))
    if "max_height" in sides:
        return Fit(fits.within_rounded_down, (sides["max_height"], sides["max_width"]))
    return Fit(fits.stretch, (sides["height"], sides["width"]))


def _detr(config: Settings) -> Fit:
    """Older files give the two edges as size and max_size."""
    if not isinstance(config["size"], Integral):
        return _plain(config)
    longest = None if config["max_size"] is None else as_side("max_size", config["max_size"])
    return _to_edge(as_side("size", config["size"]), longest)


def _yolos(config: Settings) -> Fit:
    fit = _detr(config)
    if fit.rule is not fits.shortest_edge:
        return fit
    return replace(fit, rule=fits.yolos_shortest_edge, multiple=16, rounding=math.floor)


def _rounded_up(fit: Fit, config: Settings) -> Fit:
    multiple = max(as_integer("size_divisor", config["size_divisor"], 0, 1 << 20), 1)
    return replace(fit, multiple=multiple, rounding=math.ceil)


def _crop_pct(config: Settings) -> float:
    return as_number_within("crop_pct", config["crop_pct"], 1e-3, 1e3)


def shortest_edge_of(config: Settings) -> int:
    return _size(config, _SHORTEST, _EDGES)["shortest_edge"]


def _convnext(config: Settings) -> Fit:
    edge = shortest_edge_of(config)
    if edge >= CONVNEXT_SQUASHES:
        return Fit(fits.stretch, (edge, edge))
    return _to_edge(edge / _crop_pct(config))


def _levit(config: Settings) -> Fit:
    sides = _size(config, _BOTH, _SHORTEST, _EDGES)
    return _plain(config) if "height" in sides else _to_edge(256 / 224 * sides["shortest_edge"])


def _poolformer(config: Settings) -> Fit:
    if config["crop_pct"] is None:
        return _plain(config)
    sides, crop_pct = _size(config, _BOTH, _SHORTEST, _EDGES), _crop_pct(config)
    if sides.get("height") == sides.get("width"):
        return _to_edge((sides.get("shortest_edge") or sides["height"]) / crop_pct)
    return Fit(fits.stretch, (int(sides["height"] / crop_pct), int(sides["width"] / crop_pct)))


def _dpt(config: Settings) -> Fit:
    sides, flag = _size(config, _BOTH), config["keep_aspect_ratio"]
    keeps_ratio = flag is not None and as_flag("keep_aspect_ratio", flag)
    rule = fits.dpt_least_change if keeps_ratio else fits.dpt_stretch
    multiple = as_side("ensure_multiple_of", config["ensure_multiple_of"])
    return Fit(rule, (sides["height"], sides["width"]), multiple=multiple)


def _glpn(config: Settings) -> Fit:
    multiple = as_side("size_divisor", config["size_divisor"])
    return Fit(fits.keep, multiple=multiple, rounding=math.floor)


def _generic(config: Settings) -> Fit:
    if (divisor := config["size_divisibility"]) is None:
        return _plain(config)
    fit = Fit(fits.keep) if config["size"] is None else _plain(config)
    return replace(fit, multiple=as_side("size_divisibility", divisor), rounding=math.floor)


def _sam(config: Settings) -> Fit:
    return Fit(fits.within_halves_up, (_size(config, _LONGEST, _EDGES)["longest_edge"],) * 2)


SIZINGS: dict[str, Callable[[Settings], Fit]] = {
    "plain": _plain,
    "convnext": _convnext,
    "detr": _detr,
    "dpt": _dpt,
    "generic": _generic,
    "glpn": _glpn,
    "levit": _levit,
    "maskformer": lambda config: _rounded_up(_detr(config), config),
    "poolformer": _poolformer,
    "sam": _sam,
    "textnet": lambda config: _rounded_up(_to_edge(shortest_edge_of(config)), config),
    "yolos": _yolos,
}
