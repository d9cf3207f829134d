"""The caller's `out=`."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pixlift.core.pixels import HeldPixels
from pixlift.core.values import Array, type_name


def _overlap(first: Array, second: Array) -> bool:
    try:
        return bool(np.shares_memory(first, second, max_work=10_000))  # type: ignore[arg-type, unused-ignore]
    except np.exceptions.TooHardError:
        return True


def check_out(out: Any, shape: tuple[int, ...], dtype: DTypeLike, *inputs: Any) -> Array | None:
    """Check the caller's `out`, and return it if a kernel can write straight into it."""
    if out is None:
        return None
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out is {type_name(out)}; expected an ndarray")
    if out.shape != shape or out.dtype != dtype:
        raise ValueError(f"out is {out.dtype} {out.shape}; expected {np.dtype(dtype)} {shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    for given in inputs:
        array = given.frame if isinstance(given, HeldPixels) else given
        if isinstance(array, np.ndarray) and _overlap(out, array):
            raise ValueError("out overlaps an input; give it memory of its own")
    return np.asarray(out) if out.flags.c_contiguous and out.flags.aligned else None
