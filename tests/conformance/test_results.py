"""Mask and Detections, and the ops that take a Mask."""

import pickle
from copy import copy
from functools import partial

import numpy as np
import pytest

import pixlift
from pixlift import Detections, Mask
from pixlift.core.mask import mask_of
from pixlift.tasks.masks import Winners, over_picture
from tests.harness.samples import assert_same, noise

pytestmark = pytest.mark.one_backend

BOXES = [[0, 0, 10, 20], [5, 5, 7, 9], [1, 2, 3, 4]]


def three():
    masks = np.zeros((3, 6, 8), bool)
    masks[0, 1:3, 2:7], masks[2, 5, 7] = True, True
    return Detections(
        BOXES,
        [0.75, 0.5, 0.25],
        [2.0, 0.0, 2.0],
        np.array(["cat", "dog", "cat"]),
        masks=masks,
        keypoints=np.arange(18).reshape(3, 2, 3),
        quads=np.arange(24).reshape(3, 4, 2),
        ids=[7, 8, 9],
    )


def matte(plane, size):
    """As background removal gives it."""
    plane = np.float32(plane)
    return mask_of(size, "f4", partial(over_picture, plane[None], size, "f4"), coarse=plane)


def test_detections_are_chosen_as_an_arrays_rows_are():
    found = three()
    for index, ids in (
        (-1, [9]),
        (np.int64(1), [8]),
        (slice(None, None, -1), [9, 8, 7]),
        ([2, 2, 0], [9, 9, 7]),
        ([], []),
        (found.classes == 2, [7, 9]),
    ):
        part, rows = found[index], [number - 7 for number in ids]
        assert (len(part), part.ids.tolist()) == (len(ids), ids)
        assert part.to_list() == [found.to_list()[row] for row in rows]
        assert [int(np.sum(mask)) for mask in part.masks] == [[10, 0, 1][row] for row in rows]
    assert [one.labels for one in found] == [["cat"], ["dog"], ["cat"]]
    for index, error in ((3, IndexError), ([True], IndexError), ("boxes", TypeError)):
        with pytest.raises(error):
            found[index]


def test_detections_as_plain_values_and_grown():
    found = three()
    assert pickle.loads(pickle.dumps(found)).to_list()[1] == {
        "box": [5, 5, 7, 9],
        "score": 0.5,
        "class": 0,
        "label": "dog",
        "keypoints": [[6, 7, 8], [9, 10, 11]],
        "quad": [[8, 9], [10, 11], [12, 13], [14, 15]],
        "id": 8,
    }
    assert_same(found.grow(0.5).boxes[:2], np.float32([[-2.5, -5, 12.5, 25], [4.5, 4, 7.5, 10]]))
    assert found.boxes.tolist() == BOXES
    assert Detections([], [], [], [], masks=[], keypoints=[], quads=[], ids=[]).to_list() == []


def test_what_is_passed_may_change_afterwards():
    boxes, scores, plane = np.float32(BOXES), np.float32([1, 1, 1]), np.ones((2, 2), "f4")
    found, mask = Detections(boxes, scores), Mask(plane)
    boxes[:], scores[:], plane[:], np.asarray(mask)[:] = 0, 0, 0, 0
    assert (found.boxes.tolist(), found.scores.sum(), np.sum(mask)) == (BOXES, 3, 4)


def test_bad_arguments_are_named():
    classes = Mask([[0, 1]], ["sky", "person"])
    for call, words in (
        (lambda: Detections([[0, 0, 1]]), r"boxes has shape \(1, 3\)"),
        (lambda: Detections(BOXES, [1, 1]), r"scores has shape \(2,\); expected \(3,\)"),
        (lambda: Detections(BOXES, classes=[0.5, 1, 1]), "classes is .* whole numbers"),
        (lambda: Detections(BOXES, labels="cat"), "labels is 'cat'"),
        (lambda: Detections(BOXES, labels=["cat"]), "labels has 1 items"),
        (lambda: Detections(BOXES, keypoints=np.ones((3, 5, 2))), r"expected \(3, K, 3\)"),
        (lambda: Detections(BOXES, masks=np.ones((3, 4, 4))), r"masks\[0\] does not hold bools"),
        (lambda: three().grow("a lot"), "fraction is 'a lot'"),
        (lambda: Mask(np.ones((2, 2, 3))), r"array has shape \(2, 2, 3\)"),
        (lambda: Mask([[2**31]]), "int32"),
        (lambda: classes.of("persn"), "'persn'; the labels include .'person'"),
        (lambda: classes.of(2), "a class is 2"),
        (lambda: Mask([[0.5]]).of(0), "no classes"),
        (lambda: pixlift.blend(0, 255, classes), "mask.of"),
        (lambda: classes.__iadd__(1), "never changes"),
    ):
        with pytest.raises((TypeError, ValueError), match=words):
            call()


def test_a_segmentations_classes_are_the_same_each_time_they_are_read():
    logits = np.zeros((300, 1, 2), "f4")
    logits[299, 0, 0], logits[4, 0, 1] = 3, 1  # they are level three quarters of the way across
    labels = [f"class {number % 295}" for number in range(300)]
    mask = mask_of((2, 8), "i4", Winners(logits, (2, 8)), labels=labels)
    expected = np.int32([[299] * 5 + [4] * 3] * 2)
    for _ in range(2):
        assert_same(np.asarray(mask), expected)
        assert_same(mask == 4, expected == 4)
        assert_same(np.asarray(mask.of(299)), expected == 299)
    assert np.asarray(mask.of("class 4")).all()  # both classes have that label
    assert pixlift.find_regions(mask.of(4)).boxes.tolist() == [[5, 0, 8, 2]]


def test_small_classes_are_held_as_bytes_that_drawing_shares():
    logits = np.float32([[[0, 1]], [[1, 0]]])
    for mask in (Mask(np.int64([[1, 0]])), mask_of((1, 2), "i4", Winners(logits, (1, 2)))):
        for one in (mask, pickle.loads(pickle.dumps(mask))):
            held = one._classes().values
            assert_same(held, np.uint8([[1, 0]]))
            assert held is copy(one)._classes().values
            assert not held.flags.writeable
            np.asarray(one, np.uint8)[:] = 7
            assert_same(np.asarray(one), np.int32([[1, 0]]))
            assert np.asarray(one.of(1, 257)).tolist() == [[True, False]]
        assert mask.of(1)._chosen().classes is mask
    for values in ([[0, 255]], [[-1, 0]], [[0.5]], [[True]]):
        assert Mask(values)._classes() is None
        assert np.asarray(Mask(values)).tolist() == values


def test_ops_take_a_matte_as_they_take_its_array():
    mask = matte([[0, 1], [0, 0.25]], (8, 12))
    whole, photo = np.asarray(mask), noise((8, 12, 3))
    np.testing.assert_allclose(whole[0], np.clip((np.arange(12) - 2.5) / 6, 0, 1), atol=1e-6)
    assert_same(pixlift.blend(photo, 255, mask), pixlift.blend(photo, 255, whole))
    assert pixlift.blend(0, 255, mask).shape == (8, 12)
    assert_same(
        pixlift.find_regions(mask).label_image, pixlift.find_regions(whole > 0.5).label_image
    )
