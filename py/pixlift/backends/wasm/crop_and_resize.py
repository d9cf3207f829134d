import operator

import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm import rows
from pixlift.backends.wasm.buffers import dense, output
from pixlift.backends.wasm.library import library
from pixlift.core import Array, Source
from pixlift.core.addresses import address
from pixlift.core.arguments.images import Image

# The C++ goes down the image once for each group of about so many boxes.
_BOXES_AT_ONCE = 64


@kernels.crop_and_resize.kernel
def kernel(
    backend: object,
    *,
    image: Image,
    boxes: Array,
    box_indices: Array,
    crop_size: tuple[int, int],
    method: str,
    extrapolation_value: float,
    sampling: str = "align_corners",
    out: Array | None,
    **_: object,
) -> Array:
    count, (height, width) = len(boxes), map(operator.index, crop_size)
    boxes = dense("boxes", boxes, np.float32, (count, 4))
    indices = dense("box_indices", box_indices, np.int32, (count,))
    image = image if isinstance(image, Source) else np.asarray(image)
    shape = image.shape if isinstance(image, np.ndarray) else (1, *image.shape)
    if len(shape) != 4 or height < 1 or width < 1:
        raise ValueError(f"cannot make crops of {crop_size} from an image of shape {image.shape}")
    # Seen as unsigned, a negative index is too large as well.
    if np.count_nonzero(indices.view(np.uint32) >= shape[0]):
        raise ValueError(f"box_indices reach outside a batch of {shape[0]}")
    crops = output(out, (count, height, width, shape[3]), np.float32)
    if out is not None:  # in case it overlaps them, and so changes them after they were checked
        boxes, indices = boxes.copy(), indices.copy()
    if not count:
        return crops

    # Reading the image again for each group pays only while a group's crops outweigh it.
    if crops[:_BOXES_AT_ONCE].nbytes < shape[1] * shape[2] * 4:
        image = rows.for_passes(image, count / _BOXES_AT_ONCE)
    done = rows.run(
        library().crop,
        image,
        image.strides[0] if isinstance(image, np.ndarray) else 0,
        address(boxes),
        address(indices) if shape[0] > 1 else None,
        count,
        height,
        width,
        method == "nearest",
        sampling == "half_pixel",
        extrapolation_value,
        address(crops),
    )
    return crops if done else NotImplemented
