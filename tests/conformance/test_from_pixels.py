import asyncio

import numpy as np
import pytest

import pixlift
from pixlift import from_pixels, from_pixels_async
from tests.harness import inside
from tests.harness.js_tools import (
    evaluate,
    image_data,
    js,
    js_bytes,
    loaded_img,
    opaque,
    painted,
    playing,
    replaced,
    shown_on,
    stop,
    stream_of,
)
from tests.harness.parity import ENGINES, ONE_BROWSER
from tests.harness.samples import assert_same, noise, raw_source

RGBA = noise((5, 7, 4))
OPAQUE = opaque(RGBA.copy())


def js_raw(data, height=5, width=7):
    return evaluate("(data, height, width) => ({ data, height, width })", data, height, width)


async def make_source(kind, rgba):
    match kind:
        case "ImageData":
            return image_data(rgba)
        case "Uint8Array" | "Uint8ClampedArray":
            return js_raw(js_bytes(rgba, kind), *rgba.shape[:2])
        case "ArrayBuffer":
            return js_raw(js_bytes(rgba).buffer, *rgba.shape[:2])
        case "inner view":
            data = js_bytes(np.pad(rgba.ravel(), 3)).subarray(3, -3)
            return raw_source(rgba) | {"data": data}
        case "OffscreenCanvas" | "canvas":
            return painted(rgba, element=kind == "canvas")
        case "ImageBitmap":
            return await js.createImageBitmap(image_data(rgba))
        case "VideoFrame":
            return js.VideoFrame.new(painted(rgba), timestamp=0)
        case "img":
            return await loaded_img(rgba)


async def check_source(kind, rgba):
    source = await make_source(kind, rgba)
    for channels in (1, 2, 3, 4):
        assert_same(from_pixels(source, channels), rgba[..., :channels])
    assert_same(await from_pixels_async(source), rgba[..., :3])
    if hasattr(source, "close"):
        source.close()


@pytest.mark.browser
@pytest.mark.parametrize(
    "kind", ["ImageData", "Uint8Array", "Uint8ClampedArray", "ArrayBuffer", "inner view"]
)
async def test_raw_bytes_are_read_as_given_whatever_their_alpha(kind):
    await check_source(kind, RGBA)


@pytest.mark.browser
@pytest.mark.parametrize("kind", ["OffscreenCanvas", "ImageBitmap", "VideoFrame"])
async def test_drawable_sources(kind):
    await check_source(kind, OPAQUE)


@pytest.mark.page
@pytest.mark.parametrize("kind", ["canvas", "img"])
async def test_elements(kind):
    await check_source(kind, OPAQUE)


@pytest.mark.browser
@pytest.mark.parametrize("kind", ["ImageData", "OffscreenCanvas", "ImageBitmap"])
async def test_sources_of_several_strips(kind):
    rgba = opaque(noise((701, 501, 4)))
    assert_same(from_pixels(await make_source(kind, rgba)), rgba[..., :3])


@pytest.mark.browser
@pytest.mark.parametrize("kind", ["OffscreenCanvas", "ImageBitmap"])
async def test_translucent_colours_are_not_darkened(kind):
    rgba = np.full((2, 2, 4), (200, 100, 50, 128), np.uint8)
    found = from_pixels(await make_source(kind, rgba), 4)
    assert np.abs(found.astype(int) - rgba).max() <= 2


@ONE_BROWSER
@pytest.mark.parametrize("wrap", [bytes, bytearray, memoryview, np.asfortranarray])
def test_python_mappings_with_anything_bytes_like(wrap):
    result = from_pixels({"data": wrap(RGBA.copy()), "width": 7.0, "height": np.int64(5)}, 4)
    assert_same(result, RGBA)
    assert result.flags.writeable


