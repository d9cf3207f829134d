import numpy as np
from numpy.typing import NDArray


def kernel(
    backend: object,
    *,
    boxes: NDArray[np.float32],
    classes: NDArray[np.int32],
    iou_threshold: float,
    max_boxes: int,
    **_: object,
) -> NDArray[np.int32]:
    """The places of the boxes to keep. They are in order of score, with the lesser corner first."""
    kept: list[int] = []
    left = np.arange(len(boxes))
    with np.errstate(all="ignore"):  # with an empty box the ratio is 0 or NaN, and drops nothing
        areas = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
        while len(left) and len(kept) < max_boxes:
            best, left = left[0], left[1:]
            kept.append(best)
            starts = np.maximum(boxes[left, :2], boxes[best, :2])
            sides = np.maximum(np.minimum(boxes[left, 2:], boxes[best, 2:]) - starts, 0)
            shared = sides[:, 0] * sides[:, 1]
            overlaps = shared / (areas[left] + areas[best] - shared) > np.float32(iou_threshold)
            left = left[~(overlaps & (classes[left] == classes[best]))]
    return np.array(kept, np.int32)
