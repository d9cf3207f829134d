"""The checks that several ops share."""

from typing import Any

import numpy as np

from pixlift.core import Doubles
from pixlift.core.arguments.geometry import as_doubles, first_of, indexed
from pixlift.core.arguments.images import wrong_dtype
from pixlift.geometry.transforms import inverted


def check_dtype(dtype: np.dtype[Any]) -> None:
    if dtype not in (np.uint8, np.float32):
        raise TypeError(wrong_dtype(dtype, "uint8 or float32"))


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
