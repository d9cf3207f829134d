"""The size that an image is resized to. Each rule rounds step for step as its library does."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pixlift.geometry.plans import Size

Exact = tuple[float, float]
Sizing = Callable[["Fit", Size], Exact]  # no closure or lambda, which pickle would refuse


@dataclass(frozen=True)
class Fit:
    rule: Sizing
    size: Size = (1, 1)  # for the rules that take one number, it stands twice
    longest_edge: int | None = None
    enlarge: bool = True
    shrink: bool = True
    multiple: int = 1
    rounding: Callable[[float], int] = round  # to that multiple

    def resized(self, old: Size) -> Size:
        down, across = (
            max(self.rounding(side / self.multiple), 1) for side in self.rule(self, old)
        )
        return down * self.multiple, across * self.multiple

    def allowed(self, wanted: float, same: float) -> float:
        """`wanted`, unless that is a change from `same` in a direction that is barred."""
        return wanted if (self.enlarge if wanted > same else self.shrink) else same


def keep(fit: Fit, old: Size) -> Exact:
    return old


def stretch(fit: Fit, old: Size) -> Exact:
    return fit.size


def _gains(fit: Fit, old: Size) -> Exact:
    return fit.size[0] / old[0], fit.size[1] / old[1]


def _within(rounding: Callable[[float], int], fit: Fit, old: Size) -> Exact:
    gain = fit.allowed(min(_gains(fit, old)), 1)
    return rounding(old[0] * gain), rounding(old[1] * gain)


def _halves_up(side: float) -> int:
    return int(side + 0.5)


within: Sizing = partial(_within, round)
within_rounded_down: Sizing = partial(_within, int)
within_halves_up: Sizing = partial(_within, _halves_up)


def height(fit: Fit, old: Size) -> Exact:
    new = int(fit.allowed(fit.size[0], old[0]))
    return new, min(-(-old[1] * new // old[0]), fit.longest_edge or math.inf)


def _as_it_lies(old: Size, short: float, long: float) -> Exact:
    return (long, short) if old[1] < old[0] else (short, long)


def _capped_edge(fit: Fit, old: Size) -> Exact:
    short, long = sorted(old)
    edge = float(fit.allowed(fit.size[0], short))
    if fit.longest_edge and long / short * edge > fit.longest_edge:
        edge = fit.longest_edge * short / long
    return _as_it_lies(old, round(edge), int(edge * long / short))


def shortest_edge(fit: Fit, old: Size) -> Exact:
    """As in transformers."""
    new = _capped_edge(fit, old)
    return old if new[old[1] < old[0]] == min(old) else new


def yolos_shortest_edge(fit: Fit, old: Size) -> Exact:
    return _capped_edge(fit, old) if old[1] < old[0] else shortest_edge(fit, old)


def torchvision_shortest_edge(fit: Fit, old: Size) -> Exact:
    short, long = sorted(old)
    edge = fit.allowed(fit.size[0], short)
    other = int(edge * long / short)
    if fit.longest_edge and other > fit.longest_edge:
        edge, other = int(fit.longest_edge * edge / other), fit.longest_edge
    return _as_it_lies(old, edge, other)


def dpt_stretch(fit: Fit, old: Size) -> Exact:
    down, across = _gains(fit, old)
    return down * old[0], across * old[1]


def dpt_least_change(fit: Fit, old: Size) -> Exact:
    gain = min(_gains(fit, old), key=lambda gain: abs(1 - gain))
    return gain * old[0], gain * old[1]


def _by_ratio(choose: Callable[[float, float], float], fit: Fit, old: Size) -> Exact:
    ratio = choose(old[0] / fit.size[0], old[1] / fit.size[1])
    return old[0] / ratio, old[1] / ratio


timm_within: Sizing = partial(_by_ratio, max)
timm_cover: Sizing = partial(_by_ratio, min)
