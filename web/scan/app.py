from typing import Any

import numpy as np

import pixlift

shrink = pixlift.Preprocessor(1000, fit="longest_edge", enlarge=False, layout="NHWC", dtype="uint8")
photo: dict[str, Any] = {}

# Focal lengths, over the photo's diagonal. A phone's usual lens is 28 mm, on a diagonal of 43.
USUAL_LENS = 28 / 43
LENSES = USUAL_LENS * np.geomspace(1 / 8, 8, 401)
# From warp's coordinates, which count from a pixel's centre, to those that count from its corner.
HALF_PIXEL = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


async def take(source: object) -> None:
    """Keep a photo or a camera's frame, and a small copy that is quick to preview."""
    full = await pixlift.snapshot(source)
    photo.update(full=full, small=shrink(full).batch[0])


def true_shape(across: np.ndarray, down: np.ndarray, size: np.ndarray) -> float:
    """Height over width of the page that has these two sides in space."""
    camera = np.array([[1, 0, -size[0] / 2], [0, 1, -size[1] / 2], [0, 0, np.hypot(*size)]])
    lenses = np.c_[np.ones((len(LENSES), 2)), LENSES]
    across, down = camera @ across * lenses, camera @ down * lenses
    width, height = np.linalg.norm([across, down], axis=2)
    # The right lens makes its corners square. Where any lens would, as for a page that only leans
    # back, the usual one wins. A corner is trusted to a degree, and the usual lens to a half.
    cosines = (across * down).sum(axis=1) / (width * height)
    best = np.argmin((cosines / np.radians(1)) ** 2 + (np.log(LENSES / USUAL_LENS) / 0.5) ** 2)
    return float(height[best] / width[best])


def page_in(image: Any, corners: list[list[float]], turns: int) -> np.ndarray | None:
    """The page within corners that are fractions of the image, or None if they enclose none."""
    size = np.array(image.shape[1::-1])
    quad = corners * size
    sides = np.roll(quad, -1, axis=0) - quad
    bends = np.linalg.det(np.stack([sides, np.roll(sides, -1, axis=0)], axis=1))
    if (bends < -1).all():  # they go anticlockwise, which would mirror the page
        start = quad.sum(axis=1).argmin()
        return page_in(image, [corners[(start - i) % 4] for i in range(4)], turns)
    if not (bends > 1).all():
        return None

    # Put the corners at the depths at which they make a parallelogram.
    a, b, c, d = np.c_[quad, np.ones(4)]
    depth_b, _, depth_d = np.linalg.solve(np.c_[b, -c, d], a)
    across, down = depth_b * b - a, depth_d * d - a
    shape = true_shape(across, down, size)
    # Enlarge the far end, and so lose no detail of the near one.
    top, right, bottom, left = np.linalg.norm(sides, axis=1)
    width = min(max(top, bottom, max(left, right) / shape), np.hypot(*size) / max(shape, 1))
    height, width = max(round(width * shape), 1), max(round(width), 1)
    onto_photo = np.c_[across / width, down / height, a]
    matrix = np.linalg.inv(HALF_PIXEL) @ onto_photo @ HALF_PIXEL
    page = pixlift.warp(image, matrix, (height, width), "bicubic", border="replicate", inverse=True)
    return np.rot90(page, -turns)


def preview(corners: list[list[float]], canvas: object, turns: int = 0) -> bool:
    """Draw the page, turned clockwise by some quarters, and say whether there is one."""
    page = page_in(photo["small"], corners, turns)
    if page is not None:
        pixlift.draw(page, canvas)
    return page is not None


async def save(corners: list[list[float]], kind: str, turns: int = 0) -> bytes:
    return await pixlift.encode_image(page_in(photo["full"], corners, turns), kind)
