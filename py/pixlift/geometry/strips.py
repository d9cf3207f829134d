"""Going through an image a few rows at a time."""

# Small enough to stay in the cache between one step and the next.
_STRIP_BYTES = 400 << 10


def row_strips(height: int, row_bytes: int) -> list[tuple[int, int]]:
    """Each strip's top row, and the row after its last."""
    step = max(_STRIP_BYTES // row_bytes, 1)
    return [(top, min(top + step, height)) for top in range(0, height, step)]
