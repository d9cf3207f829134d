"""A Frame's edits on the GPU, through WebGPU and WebGL, against the CPU's result."""

import asyncio
import copy
import itertools
import tracemalloc
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest

import pixlift
from pixlift import Classes, Detections, Frame, Mask
from pixlift.backends import registry, webgpu
from pixlift.core import Orientation, edits, frame_of
from pixlift.core.colour import BT601, BT709
from pixlift.core.yuv import Blocks, YuvPixels, colours_of
from pixlift.media.video_planes import begin_planes, planes_of
from tests.harness import inside
from tests.harness.gl_tools import counting_calls, counting_objects, patched
from tests.harness.gpu_tools import WEBGPU
from tests.harness.js_tools import evaluate, js, js_bytes, replaced, shown_on, until
from tests.harness.samples import assert_same, blobs, noise, with_alpha
from tests.harness.scenes import scene

ON_WEBGPU = "webgpu" in inside.environment
EVERY_DRIVER = pytest.mark.environments(
    "chromium-webgpu-page",
    "firefox-webgpu-worker",
    "chromium-page",
    "firefox-worker",
    "webkit-page",
)
BOTH_APIS = pytest.mark.environments("chromium-webgpu-page", "chromium-page")
pytestmark = [pytest.mark.one_backend, pytest.mark.browser]

SIZE = 75, 110
MATTE = noise((7, 9), "float32") / 255
LABELS = (noise((5, 10)) % 6).repeat(15, 0).repeat(11, 1)
BOXES = [[-9, -4, 40, 33], [30, 20, 97, 70], [100, 60, 104, 90], [200, 0, 230, 9], [3, 60, 4, 61]]


@pytest.fixture(autouse=True)
def target(target, request, sessions):
    """Here the scripts are asked for only once Python has started."""
    sessions[request.param[0]].runner.run_js("""
        while (!pyodide.runPython("import pixlift_site; bool(pixlift_site.screen)"))
          await new Promise((resolve) => setTimeout(resolve, 10));
    """)
    return target


def video_frame(size=SIZE, turn=0, matrix=BT709, seed=0):
    """Planar 4:2:0, as a decoder gives it."""
    planes = scene(size[0] + seed, size[1])[seed:]
    chroma = np.moveaxis(np.moveaxis(planes[::2, ::2, 1:], 2, 0).copy(), 0, 2)
    pixels = YuvPixels(
        planes[..., :1].copy(), chroma, None, (Blocks(1),) * 2, colours_of(matrix, False)
    )
    return frame_of(pixels.upright(Orientation.of_frame(turn, False)))


def declined():
    return dict((webgpu.running() or registry.backends["webgl"]).declined)


@contextmanager
def new_screens():
    """Whatever happens to them, the other tests keep theirs."""
    from pixlift.drawing import screen

    pixlift.set_backend("wasm" if ON_WEBGPU else "webgl")
    with mock.patch.object(screen, "_screens", {}):
        try:
            yield
        finally:
            for one in screen._screens.values():
                one._close()


def shown(frame):
    pixlift.draw(frame, canvas := js.OffscreenCanvas.new(1, 1))
    return shown_on(canvas)


@contextmanager
def only_the_gpu():
    pixlift.set_backend("wasm" if ON_WEBGPU else "webgl")
    shown(video_frame((2, 2)))  # its start draws a known picture on the CPU too
    before = declined()
    with mock.patch.object(edits, "render", side_effect=AssertionError("the CPU rendered")):
        yield
    assert declined() == before


def assert_drawn(frame, levels=2, *, has_blocks=False):
    """A pixel whose centre lies between two blocks may have the colour of either."""
    with only_the_gpu():
        found = shown(frame)
    expected = with_alpha(np.asarray(frame)).astype(int)
    shifts = itertools.product((-1, 0, 1) if has_blocks else (0,), repeat=2)
    errors = np.min([abs(found - np.roll(expected, by, (0, 1))).max(axis=2) for by in shifts], 0)
    assert errors.max() <= levels, np.argwhere(errors > levels)


async def planes_from_gpu(frame, matrix=BT709):
    return np.frombuffer(bytes(await (await begin_planes(frame._pixels, matrix))()), np.uint8)


@EVERY_DRIVER
def test_pictures_are_exact():
    for frame in (video_frame(), video_frame((9, 7), 90, BT601), video_frame((6, 5), 180)):
        assert_drawn(frame, 0)
    bgr = frame_of(edits.HeldPixels(noise((9, 7, 4))[..., 2::-1]))
    for frame in (bgr, Frame(noise((9, 7, 4))), Frame(noise((1, 1)))):
        assert_drawn(frame.redact([]), 0)


