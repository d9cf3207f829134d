"""What a Frame's methods share: they equal their functions, wait until read, and keep copies."""

import copy
import pickle
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest

import pixlift
from pixlift import Detections, Frame, Mask, blend, blur
from pixlift.core import frame_of
from pixlift.core.sources import open_source
from tests.harness.js_tools import js, opaque, painted, shown_on
from tests.harness.kernels import using_kernel
from tests.harness.parity import ENGINES, ONE_BROWSER
from tests.harness.samples import assert_same, noise, over_white, with_alpha
from tests.harness.sources import each_source

pytestmark = [pytest.mark.one_backend, ONE_BROWSER]

IMAGE, BACK = noise((2, 18, 38, 3))
MATTE = noise((7, 9), "float32") / 255
BOXES = [[0, 0, 20, 12], [9, 5, 50, 18]]


@contextmanager
def calls_of(*ops):
    """A list that gets an op's name whenever its kernel runs."""
    if not ops:
        yield []
        return
    backend = pixlift.get_backend()
    real = pixlift.get_kernel(ops[0], backend)

    def counted(instance, **arguments):
        calls.append(ops[0])
        return real(instance, **arguments)

    with calls_of(*ops[1:]) as calls, using_kernel(ops[0], backend, counted):
        yield calls


def peak_of(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_blur_and_blend_equal_their_functions_on_arrays():
    rgba, other = noise((18, 38, 4)), noise((30, 21, 3))
    frame, image = Frame(rgba), over_white(rgba)
    for boxes in (None, [], BOXES[:1], BOXES, [*BOXES, *BOXES], [[1, 1, 9, 9], [5, 5, 12, 12]]):
        expected = blur(image, 2.5, boxes=boxes)
        assert_same(np.asarray(frame.blur(2.5, boxes=boxes)), expected)
        if boxes is not None:
            assert_same(np.asarray(frame.blur(2.5, boxes=Detections(boxes))), expected)
            assert_same(blur(image, 2.5, boxes=Detections(boxes)), expected)
    plain = (BACK, other, other[..., 0], other.astype("f4") / 2, (0, 255, 7), 9)
    frames = [(Frame(BACK), BACK), (Frame(other), other), (Frame(rgba[:9]), image[:9])]
    frames.append((frame.blur(3), blur(image, 3)))
    for background, array in (*zip(plain, plain, strict=True), *frames):
        for mask in (MATTE, MATTE > 0.5, noise((18, 38)), Mask(MATTE), Mask(MATTE > 0.5)):
            expected = blend(image, array, np.asarray(mask))
            assert_same(np.asarray(frame.blend(background, mask)), expected)
            assert_same(blend(frame, background, mask), expected)


@ENGINES
@pytest.mark.browser
async def test_every_source_can_be_edited_or_be_a_background_and_is_then_drawn():
    canvas = js.OffscreenCanvas.new(1, 1)
    for source, rgba in await each_source():
        edited = Frame(source).blur(2, boxes=BOXES).blend(source, MATTE)
        pixlift.draw(edited, canvas)
        expected = blend(blur(over_white(rgba), 2, boxes=BOXES), over_white(rgba), MATTE)
        assert_same(shown_on(canvas), with_alpha(expected))
    backdrop = painted(opaque(with_alpha(BACK)))
    edited = Frame(IMAGE).blend(backdrop, MATTE)
    backdrop.width = 3
    assert_same(np.asarray(edited), blend(IMAGE, BACK, MATTE))


async def test_every_op_takes_an_edited_frame_that_has_not_been_read():
    expected = Frame(blur(IMAGE, 1))
    for op in (
        lambda frame: pixlift.resize(frame, (5, 7)),
        lambda frame: pixlift.crop_and_resize(frame, [[0, 0.1, 1, 0.8]], crop_size=(4, 4)),
        lambda frame: pixlift.warp(frame, np.eye(3), (9, 9)),
        lambda frame: pixlift.Preprocessor((8, 8))(frame).batch,
        lambda frame: pixlift.from_pixels(frame, 4),
        lambda frame: blur(frame, 2),
        lambda frame: blend(frame, 0, MATTE),
        Frame,
        copy.deepcopy,
    ):
        assert_same(np.asarray(op(edited := Frame(IMAGE).blur(1))), np.asarray(op(expected)))
        np.asarray(edited)[:] = 0
        assert_same(np.asarray(edited), np.asarray(expected))
    png = await pixlift.encode_image(Frame(IMAGE).blur(1))
    assert_same(await pixlift.read_image(png), np.asarray(expected))


def test_arguments_may_change_afterwards():
    boxes, found = np.array(BOXES, float), Detections(BOXES)
    back, matte, colour = BACK.copy(), MATTE.copy(), [1, 2, 3]
    raw = {"data": bytearray(with_alpha(BACK).tobytes()), "height": 18, "width": 38}

    def edits():
        frame = Frame(IMAGE)
        blurs = [frame.blur(2, boxes=one) for one in (boxes, found)]
        blends = [frame.blend(one, matte) for one in (back, colour, raw)]
        return [*blurs, *blends, frame.redact(boxes), frame.redact(found)]

    expected, waiting = [*map(np.asarray, edits())], edits()
    boxes[:] = found.boxes[:] = back[:] = matte[:] = colour[0] = 0
    raw["data"][:] = bytes(len(raw["data"]))
    for frame, array in zip(waiting, expected, strict=True):
        assert_same(np.asarray(frame), array)


def test_arguments_are_checked_at_once():
    frame = Frame(IMAGE)
    for call, message in (
        (lambda: frame.blur(-1), "sigma is -1"),
        (lambda: frame.blur(1, boxes=[[0.1, 0.1, 0.5, 0.5]]), "fractions"),
        (lambda: frame.blend(noise((4, 4, 4)), MATTE), "background has 4 channels"),
        (lambda: frame.blend((1, 2), MATTE), r"background has shape \(2,\)"),
        (lambda: frame.blend(300, MATTE), "background is 300"),
        (lambda: frame.blend(MATTE, MATTE), "all but black"),
        (lambda: frame.blend(None, MATTE), "background: image is of type NoneType"),
        (lambda: frame.blend(0, MATTE * 255), "should lie in 0..1"),
        (lambda: frame.blend(0, Mask([[1, 2]])), "Mask of classes"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def test_each_edit_is_rendered_once_and_only_when_it_is_read():
    frame = frame_of(open_source(Frame(IMAGE)), 1.5, 7)
    with calls_of("_Copy", "_Blur", "_Blend", "Resize") as calls:
        shared = frame.blur(1)
        results = [shared.redact(BOXES), shared.blend(shared.blur(4), MATTE), shared]
        assert calls == []
        arrays = [np.asarray(one) for one in results * 2]
        assert [calls.count(op) for op in ("_Blur", "_Blend", "Resize")] == [2, 1, 4]
    assert {(one.time, one.index, one.shape) for one in results} == {(1.5, 7, IMAGE.shape)}
    assert_same(arrays[1], blend(soft := blur(IMAGE, 1), blur(soft, 4), MATTE))
    assert_same(arrays[2], soft)
    assert_same(np.asarray(frame), IMAGE)
    with calls_of("_Blur") as calls:  # a step that is read only after what was made from it
        np.asarray((kept := frame.blur(1)).redact(BOXES).redact(BOXES))
        assert_same(np.asarray(kept), soft)
    assert len(calls) == 1


def test_a_backdrop_that_is_a_frame_is_scaled_once_for_each_size():
    backdrop = Frame(photo := noise((50, 50, 3)))
    for image in (IMAGE, IMAGE[:9]):
        with calls_of("Resize") as calls:
            results = [np.asarray(Frame(image).blend(backdrop, MATTE)) for _ in range(3)]
        assert len(calls) == 1
        assert_same(results[-1], blend(image, photo, MATTE))


def test_a_backdrop_that_is_an_array_is_scaled_again_only_when_it_has_changed():
    photo = noise((50, 50, 3), seed=5)
    for change in (0, 200):
        photo[25, -1, 2] = change
        with calls_of("Resize") as calls:
            results = [np.asarray(Frame(IMAGE).blend(photo, MATTE)) for _ in range(2)]
            results.append(blend(IMAGE, photo, MATTE))
        assert len(calls) == 1
        for result in results:
            assert_same(result, blend(IMAGE, Frame(photo), MATTE))
    assert_same(
        blend(IMAGE, other := photo.reshape(25, 100, 3), 0 * MATTE),
        blend(IMAGE, Frame(other), 0 * MATTE),
    )


def test_a_pickle_holds_the_result_and_nothing_that_was_hidden():
    frame = frame_of(open_source(Frame(IMAGE)), 1.5, 7)
    data = pickle.dumps(frame.redact([[0, 0, 38, 18]], style="fill"))
    assert len(data) < 1.5 * IMAGE.nbytes
    assert IMAGE[3, 3].tobytes() not in data
    loaded = pickle.loads(data)
    assert (loaded.time, loaded.index) == (1.5, 7)
    assert_same(np.asarray(loaded), 0 * IMAGE)


@ENGINES
def test_a_long_chain_is_drawn_in_one_array_and_overflows_no_stack():
    frame, expected = Frame(image := noise((250, 400, 3))), image.copy()
    expected.reshape(-1, 3)[800 : 800 + 2100] = 0
    with calls_of("_Copy") as calls:
        for number in range(800, 800 + 2100):
            y, x = divmod(number, 400)
            frame = frame.redact([[x, y, x + 1, y + 1]], style="fill", shape="box")
        assert_same(np.asarray(frame), expected)
    assert len(calls) < 10
    for _ in range(1000):  # and one that is dropped unread
        frame = frame.blur(1)
    steps = [Frame(image)]
    steps += (steps[-1].redact([[5, 5, 20, 20]]) for _ in range(30))
    assert peak_of(lambda: np.asarray(steps[-1])) < 5 * image.nbytes


def test_a_loop_that_feeds_on_its_own_result_has_flat_memory():
    image, half = noise((90, 160, 3)), [[0.5]]

    def loop(step, count):
        trail = Frame(image)
        for _ in range(count):
            trail = step(Frame(image), trail)
        assert_same(np.asarray(trail), image)

    for step in (lambda new, old: new.blend(old, half), lambda new, old: old.blend(new, half)):
        short, long = (peak_of(lambda: loop(step, count)) for count in (20, 120))  # noqa: B023
        assert long < short + 2 * image.nbytes
