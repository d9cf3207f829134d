"""The bounds on sizes: of an array, of a side, and of the strip in which rows are worked on."""

import math

# Of one array. The C++ counts bytes in int32.
MOST_BYTES = 1 << 30
# Of a resize. It keeps the tables of taps, which have up to seven for each pixel along a side,
# within MOST_BYTES.
LONGEST_SIDE = 1 << 21
# Of a picture on a GPU. 4K video fits. A larger one is a photo, which is used once, takes about as
# long to send as to resize, and would take much of a phone's memory there.
MOST_PIXELS_ON_A_GPU = 4096 * 2304
# Small enough to stay in the cache between one step and the next.
_STRIP_BYTES = 400 << 10


def check_limit(what: str, shape: tuple[int, ...], item_size: int) -> None:
    if math.prod(shape) * item_size > MOST_BYTES:
        raise ValueError(
            f"{what} needs an array of shape {shape}, "
            f"which is over the {MOST_BYTES >> 30} GiB limit"
        )


def row_strips(height: int, row_bytes: int) -> list[tuple[int, int]]:
    """Each strip's top row, and the row after its last."""
    step = max(_STRIP_BYTES // row_bytes, 1)
    return [(top, min(top + step, height)) for top in range(0, height, step)]