@EVERY_DRIVER
def test_blend():
    frame, holes = video_frame(), MATTE.copy()
    holes[2, 3] = np.nan
    chosen = Mask(LABELS).of(1, 4)
    for mask in (MATTE, holes, MATTE.T, noise(SIZE), MATTE > 0.5, chosen, Mask(LABELS[::2]).of(2)):
        assert_drawn(frame.blend((0, 255, 7), mask), 1)
    photo = scene(40, 41)
    for back in (photo, photo[..., 0], Frame(photo), video_frame(seed=1), frame.blur(3)):
        assert_drawn(frame.blend(back, MATTE), 1)
    for back in (video_frame((200, 120)), video_frame((20, 110)), Frame(photo).blur(1)):
        assert_drawn(frame.blend(back, MATTE))


@EVERY_DRIVER
def test_blur_up_to_the_edges_of_the_picture_and_of_each_box():
    frame = Frame(blobs(SIZE, 6, 127))
    for sigma in (0, 0.6, 4, 5, 13, 200):
        assert_drawn(frame.blur(sigma), 0 if sigma < 5 else 2)
    for sigma, boxes in ((2, BOXES), (9, BOXES), (9, [])):
        assert_drawn(video_frame().blur(sigma, boxes=boxes))


@EVERY_DRIVER
def test_redact():
    for style in ("blur", "pixelate", "fill"):
        for shape in ("ellipse", "box"):
            assert_drawn(
                video_frame().redact(BOXES, style=style, shape=shape),
                has_blocks=style == "pixelate",
            )
    assert_drawn(video_frame().redact([[-1e9, -1e9, 1e9, 1e9]]))


@EVERY_DRIVER
def test_annotate():
    frame, names = video_frame(), list("abcdef")
    masks = [Mask(number == LABELS) for number in (0, 3)]
    found = Detections(BOXES[:2], scores=[0.9, 0.5], labels=["cat", "dog"], masks=masks)
    pose = noise((1, 17, 2)) / 3.5
    for edited in (
        frame.annotate(found, points=np.vstack([pose, pose / 2])),
        frame.annotate(Mask(LABELS, names)),
        frame.annotate(mask=MATTE, polygons=[[(-50, 3), (90, 20), (40, 300)]], color="red"),
        frame.annotate(Mask(MATTE * 9)),
        frame.annotate(Classes(classes=[1, 0], scores=[0.7, 0.2], labels=["tea", "coffee"])),
        frame.blend(frame.blur(6), MATTE).redact(BOXES[1:2]).annotate(found),
    ):
        assert_drawn(edited)


@EVERY_DRIVER
async def test_planes_have_the_integers_of_the_cpu():
    for size, matrix in (((34, 128), BT709), ((7, 9), BT601), ((1, 1), BT709)):
        frame = Frame(noise((*size, 3))).redact([[0, 2, 3, 5]], style="fill")
        with only_the_gpu():
            found = await planes_from_gpu(frame, matrix)
        assert_same(found, planes_of(frame._pixels, matrix)[0])


@BOTH_APIS
async def test_a_written_video_has_each_frame_in_its_colours():
    colours = [(200, 30, 30), (20, 180, 200), (224, 172, 105)]
    with only_the_gpu():
        async with pixlift.write_video() as video:
            for colour in colours:
                await video.write(video_frame((48, 64)).blend(colour, [[0.0]]))
    frames = [np.asarray(frame, int) async for frame in pixlift.read_video(video.file)]
    assert np.abs(np.array(frames) - np.reshape(colours, (3, 1, 1, 3))).max() <= 3


@BOTH_APIS
def test_the_canvas_is_an_ordinary_one_and_a_worker_gets_a_bitmap():
    from pixlift.host.messages import Outbox
    from pixlift.worker.values import _add_picture

    frame, canvas = video_frame().redact(BOXES, style="fill"), js.OffscreenCanvas.new(1, 1)
    with only_the_gpu():
        pixlift.draw(frame, canvas)
        context = canvas.getContext("2d")
        assert not context.getContextAttributes().willReadFrequently
        context.globalAlpha = 0.1
        context.translate(5, 5)
        pixlift.draw(frame, canvas)
        _add_picture(outbox := Outbox(), frame)
        with pytest.raises(TypeError, match="expected a canvas"):
            pixlift.draw(frame, None)
    pixlift.annotate(canvas, boxes=BOXES[1:2])
    assert (
        np.abs(shown_on(canvas)[..., :3] - np.asarray(frame.annotate(boxes=BOXES[1:2]), int)).max()
        <= 1
    )
    assert_same(pixlift.from_pixels(outbox.extras.attachments[0]), np.asarray(frame))


