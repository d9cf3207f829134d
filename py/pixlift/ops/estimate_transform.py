"""estimate_transform: the matrix that takes some points closest to others."""

from typing import Any

import numpy as np

from pixlift.core import Doubles, check_limit
from pixlift.core.arguments.geometry import as_points, first_of, indexed
from pixlift.core.arguments.scalars import as_choice

_LEAST_POINTS = {"similarity": 2, "affine": 3, "perspective": 4}
# Points that are this close to a line, for their spread, are on it to within float32.
_FLAT = 1e-7


def estimate_transform(source_points: Any, target_points: Any, kind: str = "similarity") -> Doubles:
    """The matrix for `warp` that takes each source point to its target, by least squares.

    Args:
        source_points, target_points: (..., K, 2) as x, y. Their leading axes broadcast, so many
            faces can share one template.
        kind: "similarity", which turns, scales and shifts but never mirrors, from 2 points or more;
            "affine", from 3; or "perspective", from 4.

    Returns:
        float64 (..., 3, 3).

    >>> estimate_transform([[0, 0], [1, 0]], [[5, 5], [7, 5]]).round(9) + 0
    array([[2., 0., 5.],
           [0., 2., 5.],
           [0., 0., 1.]])
    """
    least = _LEAST_POINTS[as_choice("kind", kind, _LEAST_POINTS)]
    source = as_points("source_points", source_points)
    target = as_points("target_points", target_points)
    shapes = f"source_points has shape {source.shape} and target_points {target.shape}"
    if min(source.ndim, target.ndim) < 2 or not least <= source.shape[-2] == target.shape[-2]:
        raise ValueError(
            f"{shapes}; expected (..., K, 2) for one K, of {least} or more for {kind!r}"
        )
    try:
        source, target = np.broadcast_arrays(source, target)
    except ValueError:
        raise ValueError(f"{shapes}, whose leading axes do not broadcast") from None
    check_limit("source_points", (*source.shape, 9), 8)

    source, from_source = _normalised("source_points", source)
    target, from_target = _normalised("target_points", target)
    if kind == "similarity":
        fitted = _similarity(source, target)
    else:
        fitted = _direct_fit(source, target, 8 if kind == "perspective" else 6)
    sizes = np.linalg.svd(fitted, compute_uv=False)
    if (is_flat := sizes[..., -1] <= _FLAT * sizes[..., 0]).any():
        raise ValueError(
            f"{indexed('source_points', first_of(is_flat))} and their targets fix no {kind} "
            "transform: too many of them lie on one line, or they are in another order"
        )
    matrices = np.linalg.inv(from_target) @ fitted @ from_source
    last = matrices[..., 2:, 2:]
    return np.asarray(matrices / np.where(last == 0, 1, last))


def _normalised(name: str, points: Doubles) -> tuple[Doubles, Doubles]:
    """The points about their centre with a spread of 1, and the matrix that puts them there."""
    centre = points.mean(axis=-2, keepdims=True)
    spread = np.sqrt(((points - centre) ** 2).mean(axis=(-2, -1), keepdims=True))
    if (is_one := spread <= 1e-12 * abs(centre).max(axis=-1, keepdims=True)).any():
        raise ValueError(f"{indexed(name, first_of(is_one)[:-2])} are all one point")
    matrix = np.zeros((*points.shape[:-2], 3, 3))
    matrix[..., :2, :2], matrix[..., 2, 2] = np.eye(2) / spread, 1
    matrix[..., :2, 2] = (-centre / spread)[..., 0, :]
    return (points - centre) / spread, matrix


def _similarity(source: Doubles, target: Doubles) -> Doubles:
    """Umeyama's fit. In a plane, a turn with a scale is a product with one complex number."""
    before, after = (points[..., 0] + 1j * points[..., 1] for points in (source, target))
    factor = (before.conj() * after).sum(axis=-1) / (abs(before) ** 2).sum(axis=-1)
    matrix = np.zeros((*factor.shape, 3, 3))
    matrix[..., 0, 0] = matrix[..., 1, 1] = factor.real
    matrix[..., 0, 1], matrix[..., 1, 0], matrix[..., 2, 2] = -factor.imag, factor.imag, 1
    return matrix


def _direct_fit(source: Doubles, target: Doubles, free: int) -> Doubles:
    """Total least squares, as in scikit-image, for the matrix's first `free` values and its last.

    It is all zeros where the points leave more than one answer.
    """
    points = np.concatenate([source, np.ones_like(source[..., :1])], axis=-1)
    zeros, unknowns = np.zeros_like(points), [*range(free), 8]
    of_x = np.concatenate([points, zeros, -target[..., :1] * points], axis=-1)
    of_y = np.concatenate([zeros, points, -target[..., 1:] * points], axis=-1)
    # With a row of zeros, there are as many equations as unknowns even for the fewest points.
    equations = np.concatenate([of_x, of_y, 0 * of_x[..., :1, :]], axis=-2)[..., unknowns]
    _, sizes, directions = np.linalg.svd(equations, full_matrices=False)
    values = np.zeros((*source.shape[:-2], 9))
    values[..., unknowns] = directions[..., -1, :] * (sizes[..., -2:-1] > _FLAT * sizes[..., :1])
    return values.reshape(*source.shape[:-2], 3, 3)
