import asyncio
import pickle
import tracemalloc
from contextlib import closing, contextmanager

import numpy as np
import pytest

import pixlift
from pixlift import from_pixels, from_pixels_async, snapshot
from tests.harness import inside
from tests.harness.js_tools import (
    evaluate,
    grow_heap,
    image_data,
    js,
    js_bytes,
    loaded_img,
    opaque,
    painted,
    replaced,
    shown_on,
)
from tests.harness.parity import ENGINES, ONE_BROWSER
from tests.harness.samples import assert_same, fixture, noise, on_numpy, over_white, raw_source
from tests.harness.video_tools import (
    KR_AND_KB,
    assert_converted,
    colour_space,
    frame_of,
    noisy_frame,
)

RGBA = noise((6, 20, 4))
OPAQUE = opaque(RGBA.copy())
# Firefox and WebKit cannot make such frames.
IN_CHROMIUM = pytest.mark.environments("chromium-page", "chromium-worker")
FRAMES_OF_CANVASES = pytest.mark.environments(
    "chromium-page", "chromium-high-heap", "firefox-page", "firefox-worker"
)


def in_webkit():
    return "webkit" in inside.environment


def unless_drawn(way):
    """WebKit's frame of a canvas or a bitmap cannot be trusted."""
    return "no frames from the GPU" if in_webkit() else way


@contextmanager
def read_as(way, count=1):
    """Check how diagnostics() says that the block's sources were read."""

    def tally():
        found = pixlift.diagnostics()["snapshots"]
        return {"planes": found["planes"], "bytes": found["bytes"], **found["why_drawn"]}

    before = tally()
    yield
    changes = {key: n - before.get(key, 0) for key, n in tally().items() if n != before.get(key, 0)}
    assert changes == {way: count}


async def test_it_owns_its_pixels():
    data = bytearray(RGBA.tobytes())
    taken = await snapshot(raw_source(RGBA) | {"data": data})
    data[:] = bytes(len(data))
    np.asarray(taken)[...] = 0
    from_pixels(taken, 4)[...] = 0
    assert taken.shape == (6, 20, 3)
    assert_same(np.asarray(taken), over_white(RGBA))
    assert_same(np.asarray(taken, "f4"), over_white(RGBA).astype("f4"))
    assert_same(await from_pixels_async(await snapshot(taken), 4), RGBA)
    assert (type(taken), taken.time, taken.index) == (pixlift.Frame, None, None)
    with pytest.raises(TypeError, match=r"source is of type ndarray.*pixlift.Frame\(array\)"):
        await snapshot(RGBA)


@ONE_BROWSER
@pytest.mark.one_backend
@pytest.mark.parametrize(
    ("given", "looks"),
    [
        (RGBA[..., :3], RGBA[..., :3]),
        (RGBA, over_white(RGBA)),
        (RGBA[::-1, :, 0], RGBA[::-1, :, [0, 0, 0]]),
        (RGBA[..., :3] / 255, RGBA[..., :3]),
        (np.eye(2, dtype=bool), np.uint8(255 * np.eye(2))[..., None].repeat(3, 2)),
    ],
    ids=["rgb", "rgba", "grey", "floats", "bool"],
)
def test_a_frame_of_an_array_is_a_copy_that_never_changes(given, looks):
    frame = pixlift.Frame(given := given.copy())
    given[...] = np.asarray(frame)[...] = 0
    for same in (frame, pixlift.Frame(frame), pickle.loads(pickle.dumps(frame))):
        assert (same.shape, same.time, same.index) == (looks.shape, None, None)
        assert_same(np.asarray(same), looks)
    assert_same(pixlift.resize(frame, (3, 4)), pixlift.resize(looks, (3, 4)))
    for name in ("shape", "time", "index"):
        with pytest.raises(AttributeError):
            setattr(frame, name, 1)


def test_what_cannot_be_a_frame():
    for value, error, message in [
        (np.zeros((2, 4, 4, 3), "u1"), ValueError, "of a batch, pass one"),
        (np.zeros((3, 32, 32), "u1"), ValueError, "1, 3 or 4 channels"),
        (np.zeros((0, 4, 3), "u1"), ValueError, "no pixels"),
        (np.full((2, 2), 200.0), ValueError, "white is 1"),
        ("photo.jpg", TypeError, "of type str"),
    ]:
        with pytest.raises(error, match=message):
            pixlift.Frame(value)


