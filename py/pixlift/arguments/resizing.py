"""Whether a resize is one that exists, and is within the limits."""

from typing import Any

import numpy as np

from pixlift.arguments.scalars import as_choice, describe
from pixlift.geometry.like import LIBRARIES
from pixlift.geometry.like.tensorflow import SAMPLINGS
from pixlift.geometry.plans import Job
from pixlift.limits import LONGEST_SIDE, check_limit

_WHAT_EXISTS = (
    "; ".join(f"like={like!r} with {', '.join(one.methods)}" for like, one in LIBRARIES.items())
    + "; each for uint8 and float32 images, and Pillow's uint8 with 1, 3 or 4 channels"
)


def check_method(method: Any, like: Any) -> None:
    for name, value in (("like", like), ("method", method)):
        if not isinstance(value, str):
            raise TypeError(f"{describe(name, value)}; expected a name. There is: {_WHAT_EXISTS}")
    if like not in LIBRARIES or method not in LIBRARIES[like].methods:
        asked = f"{describe('method', method)} and {describe('like', like)}"
        raise ValueError(f"{asked}, which is no resize that we have. There is: {_WHAT_EXISTS}")


def check_sampling(sampling: Any, like: str) -> None:
    if as_choice("sampling", sampling, SAMPLINGS) not in LIBRARIES[like].samplings:
        having = " or ".join(repr(n) for n, one in LIBRARIES.items() if sampling in one.samplings)
        raise ValueError(f"sampling is {sampling!r}, which only like={having} has")


def check_dtype(dtype: np.dtype[Any]) -> None:
    if dtype not in (np.uint8, np.float32):
        raise TypeError(f"image has dtype {dtype}. There is: {_WHAT_EXISTS}")


def check_channels(channels: int, dtype: np.dtype[Any], like: str) -> None:
    allowed = LIBRARIES[like].byte_channels
    if allowed and dtype == np.uint8 and channels not in allowed:
        raise ValueError(f"image has {channels} channels. There is: {_WHAT_EXISTS}")


def check_job(job: Job, channels: int) -> None:
    """Refuse a resize that would need too large a table, or image between its passes."""
    plan, rows, columns = job
    if max(rows.old, rows.new, columns.old, columns.new) > LONGEST_SIDE:
        raise ValueError(
            f"image goes from {rows.old, columns.old} to size {rows.new, columns.new}; "
            f"a side's limit is {LONGEST_SIDE}"
        )
    if plan.arithmetic == "pillow passes" and not plan.down_first:
        check_limit("size, between the two passes,", (rows.old, len(columns.outputs), channels), 1)
