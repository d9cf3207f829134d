"""The size limits."""

import math

# Of one array. The C++ counts bytes in int32.
MOST_BYTES = 1 << 30
# Of a resize. It keeps the tables of taps, which have up to seven for each pixel along a side,
# within MOST_BYTES.
LONGEST_SIDE = 1 << 21


def check_limit(what: str, shape: tuple[int, ...], item_size: int) -> None:
    if math.prod(shape) * item_size > MOST_BYTES:
        raise ValueError(
            f"{what} needs an array of shape {shape}, "
            f"which is over the {MOST_BYTES >> 30} GiB limit"
        )
