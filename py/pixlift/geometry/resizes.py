"""Planning a resize, and refusing one that its library does not have, or that is too large."""

from typing import Any

import numpy as np

from pixlift.core import LONGEST_SIDE, check_limit
from pixlift.core.arguments.images import Image
from pixlift.core.arguments.scalars import as_choice, describe
from pixlift.geometry.like import LIBRARIES
from pixlift.geometry.like.tensorflow import SAMPLINGS
from pixlift.geometry.plans import Job, Request, Size


def plan_resize(
    image: Image, size: Size, method: str, like: str, sampling: str
) -> tuple[Job, np.dtype[Any]]:
    """The job, and the dtype of its result."""
    library, (height, width, channels) = LIBRARIES[like], image.shape[-3:]
    job = library.job(Request((height, width), size, channels, image.dtype, method, sampling))
    return job, library.result_dtype(image.dtype, method)


def check_method(method: object, like: object) -> None:
    methods = LIBRARIES[as_choice("like", like, LIBRARIES)].methods
    if isinstance(method, str) and method not in methods:
        near = {n: one for n, one in LIBRARIES.items() if n == like or method in one.methods}
        raise ValueError(
            f"{describe('method', method)}, which like={like!r} does not have. There is: "
            + "; ".join(f"like={n!r} with {', '.join(one.methods)}" for n, one in near.items())
        )
    as_choice("method", method, methods)


def check_sampling(sampling: object, like: str) -> None:
    if as_choice("sampling", sampling, SAMPLINGS) not in LIBRARIES[like].samplings:
        having = " or ".join(repr(n) for n, one in LIBRARIES.items() if sampling in one.samplings)
        raise ValueError(f"sampling is {sampling!r}, which only like={having} has")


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
