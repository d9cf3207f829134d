"""Whether a resize is one that exists, and is within the limits."""

from typing import Any

import numpy as np

from pixlift.arguments.scalars import describe
from pixlift.geometry.resizing import METHODS
from pixlift.limits import LONGEST_SIDE, check_limit

_WHAT_EXISTS = (
    "; ".join(f"like={like!r} with {', '.join(methods)}" for like, methods in METHODS.items())
    + "; each for uint8 and float32 images, and Pillow's uint8 with 1, 3 or 4 channels"
)


def check_method(method: Any, like: Any) -> None:
    for name, value in (("like", like), ("method", method)):
        if not isinstance(value, str):
            raise TypeError(f"{describe(name, value)}; expected a name. There is: {_WHAT_EXISTS}")
    if method not in METHODS.get(like, ()):
        asked = f"{describe('method', method)} and {describe('like', like)}"
        raise ValueError(f"{asked}, which is no resize that we have. There is: {_WHAT_EXISTS}")


def check_dtype(dtype: np.dtype[Any]) -> None:
    if dtype not in (np.uint8, np.float32):
        raise TypeError(f"image has dtype {dtype}. There is: {_WHAT_EXISTS}")


def check_channels(channels: int, dtype: np.dtype[Any], like: str) -> None:
    if like.startswith("pillow") and dtype == np.uint8 and channels not in (1, 3, 4):
        raise ValueError(f"image has {channels} channels. There is: {_WHAT_EXISTS}")


def check_sizes(shape: tuple[int, ...], size: tuple[int, int], like: str) -> None:
    """Refuse a resize that would need too large a table, or image between its passes."""
    if max(*shape[:2], *size) > LONGEST_SIDE:
        raise ValueError(
            f"image goes from {shape[:2]} to size {size}; a side's limit is {LONGEST_SIDE}"
        )
    if like == "pillow12":
        check_limit("size, between the two passes,", (shape[0], size[1], shape[2]), 1)
