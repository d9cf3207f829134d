"""The arguments whose checks take geometry: a resize and its limits, and a warp's matrices."""

from typing import Any

import numpy as np

from pixlift.core.arguments.geometry import as_doubles, first_of, indexed
from pixlift.core.arguments.images import wrong_dtype
from pixlift.core.arguments.scalars import as_choice, describe
from pixlift.core.limits import LONGEST_SIDE, check_limit
from pixlift.core.values import Doubles
from pixlift.geometry.like import LIBRARIES
from pixlift.geometry.like.tensorflow import SAMPLINGS
from pixlift.geometry.plans import Job
from pixlift.geometry.transforms import inverted


def check_method(method: Any, like: Any) -> None:
    methods = LIBRARIES[as_choice("like", like, LIBRARIES)].methods
    if isinstance(method, str) and method not in methods:
        near = {n: one for n, one in LIBRARIES.items() if n == like or method in one.methods}
        raise ValueError(
            f"{describe('method', method)}, which like={like!r} does not have. There is: "
            + "; ".join(f"like={n!r} with {', '.join(one.methods)}" for n, one in near.items())
        )
    as_choice("method", method, methods)


def check_sampling(sampling: Any, like: str) -> None:
    if as_choice("sampling", sampling, SAMPLINGS) not in LIBRARIES[like].samplings:
        having = " or ".join(repr(n) for n, one in LIBRARIES.items() if sampling in one.samplings)
        raise ValueError(f"sampling is {sampling!r}, which only like={having} has")


def check_dtype(dtype: np.dtype[Any]) -> None:
    if dtype not in (np.uint8, np.float32):
        raise TypeError(wrong_dtype(dtype, "uint8 or float32"))


def check_channels(channels: int, dtype: np.dtype[Any], like: str) -> None:
    allowed = LIBRARIES[like].byte_channels
    if allowed and dtype == np.uint8 and channels not in allowed:
        raise ValueError(
            f"image has {channels} channels, and like={like!r} takes uint8 with "
            f"{' or '.join(map(str, allowed))}; use like='opencv', or image.astype(np.float32)"
        )


def check_job(job: Job, channels: int) -> None:
    """Refuse a resize that would need too large a table, or image between its passes."""
    plan, rows, columns = job
    if max(rows.old, rows.new, columns.old, columns.new) > LONGEST_SIDE:
        raise ValueError(
            f"image goes from {rows.old, columns.old} to size {rows.new, columns.new}; "
            f"a side's limit is {LONGEST_SIDE}"
        )
    if plan.arithmetic.endswith("passes") and not plan.down_first:
        check_limit("size, between the two passes,", (rows.old, len(columns.outputs), channels), 1)


def as_matrices(name: str, value: Any) -> tuple[Doubles, Doubles, bool]:
    """(B, 3, 3) matrices and their inverses, and whether `value` was a stack of them."""
    given = as_doubles(name, value)
    if given.shape == (0,):
        given = given.reshape(0, 3, 3)
    if given.ndim not in (2, 3) or given.shape[-2:] not in ((2, 3), (3, 3)):
        raise ValueError(
            f"{name} has shape {given.shape}; expected (2, 3) or (3, 3), or a stack of either"
        )
    matrices = np.zeros((len(given) if given.ndim == 3 else 1, 3, 3))
    matrices[:, 2, 2], matrices[:, : given.shape[-2]] = 1, given
    inverses = inverted(matrices)
    if not (is_finite := np.isfinite(inverses)).all():
        index = first_of(~is_finite)[: given.ndim - 2]
        why = "is singular" if np.isfinite(given[index]).all() else "is not finite"
        raise ValueError(
            f"{indexed(name, index)} {why}, so it cannot be undone: {given[index].tolist()}"
        )
    return matrices, inverses, given.ndim == 3
