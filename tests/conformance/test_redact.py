"""What `redact` covers, and how little of it is left."""

import itertools

import numpy as np
import pytest

from pixlift import Detections, Frame, blur
from tests.harness.parity import ONE_BROWSER
from tests.harness.samples import assert_same, noise

pytestmark = [pytest.mark.one_backend, ONE_BROWSER]

SHAPES = ("ellipse", "box")
WHITE = np.full((40, 60, 3), 255, np.uint8)


def redacted(image, boxes, **options):
    return np.asarray(Frame(image).redact(boxes, **options))


def distance(first, second):
    return abs(first.astype(np.int16) - second).mean()


def face(height, width, seed):
    """Twelve by twelve features, at any size, whose mean is the same for every seed."""
    rows, columns = ((2 * np.arange(side) + 1) * 6 // side for side in (height, width))
    pixels = noise((12, 12, 3), seed=seed)[rows].take(columns, axis=1).reshape(2, -1, 3)
    pixels[1] = 255 - pixels[0, ::-1]
    return pixels.reshape(height, width, 3)


def test_two_faces_of_one_mean_colour_look_alike_at_any_size():
    sizes = [(4, 4), (7, 6), (12, 12), (25, 20), (64, 48), (300, 240), (8, 900), (900, 8)]
    cases = [*itertools.product(sizes, ("blur", "pixelate"), SHAPES)]
    for (height, width), style, shape in [*cases, ((2000, 2000), "blur", "ellipse")]:
        faces = [face(height, width, seed) for seed in (1, 2)]
        results = [redacted(f, [[0, 0, width, height]], style=style, shape=shape) for f in faces]
        assert distance(*faces) > 60
        assert distance(*results) < distance(*faces) / 8, (height, width, style, shape)
        assert abs(results[0].mean() - 127.5) < 3


def test_detail_is_destroyed_where_a_blur_only_weakens_it():
    """Shuffling the pixels of each cell changes no byte, so nothing can tell where they were."""
    rows = noise((3, 30, 3, 30, 3)) // 2 + noise((3, 1, 3, 1, 3), seed=1) // 2
    rows[:, :15] //= 2
    image, shuffled = rows.reshape(90, 90, 3), rows[:, ::-1, :, ::-1].reshape(90, 90, 3)
    assert distance(blur(image, 15), blur(shuffled, 15)) > 3
    for style, shape in itertools.product(("blur", "pixelate"), SHAPES):
        one, other = (
            redacted(pixels, [[0, 0, 90, 90]], style=style, shape=shape)
            for pixels in (image, shuffled)
        )
        assert_same(one, other)
        colours = len(np.unique(one.reshape(-1, 3), axis=0))
        assert colours == 9 if style == "pixelate" else colours > 100


def test_every_pixel_that_a_box_touches_is_covered_and_none_far_from_it():
    ys, xs = np.mgrid[:40, :60] + 0.5
    corners = noise((60, 2, 2), "float32") / 255 * [90, 70] - 15
    boxes = np.sort(corners, axis=1).reshape(-1, 4).tolist()
    boxes += [[5, 5, 6, 6], [7.4, 7.4, 7.6, 7.6], [0, 0, 60, 40], [59.9, 0, 99, 40], [0, 9, 60, 10]]
    boxes += [[-1e300, -1e300, 1e300, 1e300], [-1e9, 5, 30, 9], [100, 100, 120, 120], [0, 0, 2, 2]]
    for box in boxes:
        (left, top), (right, bottom) = np.floor(box[:2]), np.ceil(box[2:])
        across = abs(2 * xs - (left + right)) / (right - left)
        down = abs(2 * ys - (top + bottom)) / (bottom - top)
        square, oval = (redacted(WHITE, [box], style="fill", shape=s) == 0 for s in SHAPES[::-1])
        assert_same(square.all(axis=2), (across < 1) & (down < 1))
        radii = across**2 + down**2
        assert oval[square.all(axis=2) | (radii < 1.999)].all(), box
        assert not oval[radii > 2.001].any(), box


def test_boxes_that_overlap_or_overhang_leave_no_detail_in_any_order():
    image = (np.indices((40, 60, 3))[:2].sum(axis=0) % 2 * 255).astype(np.uint8)  # a chequerboard
    boxes = [
        [-30, -30, 10, 12],
        [5, 5, 45, 35],
        [20, 20, 24, 24],
        [40, 10, 200, 90],
        [0, 38, 9, 70],
    ]
    for style, shape, step in itertools.product(("blur", "pixelate"), SHAPES, (1, -1)):
        result = redacted(image, Detections(boxes[::step]), style=style, shape=shape)
        for left, top, right, bottom in np.maximum(boxes, 0):
            assert abs(result[top:bottom, left:right] - 127.5).max() < 6


def test_a_face_is_hidden_in_the_same_way_wherever_it_lies():
    image, place = noise((70, 90, 3)) // 4 + face(70, 90, 1) // 2, np.s_[14:56, 22:78]
    moved = redacted(image[place], [[8, 6, 48, 36]])  # its ellipse just fits
    assert_same(redacted(image, [[30, 20, 70, 50]])[place], moved)


def test_no_boxes_or_boxes_without_area_change_nothing():
    for boxes in ([], Detections([]), [[0, 0, 0, 0], [-1, -1, -1, -1], [3, 3, 3, 30]]):
        assert_same(redacted(WHITE, boxes, style="fill"), WHITE)


def test_a_speck_in_the_corner_among_faces_is_no_error():
    expected = WHITE.copy()
    expected[:1, :2] = expected[5:20, 5:20] = 0
    boxes = [[5, 5, 20, 20], [0, 0, 1.5, 0.5]]
    assert_same(redacted(WHITE, boxes, style="fill", shape="box"), expected)


def test_a_box_that_would_miss_its_face_is_refused_at_once():
    frame, good = Frame(WHITE), [5, 5, 20, 20]
    changed = Detections([good])
    changed.boxes[0, 1] = np.nan
    for boxes, message in (
        ([good, [1, np.nan, 9, 9]], r"boxes\[1\].*finite"),
        (changed, "finite"),
        ([[1, 1, np.inf, 9]], "finite"),
        ([[30, 20, 10, 12]], "x1 <= x2"),
        ([[0.1, 0.2, 0.5, 0.6]], "fractions"),
        ([[0, 0, 0, 0], [0.1, 0.2, 0.5, 0.6]], "fractions"),
        ([[0, 0, 1, 1]], "fractions"),
        (Detections([[0.1, 0.1, 0.9, 1]]).grow(1), "fractions"),
        (good, r"expected \(N, 4\)"),
        (None, "boxes is of type NoneType"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            frame.redact(boxes)
    for option in ("style", "shape"):
        with pytest.raises(ValueError, match=f"{option} is 'round'; expected one of"):
            frame.redact([], **{option: "round"})
