"""The objects in a picture."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pixlift.core.arguments.arrays import as_array, as_boxes, as_float32
from pixlift.core.arguments.labels import as_labels
from pixlift.core.arguments.scalars import as_number_within, describe
from pixlift.core.limits import LONGEST_SIDE
from pixlift.core.mask import Mask
from pixlift.core.values import Array, Floats, type_name

# From each attribute that `to_list` gives to its key there.
_KEYS = {
    "boxes": "box",
    "scores": "score",
    "classes": "class",
    "labels": "label",
    "keypoints": "keypoints",
    "quads": "quad",
    "ids": "id",
}


class Detections:
    """N objects, in their picture's pixels. A model gives the likeliest first.

    `len()` is N. An index, a slice, or an array of indices or of bools chooses among them, and
    gives Detections again. Each argument is copied to the attribute of its name, and any but
    `boxes` may be None.

    Args:
        boxes: float32 (N, 4), as x1, y1, x2, y2.
        scores: float32 (N,).
        classes: int32 (N,).
        labels: a string for each object.
        masks: a Mask of bool for each object. Each may be given as an (H, W) array.
        keypoints: float32 (N, K, 3), as x, y and a score.
        quads: float32 (N, 4, 2): the corners of each oriented box, as x, y.
        ids: int32 (N,), which follow an object from frame to frame.

    >>> found = Detections([[0, 0, 8, 4], [2, 2, 6, 6]], [0.75, 0.25], labels=["cat", "dog"])
    >>> found[found.scores > 0.5].to_list()
    [{'box': [0.0, 0.0, 8.0, 4.0], 'score': 0.75, 'label': 'cat'}]
    """

    def __init__(
        self,
        boxes: Any,
        scores: Any = None,
        classes: Any = None,
        labels: Sequence[str] | None = None,
        *,
        masks: Any = None,
        keypoints: Any = None,
        quads: Any = None,
        ids: Any = None,
    ) -> None:
        self.boxes: Floats = as_boxes(boxes, "x1, y1, x2, y2").copy()
        count = len(self.boxes)
        self.scores = _floats("scores", scores, (count,))
        self.classes = _whole_numbers("classes", classes, count)
        self.labels = None if labels is None else as_labels(labels)
        self.masks = None if masks is None else _as_masks(masks)
        self.keypoints = _floats("keypoints", keypoints, (count, "K", 3))
        self.quads = _floats("quads", quads, (count, 4, 2))
        self.ids = _whole_numbers("ids", ids, count)
        for name, items in (("labels", self.labels), ("masks", self.masks)):
            if items is not None and len(items) != count:
                raise ValueError(f"{name} has {len(items)} items; expected {count}, one per box")

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: Any) -> Self:
        if isinstance(index, str | tuple | None) or np.ndim(index) > 1:
            raise TypeError(f"{describe('the index', index)}; expected one that chooses objects")
        chosen = np.arange(len(self))[index].reshape(-1)
        part = copy(self)
        for name in (*_KEYS, "masks"):
            if isinstance(values := getattr(self, name), list):
                setattr(part, name, [values[number] for number in chosen.tolist()])
            elif values is not None:
                setattr(part, name, values[chosen])
        return part

    def __iter__(self) -> Iterator[Self]:
        return (self[number] for number in range(len(self)))

    def grow(self, fraction: float) -> Self:
        """A copy in which each box is this much wider and taller, about its centre.

        0.2 moves each side out by a tenth of the box. A box may then overhang the picture.
        """
        fraction = as_number_within("fraction", fraction, -1, LONGEST_SIDE)
        grown = self[:]
        margins = (self.boxes[:, 2:] - self.boxes[:, :2]) * np.float32(fraction / 2)
        grown.boxes += np.hstack([-margins, margins])
        return grown

    def to_list(self) -> list[dict[str, Any]]:
        """A dict of plain values for each object. A worker sends Detections to its page as this.

        Its keys are those of "box", "score", "class", "label", "keypoints", "quad" and "id" that
        are known. Masks are not in it.
        """
        columns = {
            key: values if isinstance(values, list) else values.tolist()
            for name, key in _KEYS.items()
            if (values := getattr(self, name)) is not None
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def __repr__(self) -> str:
        known = [name for name in (*_KEYS, "masks") if getattr(self, name) is not None]
        return f"<pixlift.Detections: {len(self)}, with {', '.join(known)}>"


def _shaped(name: str, values: Array, shape: tuple[int | str, ...]) -> Array:
    """A string in `shape` stands for any length."""
    if values.shape == (0,) and not shape[0]:
        return values.reshape([0 if isinstance(length, str) else length for length in shape])
    pairs = zip(values.shape, shape, strict=False)
    if values.ndim != len(shape) or any(n != m for n, m in pairs if isinstance(m, int)):
        expected = str(shape).replace("'", "")
        raise ValueError(f"{name} has shape {values.shape}; expected {expected}, one per box")
    return values


def _floats(name: str, value: Any, shape: tuple[int | str, ...]) -> Floats | None:
    return None if value is None else _shaped(name, as_float32(name, value), shape).copy()


def _whole_numbers(name: str, value: Any, count: int) -> NDArray[np.int32] | None:
    if value is None:
        return None
    given = _shaped(name, as_array(name, value), (count,))
    with np.errstate(invalid="ignore"):
        numbers = given.astype(np.int32)
    if not np.array_equal(numbers, given):
        raise ValueError(f"{describe(name, given.tolist())}; expected whole numbers that fit int32")
    return numbers


def _as_masks(value: Any) -> list[Mask]:
    if not isinstance(value, list | tuple) and (value := as_array("masks", value)).ndim != 3:
        raise ValueError(f"masks has shape {value.shape}; expected (N, H, W), or a list")
    masks = []
    for number, one in enumerate(value):
        try:
            masks.append(one if isinstance(one, Mask) else Mask(one))
        except (TypeError, ValueError) as error:
            raise type(error)(f"masks[{number}] is {type_name(one)}, and its {error}") from None
        if masks[-1].dtype != bool:
            raise TypeError(f"masks[{number}] does not hold bools; pass it as mask > threshold")
    return masks