@ENGINES
@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32", "float64", "uint16", "float16"])
def test_every_dtype_holds_0_to_255(dtype):
    assert_same(from_pixels(raw_source(RGBA), dtype=dtype), RGBA[..., :3].astype(dtype))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_guard_values_around_out_stay_at_every_width(dtype):
    for width in (1, 3, 4, 5, 15, 16, 17, 19, 20, 21, 33):
        for channels in (1, 2, 3, 4):
            rgba, guarded = noise((1, width, 4)), np.full(width * channels + 64, 77, dtype)
            out = guarded[32:-32].reshape(1, width, channels)
            assert from_pixels(raw_source(rgba), channels, dtype=dtype, out=out) is out
            assert_same(
                guarded, np.pad(rgba[..., :channels].ravel(), 32, constant_values=77).astype(dtype)
            )


@ONE_BROWSER
@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"data": bytes(139)}, ValueError, "139 values; expected 140"),
        ({"data": bytes(141)}, ValueError, "141 values; expected 140"),
        ({"data": np.zeros(35, "f4")}, TypeError, "source's data"),
        ({"data": [0] * 140}, TypeError, "source's data"),
        ({"width": -7, "height": -5}, ValueError, "height is -5"),
        ({"width": 3.5, "height": 10}, ValueError, "width is 3.5"),
        ({"width": None}, ValueError, "no width"),
        ({"width": "7"}, TypeError, "width is '7'"),
    ],
)
def test_raw_data_that_does_not_match_its_size(change, error, message):
    with pytest.raises(error, match=message):
        from_pixels(raw_source(RGBA) | change)


@ENGINES
@pytest.mark.browser
@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("{ data: new Uint8Array(15), width: 2, height: 2 }", ValueError, "15 values; expected 16"),
        ("{ data: new Uint8Array(17), width: 2, height: 2 }", ValueError, "17 values; expected 16"),
        ("{ data: new Uint8Array(16), width: 2 }", ValueError, "no height"),
        ("{ data: new Uint8Array(20), width: 2.5, height: 2 }", ValueError, "width is 2.5"),
        ("{ data: new Float32Array(16), width: 2, height: 2 }", TypeError, "Float32Array"),
        ("new OffscreenCanvas(0, 0)", ValueError, "0×0"),
        ("new OffscreenCanvas(20000, 20000)", ValueError, "1 GiB"),
        ("new Blob()", TypeError, "Blob; expected an ImageData, .* or a VideoFrame"),
        ("null", TypeError, "expected an ImageData"),
        ("((p) => (p.data.buffer.transfer(), p))(new ImageData(2, 2))", ValueError, "detached"),
        (
            "{ data: Object.defineProperty(new Uint8Array(4), 'length', { value: 4e6 }),"
            " width: 1000, height: 1000 }",
            ValueError,
            "source",
        ),
    ],
)
@pytest.mark.may_decline
def test_javascript_values_that_are_no_good(code, error, message):
    with pytest.raises(error, match=message):
        from_pixels(evaluate(code))


@ONE_BROWSER
@pytest.mark.parametrize(
    ("keywords", "error"),
    [
        ({"num_channels": 0}, ValueError),
        ({"num_channels": 5}, ValueError),
        ({"num_channels": 3.0}, TypeError),
        ({"dtype": np.int8}, TypeError),
        ({"out": np.empty((5, 7, 4), np.uint8)}, ValueError),
    ],
)
def test_bad_arguments_are_named(keywords, error):
    with pytest.raises(error, match=next(iter(keywords))):
        from_pixels(raw_source(RGBA), **keywords)


@pytest.mark.browser
@pytest.mark.parametrize("kind", ["ImageBitmap", "VideoFrame"])
async def test_a_closed_source(kind):
    source = await make_source(kind, OPAQUE)
    source.close()
    with pytest.raises(ValueError, match=f"{kind} that has been closed"):
        from_pixels(source)


@pytest.mark.browser
@pytest.mark.may_decline
def test_a_canvas_with_no_context_can_still_get_any():
    canvas = js.OffscreenCanvas.new(3, 2)
    assert_same(from_pixels(canvas, 4), np.zeros((2, 3, 4), np.uint8))
    assert canvas.getContext("bitmaprenderer")


