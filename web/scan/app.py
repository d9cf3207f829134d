from functools import partial
from typing import Any

import numpy as np

import pixlift

as_picture = partial(pixlift.Preprocessor, layout="NHWC", dtype=np.uint8, background=(255,) * 3)
shrink = as_picture(1000, fit="longest_edge", enlarge=False)
straighten = as_picture(None)
photo: dict[str, Any] = {}


async def take(source: object) -> None:
    """Keep a photo or a camera's frame, and a small copy that is quick to preview."""
    full = await pixlift.snapshot(source)
    photo.update(full=full, small=shrink(full).batch[0])


def page_in(image: Any, corners: list[list[float]]) -> pixlift.Prepared:
    """The corners are fractions of the image, clockwise from the page's top left."""
    height, width = image.shape[:2]
    return straighten(image, quads=[np.multiply(corners, (width, height))])


def preview(corners: list[list[float]], canvas: object) -> bool:
    """Draw the page, and say whether there is one. Corners that cross enclose none."""
    page = page_in(photo["small"], corners)
    pixlift.draw(page.batch[0], canvas)
    return bool(page.sizes.all())


async def save(corners: list[list[float]], kind: str) -> bytes:
    return await pixlift.encode_image(page_in(photo["full"], corners).batch[0], kind)
