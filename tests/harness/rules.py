"""The kinds of argument that the manual describes, stated without any of pixlift's code.

A rule takes a plain value, and returns it in the form that the arithmetic wants or raises Refused.
"""

import math

import numpy as np

from tests.harness.samples import over_white
from tests.harness.strange import INF

FLOAT32_MAX = float(np.finfo(np.float32).max)


class Refused(Exception):
    """The manual does not allow this."""


def need(condition):
    if not condition:
        raise Refused


def need_room(*shape, item_size=4):
    need(math.prod(shape) * item_size <= 1 << 30)


def where(holds):
    def rule(value):
        need(holds(value))
        return value

    return rule


def either(first, second):
    def rule(value):
        try:
            return first(value)
        except Refused:
            return second(value)

    return rule


def optional(rule):
    return either(where(lambda value: value is None), rule)


def instance(kind):
    return where(lambda value: isinstance(value, kind))


def one_of(*names):
    return where(lambda value: isinstance(value, str) and value in names)


def integer(least, most=INF):
    """Neither a bool nor a whole float is one."""
    return where(lambda value: type(value) is int and least <= value <= most)


def number(least=-INF, most=INF):
    """Not NaN, nor a bool, nor an integer that no float holds."""
    return where(
        lambda value: (
            (type(value) is float or (type(value) is int and value.bit_length() < 1024))
            and least <= value <= most
        )
    )


flag, text = instance(bool), instance(str)
# A value that the strange ones have no stand-in for, such as a canvas or a model.
no_other = where(lambda value: False)


def size(value):
    need(isinstance(value, list | tuple) and len(value) == 2)
    return tuple(map(integer(1), value))


def size_or_side(value):
    return size((value, value) if type(value) is int else value)


def array(value):
    need(isinstance(value, list | tuple | range | np.ndarray))
    try:
        values = np.array(value)
    except ValueError:
        raise Refused from None
    need(values.dtype.kind in "buif")
    return values


def vector(value):
    need((values := array(value)).ndim == 1)
    return values


def coordinates(columns):
    """(..., columns), where an empty list is no rows."""

    def rule(value):
        values = array(value).astype(float)
        values = values.reshape(0, columns) if values.shape == (0,) else values
        need(values.shape[-1:] == (columns,))
        return values

    return rule


def boxes(value):
    values = coordinates(4)(value)
    need(values.ndim == 2 and (abs(values) <= FLOAT32_MAX).all())
    return values


def not_fractions(values):
    """Of the boxes that have an area, one at least is off the first pixel, or all are whole."""
    rows = values.reshape(-1, 4)
    telling = rows[(rows[:, :2] != rows[:, 2:]).all(axis=1)]
    need(not (abs(telling - 0.5) <= 0.6).all() or not (telling % 1).any())
    return values


def per_channel(value):
    """One finite float32, or three. As in any array, a bool is a number."""
    values = np.float64(either(either(number(), flag), array)(value))
    need(values.shape in ((), (1,), (3,)) and (abs(values) <= FLOAT32_MAX).all())
    return np.broadcast_to(values, 3)


def colour(value):
    """A number, or one for each of any number of channels."""
    need(isinstance(value, int | float) or array(value).ndim < 2)
    return value


def plane(value):
    need((values := array(value)).ndim == 2 or values.shape[2:] == (1,))
    return values


def matrices(value):
    values = array(value)
    need(values.shape == (0,) or (values.ndim < 4 and values.shape[-2:] in ((2, 3), (3, 3))))
    need(np.isfinite(values).all())
    return values


def source(value):
    """Its RGBA."""
    need(isinstance(value, dict) and value.keys() == {"data", "height", "width"})
    need(len(value["data"]) == value["height"] * value["width"] * 4)
    return np.frombuffer(value["data"], np.uint8).reshape(value["height"], value["width"], 4)


def image(ranks, dtypes=None, channels=None, *, as_it_looks=False):
    """An array with some pixels, or a source, which counts as RGB."""

    def rule(value):
        if isinstance(value, dict):
            pixels = over_white(source(value)) if as_it_looks else source(value)[..., :3]
        else:
            pixels = array(value)
        need(pixels.ndim in ranks and 0 not in pixels.shape[-3:])
        need(dtypes is None or pixels.dtype.name in dtypes)
        need(channels is None or pixels.ndim == 2 or pixels.shape[-1] in channels)
        return pixels

    return rule
