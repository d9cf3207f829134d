"""OpenCV's warpAffine and warpPerspective, and quads straightened as rapidocr does it."""

import itertools

import cv2
import numpy as np

from tests.harness.samples import digest, noise

METHODS = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}
BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT_101,
}
# Results reach past the image, but not by its whole size: there OpenCV's bicubic stops reflecting.
MATRICES = (
    [[0.9137, -0.4219, 13.371], [0.3877, 0.8713, -2.613]],
    [[1.1713, 0.2131, 3.117], [-0.1219, 1.0877, 6.713], [0.00431, 0.00277, 1]],
)
IMAGES = (
    ([[29, 37, 3], "uint8"], [38, 45]),
    ([[29, 37], "uint8"], [38, 45]),
    ([[19, 23, 4], "uint8"], [18, 21]),
    ([[9, 7], "float32"], [17, 19]),
)
QUADS = (
    [[8.3, 11.2], [51.7, 4.9], [53.1, 17.4], [9.9, 25.3]],
    [[30.2, 3.1], [41.6, 5.3], [36.4, 44.2], [22.7, 41.9]],  # tall
    [[-6.1, 30.3], [24.2, 35.1], [21.3, 53.8], [-4.7, 45.2]],  # it overhangs
    [[10.4, 10.1], [20.7, 11.2], [19.9, 26.3], [9.8, 25.4]],  # exactly 1.5 times as tall as wide
)


def warps():
    for (image, size), matrix, method, border in itertools.product(
        IMAGES, MATRICES, METHODS, BORDERS
    ):
        pixels = noise(*image)
        colour, inverse = [200, 17, 90, 255][: pixels[0, 0].size], pixels[0, 0].size == 4
        result = (cv2.warpAffine if len(matrix) == 2 else cv2.warpPerspective)(
            pixels,
            np.array(matrix),
            size[::-1],
            flags=METHODS[method] | cv2.WARP_INVERSE_MAP * inverse,
            borderMode=BORDERS[border],
            borderValue=colour,
        )
        arguments = {"matrix": matrix, "size": size, "method": method, "border": border}
        arguments |= {"border_value": colour, "inverse": inverse}
        case = {"kind": "warp", "image": image, "arguments": arguments}
        yield case, digest(result) if method == "nearest" else result


def quads():
    """OpenCV counts from a pixel's centre, and a quad from its corner."""
    for quad in QUADS:
        top, right, bottom, left = np.linalg.norm(np.roll(quad, -1, axis=0) - quad, axis=1)
        width, height = int(max(top, bottom)), int(max(left, right))
        straight = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
        crop = cv2.warpPerspective(
            noise((48, 60, 3)),
            cv2.getPerspectiveTransform(np.float32(quad) - 0.5, straight - 0.5),
            (width, height),
            flags=cv2.INTER_CUBIC,
            borderMode=cv2.BORDER_REPLICATE,
        )
        yield {"kind": "quad", "quad": quad, "is_tall": height / width >= 1.5}, crop


def cases():
    yield from warps()
    yield from quads()
