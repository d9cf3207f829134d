import tracemalloc

import numpy as np
import pytest

import pixlift
from pixlift.backends.wasm.library import SCRATCH_BYTES
from pixlift.formats.images.png_writer import encode
from pixlift.host.browser import heap
from tests.harness.js_tools import (
    GROW_HEAP,
    bytes_of,
    evaluate,
    grow_heap,
    heap_is_full,
    heap_size,
    image_data,
    js,
    opaque,
    painted,
    replaced,
)
from tests.harness.samples import assert_same, detections, fixture, noise
from tests.harness.video_tools import noisy_frame

pytestmark = [pytest.mark.browser, pytest.mark.backends("wasm")]

BOXES = [[0.1, 0.2, 0.8, 0.7], [0.9, 1.0, -0.1, 0.3]]
# The heap is the same in every engine, and every other test is checked for leaked proxies too.
LONG_RUNS = pytest.mark.environments("chromium-high-heap")


def footprint():
    """Bytes that malloc has handed out, the heap's size, and the JavaScript objects held."""
    tally = evaluate("""(() => {
        const m = pyodide._module, info = m._malloc(40) >>> 0;
        m._mallinfo(info);
        const inUse = m.HEAPU32[(info >>> 2) + 7];
        m._free(info);
        return inUse;
    })()""")
    return tally, heap_size(), evaluate("pyodide._module.hiwire.num_keys()")


async def check_flat(step):
    """Over 2,000 steps, which may keep under 20 bytes each."""
    for _ in range(50):
        await step()
    in_use, *before = footprint()
    for _ in range(2000):
        await step()
    now_in_use, *after = footprint()
    assert in_use > 1_000_000
    assert now_in_use - in_use < 40_000
    assert after[0] == before[0]
    assert after[1] <= before[1] + 5  # a task or a timer may be in flight


@pytest.mark.full
@LONG_RUNS
async def test_2000_frames_through_every_op_leave_the_heap_and_the_proxies_flat():
    source, canvas = painted(opaque(noise((24, 32, 4)))), js.OffscreenCanvas.new(1, 1)
    prepare, (boxes, scores, _) = pixlift.Preprocessor((8, 8), fit="letterbox"), detections(9, 0)

    async def step():
        pixels = await pixlift.from_pixels_async(source)
        pixlift.draw(
            pixlift.crop_and_resize(source, BOXES, crop_size=(8, 8))[0], canvas, max_value=255
        )
        prepare(pixlift.to_pixels(pixlift.resize(pixels, (9, 9), like="opencv")), [[-1, 0, 5, 5]])
        pixlift.non_max_suppression(boxes, scores)

    await check_flat(step)


@pytest.mark.full
@pytest.mark.environments("firefox-worker", "chromium-high-heap")
async def test_2000_snapshots_of_video_leave_the_heap_and_the_proxies_flat():
    (frame, _), prepare = noisy_frame("NV12", 360, 640), pixlift.Preprocessor((32, 32))

    async def step():
        prepare(await pixlift.snapshot(frame))

    await check_flat(step)
    frame.close()


@pytest.mark.full
@LONG_RUNS
async def test_2000_files_leave_the_heap_and_the_proxies_flat():
    files = {case["name"]: bytes.fromhex(case["hex"]) for case in fixture("image_files")[0]}
    await check_flat(lambda: pixlift.read_image(files["orientation 6.png"]))


@pytest.mark.environments("chromium-page", "firefox-worker", "webkit-worker")
def test_a_call_holds_one_rgba_frame_its_output_and_a_megabyte():
    rgba = noise((1080, 1920, 4))
    source, floats = pixlift.to_pixels(rgba), rgba[..., :3].astype("f4")
    many = noise((3000, 4), "float32") / 255
    for call, frames in (
        (lambda: pixlift.from_pixels(source), 1),
        (lambda: pixlift.from_pixels(source, dtype=np.int32), 1),
        (lambda: pixlift.crop_and_resize(source, many[:16], crop_size=(224, 224)), 1),
        (lambda: pixlift.crop_and_resize(rgba, many, crop_size=(8, 8)), 0),
        (lambda: pixlift.crop_and_resize(floats, BOXES, crop_size=(2, 100_000)), 0),
        (lambda: pixlift.resize(source, (224, 224), "lanczos"), 1),
        (lambda: pixlift.Preprocessor((640, 640), fit="letterbox", like="opencv")(source).batch, 1),
    ):
        call()  # the first loads the kernel
        tracemalloc.start()
        result = call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (
            result.nbytes
            <= peak
            <= result.nbytes + frames * rgba.nbytes + 1_000_000 - SCRATCH_BYTES
        )


@pytest.mark.full
@pytest.mark.environments("chromium-high-heap")
@pytest.mark.backends("wasm", "webgl")
async def test_a_full_heap_gives_memory_error_and_the_next_call_works():
    rgba = opaque(noise((1200, 1400, 4)))
    source, boxes = image_data(rgba), np.tile(np.float32([0, 0, 1, 1]), (600_000, 1))
    png, scores = encode(rgba), np.ones(len(boxes), "f4")
    calls = [
        lambda: pixlift.from_pixels(source),
        lambda: pixlift.crop_and_resize(source, BOXES, crop_size=(600, 600)),
        lambda: pixlift.resize(source, (1300, 1300)),
        lambda: pixlift.Preprocessor((700, 700))(source).batch,
        lambda: bytes_of(pixlift.to_pixels(source)),
        lambda: pixlift.non_max_suppression(boxes, scores),
    ]
    expected = [call() for call in calls]
    with heap_is_full():
        for call in calls:
            with pytest.raises(MemoryError):
                call()
        with pytest.raises(MemoryError):
            await pixlift.read_image(png)
    for call, result in zip(calls, expected, strict=True):
        assert_same(call(), result)
    assert_same(await pixlift.read_image(png, 4), rgba)


@pytest.mark.environments("chromium-page", "firefox-worker", "webkit-worker")
def test_the_heap_grows_between_the_strips_of_a_source_and_under_a_view():
    rgba = opaque(noise((300, 500, 4)))
    source, before = painted(rgba), heap_size()
    with replaced(
        "OffscreenCanvasRenderingContext2D.prototype",
        "getImageData",
        f"function (x, y, ...size) {{ if (y) {GROW_HEAP}; return original.call(this, x, y, ...size); }}",
    ):
        assert_same(pixlift.from_pixels(source), rgba[..., :3])
    assert heap_size() > before

    target, grown = np.zeros(4, np.uint8), []

    def fill_late(view):
        if not grown:
            grown.append(grow_heap())
        evaluate("(view) => { view[1] = 7; }", view)  # which a detached view ignores

    heap.with_view(target, fill_late)
    assert target.tolist() == [0, 7, 0, 0]


def test_an_error_while_a_kernel_waits_for_rows_reaches_the_caller():
    source = painted(opaque(noise((300, 500, 4))))
    with (
        replaced(
            "OffscreenCanvasRenderingContext2D.prototype",
            "getImageData",
            "function (x, y, ...size) { if (y) throw new RangeError('no room'); return original.call(this, x, y, ...size); }",
        ),
        pytest.raises(ValueError, match="no room"),
    ):
        pixlift.resize(source, (9, 9))
    assert_same(pixlift.resize(source, (300, 500)), noise((300, 500, 4))[..., :3])