@contextmanager
def counting_uploads():
    """Gives a function that tells how many bytes have gone up."""
    if ON_WEBGPU:
        gpu = webgpu.running().gpu
        yield lambda: gpu.counts()["uploaded"]
        return
    with counting_calls("texSubImage2D") as calls:
        yield lambda: sum(4 * call[4] * call[5] for call in calls())


@BOTH_APIS
def test_a_steady_loop_sends_only_what_is_new_and_makes_nothing():
    size, canvas = (360, 640), js.OffscreenCanvas.new(1, 1)
    photo, planes = scene(300, 500), 360 * 640 * 3 // 2
    frames = [video_frame(size, seed=seed) for seed in range(4)]

    def step():
        edited = frames.pop().blend(photo, MATTE).redact(BOXES)
        pixlift.draw(edited.annotate(boxes=BOXES[:2], labels=["a long name"] * 2), canvas)

    def held():
        return webgpu.running().gpu.counts()["held"] if ON_WEBGPU else alive()

    with only_the_gpu(), counting_uploads() as uploaded, counting_objects() as alive:
        step()
        step()
        sent, before = uploaded(), held()
        tracemalloc.start()
        step()
        step()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert 2 * planes < uploaded() - sent < 2 * (planes + 20_000)
        assert (held() <= before) if ON_WEBGPU else (held() == before)
    assert peak < planes


@WEBGPU
def test_a_frame_and_labels_that_a_model_left_there_are_not_sent_again():
    from pixlift.backends.webgpu import pictures

    backend, frame = webgpu.running(), video_frame((300, 440))
    mask = Mask(LABELS.repeat(4, 0).repeat(4, 1))
    texture = backend.gpu.js.texture(440, 300, "r8uint")
    evaluate(
        """(gpu, texture, bytes) =>
          gpu.device.queue.writeTexture({ texture }, bytes, { bytesPerRow: 440 }, [440, 300])""",
        *(backend.gpu.js, texture, js_bytes(mask._classes().values)),
    )
    pictures.keep(backend, mask._classes().values, texture)
    pictures.sent(backend, frame._pixels)
    assert_drawn(frame.annotate(mask))
    sent = backend.gpu.counts()["uploaded"]
    assert_drawn(frame.blend(0, mask.of(2)).annotate(mask))
    assert backend.gpu.counts()["uploaded"] - sent < 50_000


@BOTH_APIS
def test_what_is_too_much_goes_to_the_cpu_and_is_counted():
    long = frame = video_frame((9, 12))
    for _ in range(70):
        long = long.redact([[0, 0, 5, 5]])
    floats = noise((9, 12, 3), "float32")
    wide = Frame(noise((1, 4097, 3))).blur(1)
    with only_the_gpu():
        before = declined().get("draw", 0)
    for edited in (long, frame.blur(300), frame.blend(floats, MATTE), wide):
        assert_same(shown(edited), with_alpha(np.asarray(edited)))
    assert declined()["draw"] == before + 4
    assert_drawn(frame.blur(2))


# Each lets the picture itself be drawn, and fails at a later pass.
def failing_halfway():
    if ON_WEBGPU:
        code = "function (n, ...rest) { if (n > 6) this.setViewport(0, 0, 1, 1, 9, 9); original.call(this, n, ...rest); }"
        return replaced("GPURenderPassEncoder.prototype", "draw", code)
    return patched(
        "drawArrays", "function (m, at, n) { original.call(this, m, at, n > 6 ? -1 : n); }"
    )


@BOTH_APIS
async def test_a_failure_never_shows_or_writes_what_was_redacted():
    frame, canvas = video_frame(), js.OffscreenCanvas.new(1, 1)

    def hidden():
        return frame.redact([[0, 0, 50, 75], [50, 0, 110, 75]], style="fill", shape="box")

    with new_screens():
        pixlift.draw(frame, canvas)
        with failing_halfway():
            pixlift.draw(hidden(), canvas)
        assert not shown_on(canvas)[..., :3].any()
        await until(lambda: shown_on(canvas)[..., 3].all())
        assert not shown_on(canvas)[..., :3].any()
        assert_same(shown(frame), with_alpha(np.asarray(frame)))
    with new_screens():
        await planes_from_gpu(hidden())
        before = declined().get("write_video", 0)
        with failing_halfway():
            reading = await begin_planes(hidden()._pixels, BT709)
        assert_same((await reading())[0], planes_of(hidden()._pixels, BT709)[0])
        assert declined()["write_video"] == before + 1