@pytest.mark.browser
async def test_every_op_takes_one_whose_frame_is_long_gone():
    frame, yuva = noisy_frame()
    with closing(frame):
        taken = await snapshot(frame)
    with closing(noisy_frame("NV12", 40, 40)[0]) as other:
        await snapshot(other)
    rgb, boxes, canvas = np.asarray(taken), [[0.1, 0.2, 0.9, 0.7]], js.OffscreenCanvas.new(1, 1)
    assert_converted(rgb, yuva[..., :3])
    for op in (
        lambda image: pixlift.crop_and_resize(image, boxes, None, (5, 7), "nearest"),
        lambda image: pixlift.resize(image, (7, 9), "lanczos"),
        lambda image: pixlift.Preprocessor((8, 8), fit="letterbox")(image, [[3, 1, 50, 9]]).batch,
        lambda image: pixlift.draw(image, canvas) or shown_on(canvas),
    ):
        assert_same(op(taken), on_numpy(op, rgb))


async def check_planes(form, height, width):
    frame, yuva = noisy_frame(form, height, width)
    with closing(frame), read_as("planes", 2):
        rgba = from_pixels(await snapshot(frame), 4)
        assert_same(await from_pixels_async(frame, 4), rgba)
    assert_converted(rgba[..., :3], yuva[..., :3])
    assert_same(rgba[..., 3], yuva[..., 3])


@pytest.mark.browser
@pytest.mark.parametrize("form", ["I420", "I420A", "NV12"])
async def test_planes(form):
    await check_planes(form, 18, 38)


@IN_CHROMIUM
@pytest.mark.parametrize("form", ["I420", "I420A", "NV12", "I422", "I444"])
async def test_planes_of_odd_sizes(form):
    await check_planes(form, 17, 37)


@ENGINES
@pytest.mark.one_backend
@pytest.mark.browser
@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("matrix", [name for name in KR_AND_KB if name != "bt601"])
async def test_the_matrix_and_the_range_are_the_frames(matrix, full_range):
    frame, yuva = noisy_frame(options=colour_space(matrix, full_range))
    with closing(frame):
        assert_converted(await from_pixels_async(frame), yuva[..., :3], matrix, full_range)


@pytest.mark.browser
@pytest.mark.parametrize("form", ["I420", "NV12"])
async def test_only_the_visible_rectangle_is_read(form):
    frame, yuva = noisy_frame(form)
    part = evaluate(
        "(f) => new VideoFrame(f, { visibleRect: { x: 4, y: 2, width: 20, height: 10 } })", frame
    )
    with closing(frame), closing(part), read_as("planes"):
        assert_converted(await from_pixels_async(part), yuva[2:12, 4:24, :3])


