"""From logits to scores, and the best of those."""

import numpy as np

from pixlift.core import Array, Floats


def sigmoid(logits: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-logits)), np.float32)


def softmax(logits: Floats) -> Floats:
    """Along the last axis."""
    with np.errstate(invalid="ignore"):
        powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return np.asarray(powers / powers.sum(axis=-1, keepdims=True), np.float32)


def best(scores: Floats, most: int | None = None) -> Array:
    """The indices of the highest scores, from the highest. Of equal ones, the lower index wins."""
    return np.argsort(-scores, kind="stable")[:most]
