import operator
from typing import Any

import numpy as np

from pixlift.backends.wasm.buffers import Array, address, dense, output, source_view, view
from pixlift.backends.wasm.library import library
from pixlift.browser.sources.pixels import STRIP_BYTES, Source, Span, row_strips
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
    count, (height, width) = len(boxes), map(operator.index, crop_size)
    boxes = dense("boxes", boxes, np.float32, (count, 4))
    indices = dense("box_indices", box_indices, np.int32, (count,))
    if not isinstance(image, Source):
        image = np.asarray(image)
    shape = (1, *image.shape) if isinstance(image, Source) else image.shape
    if len(shape) != 4 or height < 1 or width < 1:
        raise ValueError(f"cannot make crops of {crop_size} from an image of shape {image.shape}")
    # Seen as unsigned, a negative index is too large as well.
    if np.count_nonzero(indices.view(np.uint32) >= shape[0]):
        raise ValueError(f"box_indices reach outside a batch of {shape[0]}")
    crops, lib = output(out, (count, height, width, shape[3]), np.float32), library()
    if out is not None:  # in case it overlaps them, and so changes them after they were checked
        boxes, indices = boxes.copy(), indices.copy()
    if not count:
        return crops

    how = (height, width, method == "nearest", extrapolation_value)
    if isinstance(image, Source):
        is_large = image.height * image.width * 4 > STRIP_BYTES
        if is_large and _crop_in_strips(image, boxes, how, crops):
            return crops
        image = image.rgba(rows_touched(boxes, image.height) if is_large else None)[None, ..., :3]
    inputs = (
        view(image),
        image.strides[0],
        address(boxes),
        address(indices) if shape[0] > 1 else None,
    )
    done = lib.crop(*inputs, count, *how, address(crops), lib.workspace)
    return crops if done else NotImplemented


def _crop_in_strips(source: Source, boxes: Array, how: tuple[Any, ...], crops: Array) -> bool:
    """Crop without holding the frame. If the crops are many and small, do nothing and say False.

    The source is read once for each group of boxes that the kernel takes at a time. That pays only
    while a group's crops outweigh the frame.
    """
    lib, image = library(), source_view(source, source.width)
    while count := len(boxes):
        taken = lib.crop_begin(image, address(boxes), count, *how, address(crops), lib.workspace)
        if taken < count and crops[:taken].nbytes < source.height * source.width * 4:
            return False
        # Even boxes that touch no row have their fill to write.
        _feed(source, rows_touched(boxes[:taken], source.height) or [(0, 1)])
        boxes, crops = boxes[taken:], crops[taken:]
    return True


def _feed(source: Source, rows: list[Span]) -> None:
    """Give the kernel a strip at a time, so that each is still in the cache when it is sampled."""
    lib, height = library(), source.height
    strips = [strip for span in rows for strip in row_strips(range(*span), 4 * source.width)]
    spans = [(top, min(end + 1, height)) for top, end in strips]  # a sample needs the next row too
    ends = [*(end for _, end in strips[:-1]), height]
    for (top, bottom), end, rgba in zip(spans, ends, source.stream(spans), strict=True):
        lib.crop_rows(rgba, top, bottom, end, lib.workspace)
