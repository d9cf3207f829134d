import operator
from typing import Any

import numpy as np

from pixlift.backends.wasm.buffers import address, dense, output, view
from pixlift.backends.wasm.library import library
from pixlift.browser.pixels import STRIP_BYTES, Source
from pixlift.geometry.boxes import rows_touched


def kernel(
    backend: object,
    *,
    image: Any,
    boxes: Any,
    box_indices: Any,
    crop_size: tuple[int, int],
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
    out: Any = None,
    **_: object,
) -> Any:
    count = len(boxes)
    boxes = dense("boxes", boxes, np.float32, (count, 4))
    indices = dense("box_indices", box_indices, np.int32, (count,))
    if isinstance(image, Source):
        is_large = image.height * image.width * 4 > STRIP_BYTES
        image = image.rgba(rows_touched(boxes, image.height) if is_large else None)[None, ..., :3]
    image = np.asarray(image)
    height, width = map(operator.index, crop_size)
    if image.ndim != 4 or height < 1 or width < 1:
        raise ValueError(f"cannot make crops of {crop_size} from an image of shape {image.shape}")
    # Seen as unsigned, a negative index is too large as well.
    if np.count_nonzero(indices.view(np.uint32) >= len(image)):
        raise ValueError(f"box_indices reach outside a batch of {len(image)}")
    crops = output(out, (count, height, width, image.shape[3]), np.float32)
    if out is not None:  # in case it overlaps them, and so changes them after they were checked
        boxes, indices = boxes.copy(), indices.copy()
    if not count:
        return crops
    lib = library()
    done = lib.crop(
        view(image),
        image.strides[0],
        address(boxes),
        address(indices) if len(image) > 1 else None,
        count,
        height,
        width,
        method == "nearest",
        extrapolation_value,
        address(crops),
        lib.workspace,
    )
    return crops if done else NotImplemented