@pytest.mark.environments(
    "chromium-page", "chromium-worker", "firefox-page", "firefox-worker", "webkit-page"
)
def test_a_canvas_with_a_webgl_context():
    canvas = (
        js.document.createElement("canvas")
        if hasattr(js, "document")
        else js.OffscreenCanvas.new(1, 1)
    )
    canvas.width, canvas.height = 3, 2
    gl = canvas.getContext("webgl")
    gl.enable(gl.SCISSOR_TEST)
    for bottom, colour in ((0, (1, 0, 0.2)), (1, (0, 1, 0))):
        gl.scissor(0, bottom, 3, 1)
        gl.clearColor(*colour, 1)
        gl.clear(gl.COLOR_BUFFER_BIT)
    assert_same(from_pixels(canvas), np.uint8([[(0, 255, 0)] * 3, [(255, 0, 51)] * 3]))
    gl.getExtension("WEBGL_lose_context").loseContext()


@pytest.mark.browser
async def test_nothing_of_an_earlier_image_shows():
    white = np.full((151, 301, 4), 255, np.uint8)
    assert_same(from_pixels(await make_source("ImageBitmap", white), 4), white)
    assert_same(from_pixels(await make_source("ImageBitmap", white * 0), 4), white * 0)


@pytest.mark.page
async def test_an_img_has_its_natural_size_unless_asked():
    img = await loaded_img(np.full((2, 4, 4), (9, 99, 199, 255), np.uint8))
    img.style.width, img.style.height = "40px", "20px"
    js.document.body.append(img)
    assert from_pixels(img).shape == (2, 4, 3)
    assert_same(from_pixels(img, display_size=True), np.full((20, 40, 3), (9, 99, 199), np.uint8))
    img.remove()


@pytest.mark.page
async def test_an_img_that_is_still_loading():
    img = js.Image.new()
    evaluate(
        "(img, blob) => { img.src = URL.createObjectURL(blob); }",
        img,
        await painted(OPAQUE).convertToBlob(),
    )
    with pytest.raises(ValueError, match=r"still loading.*from_pixels_async"):
        from_pixels(img)
    assert_same(await from_pixels_async(img, 4), OPAQUE)


@pytest.mark.page
async def test_a_broken_img():
    img = js.Image.new()
    img.src = "nowhere.png"
    with pytest.raises(OSError, match=r"broken img.*nowhere\.png"):
        await from_pixels_async(img)
    with pytest.raises(ValueError, match="broken img"):
        from_pixels(img)


@pytest.mark.page
async def test_a_video_is_waited_for():
    with pytest.raises(TimeoutError, match="no frame yet"):
        await from_pixels_async(js.document.createElement("video"), timeout=0.03)
    colour = np.full((32, 48, 4), (200, 100, 50, 255), np.uint8)
    stream = stream_of(painted(colour, element=True))
    video = playing(stream)
    video.width = 5
    with pytest.raises(ValueError, match="no frame yet"):
        from_pixels(video)
    frame = await from_pixels_async(video, 4)
    stop(stream)
    assert frame.shape == colour.shape
    assert np.abs(frame.astype(int) - colour).max() <= 3  # it may have been through YUV


@pytest.mark.page
async def test_a_cross_origin_img_does_not_spoil_the_next_read():
    img = js.Image.new()
    img.src = f"http://127.0.0.1:{js.location.port}/fixtures/rgb.png"
    await img.decode()
    tainted = painted(OPAQUE, element=True)
    tainted.getContext("2d").drawImage(img, 0, 0)
    for source in (img, tainted):
        with pytest.raises(PermissionError, match="crossOrigin"):
            from_pixels(source)
        with pytest.raises(PermissionError, match="crossOrigin"):
            pixlift.crop_and_resize(source, [[0, 0, 1, 1]], crop_size=(2, 2))
        assert_same(from_pixels(await loaded_img(OPAQUE), 4), OPAQUE)