@WEBGPU
async def test_the_cpu_draws_a_picture_whose_failure_is_told_later():
    from pixlift.host.browser import drawing
    from pixlift.worker.values import encode

    def marked(box):
        return video_frame().annotate(boxes=[box])

    first, last, clear = marked([5, 5, 30, 30]), marked([40, 9, 70, 50]), np.zeros((*SIZE, 4))
    drawn_over, replaced_by_array = (js.OffscreenCanvas.new(1, 1) for _ in range(2))
    with new_screens():
        shown(first)
        with failing_halfway():
            pixlift.draw(first, drawn_over)
            pixlift.draw(last, drawn_over)
            drawn_over.getContext("2d").fillRect(0, 0, 3, 3)
            pixlift.draw(first, replaced_by_array)
            pixlift.draw(clear, replaced_by_array)
            _, extras = await encode(marked([40, 9, 70, 50]))
        await until(lambda: not drawing.awaited)
    expected = with_alpha(np.asarray(last))
    assert_same(pixlift.from_pixels(extras.attachments[0], 4), expected)
    expected[:3, :3, :3] = 0
    assert_same(shown_on(drawn_over), expected)
    assert not shown_on(replaced_by_array).any()


@BOTH_APIS
async def test_a_gpu_that_gets_a_known_picture_wrong_is_not_used():
    def wrong(old, new):
        swap = f".replace('{old}', '{new}')"
        if ON_WEBGPU:
            code = (
                f"function ({{ code }}) {{ return original.call(this, {{ code: code{swap} }}); }}"
            )
            return replaced("GPUDevice.prototype", "createShaderModule", code)
        return patched(
            "shaderSource", f"function (one, code) {{ original.call(this, one, code{swap}); }}"
        )

    before, frame = declined(), video_frame().blur(9)
    with new_screens(), wrong("2.00001", "1.0"):
        assert_same(shown(frame), with_alpha(np.asarray(frame)))
    with new_screens(), wrong("+ 16384", "+ 0"):
        frame = video_frame().blur(9)
        assert_same(
            (await (await begin_planes(frame._pixels, BT709))())[0],
            planes_of(frame._pixels, BT709)[0],
        )
    assert all(declined()[op] == before.get(op, 0) + 1 for op in ("draw", "write_video"))


@BOTH_APIS
async def test_after_a_loss_the_frame_under_way_and_the_next_are_right():
    from pixlift.drawing import screen

    frame = video_frame().redact(BOXES, style="fill")
    backend = None
    if ON_WEBGPU:  # on a device of its own
        gpu = evaluate(
            """async (gpu) => gpu.constructor.on(
              await (await navigator.gpu.requestAdapter()).requestDevice())""",
            webgpu.running().gpu.js,
        )
        backend = copy.copy(webgpu.running())
        backend.gpu = copy.copy(backend.gpu)
        backend.gpu.js = await gpu
    with new_screens(), mock.patch.object(webgpu, "_backend", backend):
        reading = await begin_planes(frame._pixels, BT709)
        if ON_WEBGPU:
            backend.gpu.js.device.destroy()
        else:
            canvas = screen._screens[True]._device._driver.canvas
            canvas.getContext("webgl2").getExtension("WEBGL_lose_context").loseContext()
        assert_same((await reading())[0], planes_of(frame._pixels, BT709)[0])
        await until(lambda: not webgpu.running())
        frame = video_frame().redact(BOXES, style="fill")
        assert_same(shown(frame), with_alpha(np.asarray(frame)))


@pytest.mark.environments("chromium-page", "firefox-worker", "webkit-page", "webkit-worker")
async def test_with_no_gpu_the_cpu_draws_on_a_canvas_that_is_not_accelerated():
    """A worker of WebKitGTK crashes if it draws again and again on one that is."""
    frame, canvas = video_frame((360, 640)).blur(9), js.OffscreenCanvas.new(1, 1)
    record = "function (kind, options) { this.asked ??= options; return original.call(this, kind, options); }"
    with replaced("OffscreenCanvas.prototype", "getContext", record):
        for _ in range(60):
            pixlift.draw(frame, canvas)
            await asyncio.sleep(0)
    assert not edits.step_of(frame._pixels)
    assert canvas.asked.willReadFrequently
    assert_same(shown_on(canvas), with_alpha(np.asarray(frame)))
