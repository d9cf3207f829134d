"""An image array among a call's results that is to reach the page as a Frame does."""

from typing import Any, NamedTuple


class Picture(NamedTuple):
    """Anything that `draw` takes. The page gets an ImageBitmap, in which an array has its alpha."""

    image: Any