@pytest.mark.browser
@pytest.mark.parametrize(
    "options", ["visibleRect: { x: 2, y: 2, width: 10, height: 4 }", "rotation: 90"]
)
def test_an_i420_frame_is_what_draw_image_shows(options):
    frame = evaluate(
        "(data) => new VideoFrame(data, "
        f"{{ format: 'I420', codedWidth: 16, codedHeight: 8, timestamp: 0, {options} }})",
        js_bytes(noise((192,))),
    )
    canvas = js.OffscreenCanvas.new(frame.displayWidth, frame.displayHeight)
    canvas.getContext("2d", willReadFrequently=True).drawImage(frame, 0, 0)
    assert_same(from_pixels(frame, 4), shown_on(canvas))
    assert shown_on(canvas)[..., :3].std() > 20
    frame.close()


@pytest.mark.environments("chromium-page", "chromium-worker")  # Firefox cannot make one
def test_a_float16_image_data():
    halves = (RGBA / 255).astype(np.float16)
    halves[0, 0] = (-1, 2, np.nan, 1)
    pixels = evaluate(
        "(b) => new ImageData(new Float16Array(b.buffer), 7, 5, { pixelFormat: 'rgba-float16' })",
        js_bytes(halves),
    )
    expected = RGBA.copy()
    expected[0, 0] = (0, 255, 0, 255)
    assert_same(from_pixels(pixels, 4), expected)


@pytest.mark.page
def test_sources_from_an_iframe():
    frame = js.document.body.appendChild(js.document.createElement("iframe"))
    pixels = frame.contentWindow.ImageData.new(7, 5)
    pixels.data.set(js_bytes(OPAQUE))
    canvas = frame.contentWindow.OffscreenCanvas.new(7, 5)
    canvas.getContext("2d").putImageData(pixels, 0, 0)
    for source in (pixels, canvas):
        assert_same(from_pixels(source, 4), OPAQUE)
    frame.remove()


@pytest.mark.browser
@pytest.mark.parametrize("kind", ["OffscreenCanvas", "ImageBitmap", "VideoFrame"])
async def test_a_class_counts_only_while_its_global_exists(kind):
    source = await make_source(kind, OPAQUE)
    with replaced("globalThis", kind):
        assert pixlift.diagnostics()["features"][kind] is False
        with pytest.raises(TypeError, match="expected an ImageData"):
            from_pixels(source)
        assert_same(from_pixels(image_data(RGBA), 4), RGBA)
    if hasattr(source, "close"):
        source.close()


@pytest.mark.page
@pytest.mark.parametrize("name", ["HTMLCanvasElement", "HTMLImageElement", "HTMLVideoElement"])
def test_an_element_counts_only_while_its_global_exists(name):
    tag = name.removeprefix("HTML").removesuffix("Element").replace("Image", "img")
    with replaced("globalThis", name), pytest.raises(TypeError, match="expected an ImageData"):
        from_pixels(js.document.createElement(tag))


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_the_scratch_canvas_without_offscreen_canvas():
    bitmap = await make_source("ImageBitmap", OPAQUE)
    pixlift.host.browser.canvas._scratch = None
    with replaced("globalThis", "OffscreenCanvas"):
        if "worker" in inside.environment:
            with pytest.raises(RuntimeError, match="OffscreenCanvas"):
                from_pixels(bitmap)
        else:
            assert_same(from_pixels(bitmap, 4), OPAQUE)
    pixlift.host.browser.canvas._scratch = None


@pytest.mark.browser
async def test_reads_that_overlap_in_time_do_not_mix():
    frames = [noise((6, 6, 4), seed=seed) for seed in range(4)]
    results = await asyncio.gather(*(from_pixels_async(image_data(f), 4) for f in frames))
    assert_same(np.array(results), np.array(frames))
