"""A job as the integers of the C++'s Job, which checks them and works out its own taps."""

from functools import cache

from pixlift.backends.wasm.library import library
from pixlift.geometry.plans import Job


@cache
def _number_of(name: str) -> int:
    return int(library().number_of(name.encode()))


def integers(job: Job, top: int = 0, left: int = 0, down: int = 0, across: int = 0) -> list[int]:
    """Its input starts at `top` and `left`, and its whole result would at `down` and `across`."""
    plan, rows, columns = job
    ys, xs = rows.outputs, columns.outputs
    return [
        *(_number_of(plan.arithmetic), plan.down_first, plan.premultiply, plan.weight_bits),
        *(_number_of(plan.down.name), rows.old, rows.new, ys.start, len(ys)),
        *(_number_of(plan.across.name), columns.old, columns.new, xs.start, len(xs)),
        *(top, left, down + ys.start, across + xs.start),
    ]