@IN_CHROMIUM
@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
async def test_rotation_and_flip_are_as_draw_image_has_them(degrees, flip):
    def upright(array):
        return np.rot90(array, -degrees // 90)[:, :: -1 if flip else 1]

    options = f"rotation: {degrees}, flip: {str(flip).lower()}"
    frame, yuva = noisy_frame("I420", 17, 37, options)
    with closing(frame):
        assert_converted(await from_pixels_async(frame), upright(yuva[..., :3]))
    with closing(frame_of(OPAQUE, "RGBA", 6, 20, options)) as frame, read_as("bytes"):
        assert_same(await from_pixels_async(frame, 4), upright(OPAQUE))
        assert_same(from_pixels(frame, 4), upright(OPAQUE))


@pytest.mark.browser
@pytest.mark.parametrize("form", ["RGBA", "RGBX", "BGRA", "BGRX"])
async def test_frames_of_four_bytes_are_copied(form):
    expected = (RGBA if "A" in form else OPAQUE)[..., [2, 1, 0, 3] if form[0] == "B" else range(4)]
    if "X" in form and in_webkit():  # which cannot copy them
        with closing(frame_of(OPAQUE, form, 6, 20)) as frame, read_as("TypeError"):
            assert_same(await from_pixels_async(frame, 4), expected)
        with (
            closing(frame_of(RGBA, form, 6, 20)) as frame,
            pytest.raises(ValueError, match="unused byte"),
        ):
            await snapshot(frame)
        return
    with closing(frame_of(RGBA, form, 6, 20)) as frame, read_as("bytes", 3):
        assert_same(from_pixels(await snapshot(frame), 4), expected)
        assert_same(await from_pixels_async(frame, 4), expected)
        assert_same(await from_pixels_async(frame, 2, dtype="f4"), expected[..., :2].astype("f4"))


@pytest.mark.browser
async def test_a_frame_that_we_do_not_convert_is_drawn_and_counted():
    frame, _ = noisy_frame(options="displayWidth: 50, displayHeight: 18")
    with closing(frame), read_as("scaled for display"):
        assert_same(np.asarray(await snapshot(frame)), from_pixels(frame))


@IN_CHROMIUM
async def test_deeper_samples_are_rounded_and_other_colour_spaces_are_drawn():
    deep = noise((3, 18, 38), "uint16") % 1020
    with closing(frame_of(deep.ravel().view("u1"), "I444P10", 18, 38)) as frame, read_as("planes"):
        assert_converted(np.asarray(await snapshot(frame)), np.dstack((deep + 2) // 4))
    canvas = js.OffscreenCanvas.new(20, 6)
    canvas.getContext("2d", colorSpace="display-p3").putImageData(image_data(OPAQUE), 0, 0)
    with read_as("not sRGB"):
        assert_same(np.asarray(await snapshot(canvas)), on_numpy(from_pixels, canvas))


@pytest.mark.browser
async def test_without_video_frame_a_canvas_is_drawn():
    with replaced("globalThis", "VideoFrame"), read_as("no VideoFrame"):
        assert_same(from_pixels(await snapshot(painted(OPAQUE)), 4), OPAQUE)


@pytest.mark.browser
async def test_canvases_and_bitmaps_are_copied_and_later_changes_do_not_show():
    canvas, pixels = painted(OPAQUE), image_data(RGBA)
    with closing(await js.createImageBitmap(canvas)) as bitmap, read_as(unless_drawn("bytes"), 2):
        taken = [await snapshot(source) for source in (canvas, bitmap, pixels)]
    canvas.width = 3
    pixels.data.fill(0)
    for one, expected in zip(taken, (OPAQUE, OPAQUE, RGBA), strict=True):
        assert_same(from_pixels(one, 4), expected)


@pytest.mark.page
async def test_an_img():
    with read_as("bytes"):
        assert_same(from_pixels(await snapshot(await loaded_img(OPAQUE)), 4), OPAQUE)
    with pytest.raises(TimeoutError, match="no src"):
        await snapshot(js.Image.new(), timeout=0.02)
    foreign = js.Image.new()
    foreign.src = f"http://127.0.0.1:{js.location.port}/fixtures/rgb.png"
    with pytest.raises(PermissionError, match="crossOrigin"):
        await snapshot(foreign)
    assert_same(await from_pixels_async(await loaded_img(OPAQUE), 4), OPAQUE)


@pytest.mark.browser
async def test_a_bitmap_of_a_photo_that_has_an_orientation_is_upright():
    cases, pillows = fixture("image_files")
    turned = [
        (i, c) for i, c in enumerate(cases) if "orientation" in c["name"] and ".jpg" in c["name"]
    ]
    assert len(turned) >= 7
    for i, case in turned:
        blob = js.Blob.new(js.Array.of(js_bytes(np.frombuffer(bytes.fromhex(case["hex"]), "u1"))))
        with closing(await js.createImageBitmap(blob)) as bitmap:
            rgba = from_pixels(await snapshot(bitmap), 4)
            assert_same(
                rgba,
                pillows[str(i)] if "xmp" not in case["name"].lower() else from_pixels(bitmap, 4),
            )


@pytest.mark.browser
async def test_translucent_pixels_are_those_of_a_plain_read():
    nearly_opaque = OPAQUE.copy()
    nearly_opaque[-1, -1, 3] = 128
    for rgba in (RGBA, nearly_opaque):
        canvas = painted(rgba)
        bitmap = await js.createImageBitmap(image_data(rgba), premultiplyAlpha="none")
        with closing(bitmap), read_as(unless_drawn("translucent"), 2):
            for source in (canvas, bitmap):
                assert_same(
                    from_pixels(await snapshot(source), 4), on_numpy(from_pixels, source, 4)
                )
    assert_same(
        np.asarray(await snapshot(js.OffscreenCanvas.new(3, 2))), np.full((2, 3, 3), 255, "u1")
    )


@contextmanager
def during_the_copy(action):
    """`action` is JavaScript that runs after the copy has begun, and may use `source`."""
    code = f"function (data) {{ const copy = original.call(this, data); {action}; return copy; }}"
    with replaced("VideoFrame.prototype", "copyTo", code):
        yield


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_a_source_that_is_closed_or_closes_during_the_await():
    for read in (snapshot, from_pixels_async):
        bitmaps = [] if in_webkit() else [await js.createImageBitmap(image_data(OPAQUE))]
        for source in (noisy_frame()[0], *bitmaps):
            js.source = source
            with during_the_copy("source.close()"), pytest.raises(ValueError, match="been closed"):
                await read(source)
            with pytest.raises(ValueError, match="been closed"):
                await read(source)


@pytest.mark.browser
async def test_a_translucent_canvas_that_is_cleared_during_the_await():
    js.source = painted(RGBA)
    expected = on_numpy(from_pixels, js.source, 4)
    with during_the_copy("source.width = 20"):
        assert_same(from_pixels(await snapshot(js.source), 4), expected)


@FRAMES_OF_CANVASES
@pytest.mark.one_backend
async def test_the_frame_of_a_canvas_is_closed_in_the_task_that_ends_its_copy():
    """Or Firefox copies the whole canvas once more."""
    look = """copy.then(async () => {
      for (let turn = 0; turn < 10; turn++) await null;
      globalThis.widthLeft = this.codedWidth;
    })"""
    js.widthLeft = -1
    with during_the_copy(look):
        assert_same(from_pixels(await snapshot(painted(OPAQUE)), 4), OPAQUE)
    assert js.widthLeft == 0


@FRAMES_OF_CANVASES
@pytest.mark.one_backend
async def test_a_canvas_whose_copy_fails_is_drawn():
    fail = "async () => { throw new RangeError('no copy'); }"
    with replaced("VideoFrame.prototype", "copyTo", fail), read_as("RangeError"):
        assert_same(from_pixels(await snapshot(painted(OPAQUE)), 4), OPAQUE)


@FRAMES_OF_CANVASES
@pytest.mark.one_backend
@pytest.mark.parametrize("pixels", [OPAQUE, RGBA], ids=["opaque", "translucent"])
async def test_a_read_of_a_canvas_that_is_cancelled_writes_nothing_and_spoils_no_other(pixels):
    out = np.zeros_like(pixels)
    cancelled = asyncio.ensure_future(from_pixels_async(painted(pixels), 4, out=out))
    await asyncio.sleep(0)
    assert cancelled.cancel()
    flipped = OPAQUE[::-1].copy()
    for taken in await asyncio.gather(*(snapshot(painted(flipped)) for _ in range(3))):
        assert_same(from_pixels(taken, 4), flipped)
    assert not out.any()


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_snapshots_that_overlap_in_time_do_not_mix_though_the_heap_grows():
    made = [noisy_frame("I420", 18, width) for width in (38, 40, 20, 38, 64, 2)]
    tasks = [asyncio.ensure_future(snapshot(frame)) for frame, _ in made]
    await asyncio.sleep(0)
    tasks[0].cancel()
    if "high-heap" not in inside.environment:
        grow_heap()
    for task, (_, yuva) in zip(tasks[1:], made[1:], strict=True):
        assert_converted(np.asarray(await task), yuva[..., :3])
    for frame, _ in made:
        frame.close()


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_the_browser_allocates_nothing_for_each_frame():
    evaluate("globalThis.targets = new Set()")
    with (
        closing(noisy_frame()[0]) as frame,
        replaced("OffscreenCanvasRenderingContext2D.prototype", "getImageData"),
        during_the_copy("targets.add(data.buffer)"),
    ):
        for source in (frame, frame if in_webkit() else painted(OPAQUE)) * 20:
            await snapshot(source)
    assert 1 <= evaluate("targets.size") <= 4


@pytest.mark.environments("chromium-page", "firefox-worker", "webkit-worker")
@pytest.mark.backends("wasm")
async def test_it_holds_its_planes_and_no_op_makes_an_rgba_frame_of_them():
    letterbox = pixlift.Preprocessor((160, 160), fit="letterbox", like="opencv")
    ops = (
        lambda taken: letterbox(taken),
        lambda taken: letterbox(taken, [[0, 0, 1900, 1000]]),
        lambda taken: pixlift.resize(taken, (99, 99), "bicubic"),
        lambda taken: pixlift.crop_and_resize(taken, [[0, 0, 1, 1]], crop_size=(99, 99)),
    )
    data = js.Uint8Array.new(1080 * 1920 * 3 // 2)
    frame = js.VideoFrame.new(data, format="NV12", codedWidth=1920, codedHeight=1080, timestamp=0)
    for op in ops:
        op(await snapshot(frame))  # the first call loads the kernel
    tracemalloc.start()
    taken = await snapshot(frame)
    for op in ops:
        op(taken)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    frame.close()
    assert data.length <= peak <= data.length + 500_000


@pytest.mark.browser
async def test_a_users_kernel_gets_the_original_source_and_a_frame_too():
    seen, backend = [], pixlift.get_backend()
    built_in = pixlift.get_kernel("FromPixels", backend)
    pixlift.register_kernel(
        "FromPixels", backend, lambda _, source, **__: seen.append(source) or np.zeros(1)
    )
    try:
        with closing(noisy_frame()[0]) as frame:
            sources = [frame, painted(OPAQUE), await snapshot(frame)]
            assert [(await from_pixels_async(source)).shape for source in sources] == [(1,)] * 3
        assert seen == sources
    finally:
        pixlift.unregister_kernel("FromPixels", backend)
        if built_in:
            pixlift.register_kernel("FromPixels", backend, built_in)
