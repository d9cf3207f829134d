from contextlib import contextmanager

import numpy as np
import pytest

import pixlift
from pixlift import crop_and_resize, from_pixels, from_pixels_async
from tests.harness.gl_tools import (
    counting_calls,
    counting_objects,
    hiding_extensions,
    lose,
    patched,
)
from tests.harness.js_tools import image_data, opaque, painted
from tests.harness.kernels import using_kernel
from tests.harness.samples import assert_same, noise, on_numpy

pytestmark = pytest.mark.backends("webgl")

RGBA = opaque(noise((21, 33, 4)))
BOXES = [[0.1, 0.2, 0.8, 0.7], [0.9, 1.0, -0.1, 0.3]]
FLOAT_TARGETS = ("EXT_color_buffer_float", "WEBGL_color_buffer_float", "OES_texture_float")


def the_backend():
    """What a kernel gets as its first argument."""
    seen = []
    with using_kernel("FromPixels", "webgl", lambda backend, **_: seen.append(backend) or RGBA):
        from_pixels(image_data(RGBA), 4)
    return seen[0]


@contextmanager
def fresh_backend(**options):
    """A backend with a new context, which sees whatever the test has patched."""
    the_backend().dispose()
    pixlift.set_backend("webgl", **options)
    try:
        assert not the_backend().context.lost
        yield the_backend()
    finally:
        the_backend().dispose()  # the next call makes a new context


def declined():
    return sum(pixlift.diagnostics()["backends"]["webgl"]["declined"].values())


def check_crops(image, size=(9, 11), method="bilinear", boxes=BOXES, indices=None):
    arguments = (image, boxes, indices, size, method, -1)
    found, expected = crop_and_resize(*arguments), on_numpy(crop_and_resize, *arguments)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3 * (method == "bilinear"))


@pytest.mark.parametrize("packed", [True, False])
async def test_from_pixels_runs_a_shader_in_either_form(packed):
    pixlift.set_backend("webgl", packed=packed, debug=True)
    state = pixlift.diagnostics()["backends"]["webgl"]
    assert (state["state"], state["packed"], state["float32"]["read"]) == ("active", packed, True)
    for channels in (1, 2, 3, 4):
        with counting_calls("viewport") as calls:
            assert_same(from_pixels(painted(RGBA), channels), RGBA[..., :channels])
        assert calls() == [[0, 0, -(-33 * channels // 4) if packed else 33 * channels, 21]]
    rgba = noise((2, state["max_texture_size"] - 1, 4))  # unpacked, its rows need several tiles
    assert_same(
        await from_pixels_async(image_data(rgba), dtype="int32"), rgba[..., :3].astype("i4")
    )


@pytest.mark.environments("chromium-page", "firefox-worker", "webkit-page")
async def test_the_async_read_waits_for_a_fence():
    with patched("getSyncParameter", "() => 0"), counting_calls("readPixels") as reads:
        with pytest.raises(TimeoutError):
            await from_pixels_async(image_data(RGBA), timeout=0.05)
        assert reads() == []
    assert pixlift.diagnostics()["backends"]["webgl"]["textures_in_use"] == 0


def test_all_boxes_are_one_draw_and_only_the_crops_are_read_back():
    boxes = noise((100, 4), "float32") / 255
    with counting_calls("drawArrays") as draws, counting_calls("readPixels") as reads:
        check_crops(image_data(RGBA), (200, 4), boxes=boxes)  # more rows than a texture has
    assert len(draws()) == 1
    assert [width * height // 100 for _, _, width, height, *_ in reads()] == [800]


def test_work_is_tiled_where_textures_are_small():
    small = "function (p) { return p === 0x0d33 ? 64 : original.call(this, p); }"
    with patched("getParameter", small), fresh_backend(debug=True):
        images = noise((7, 21, 33, 3), "float32")
        check_crops(images, (70, 150), boxes=BOXES * 3, indices=[6, 0, 3, 5, 0, 1])
        check_crops(images, (300, 5), "nearest", indices=[6, 2])


@pytest.mark.environments(
    "chromium-page", "chromium-webgl1-worker", "firefox-worker", "webkit-page"
)
@pytest.mark.full
def test_boxes_and_sizes_compile_nothing_and_objects_stay_flat():
    source = image_data(RGBA)

    def work(count):
        for call in range(count):
            crop_and_resize(
                source, [[0, 0, 1, call / 999]], crop_size=(1 + call % 23, 1 + call % 7)
            )
            from_pixels(source, 1 + call % 4)

    with counting_objects() as live, fresh_backend():
        work(30)
        settled = live()
        with counting_calls("compileShader") as compiled:
            work(1000)
        assert (live(), compiled()) == (settled, [])


@pytest.mark.may_decline
def test_the_half_float_path():
    # As on a GPU that can sample float32 textures but not attach them.
    marking = """function (...all) {
        if (all[7] === this.FLOAT) this.getParameter(this.TEXTURE_BINDING_2D).isFloat32 = true;
        original.apply(this, all);
    }"""
    refusing = "function (a, b, c, texture, d) { original.call(this, a, b, c, texture.isFloat32 ? null : texture, d); }"
    with (
        patched("texImage2D", marking),
        patched("framebufferTexture2D", refusing),
        fresh_backend(packed=False, debug=True) as backend,
    ):
        assert backend.context.float_encoding() == "rgba16f"
        before = declined()
        assert_same(from_pixels(image_data(RGBA), 4), RGBA)
        check_crops(RGBA, method="nearest")
        assert declined() == before
        check_crops(RGBA)
        check_crops(noise((5, 5, 3), "float32"), method="nearest")
        assert declined() == before + 2  # half floats are too coarse for these


@pytest.mark.may_decline
def test_with_no_float_targets_at_all():
    halves = ("EXT_color_buffer_half_float", "OES_texture_half_float")
    with hiding_extensions(*FLOAT_TARGETS, *halves), fresh_backend(packed=False) as backend:
        assert backend.context.float_encoding() is None
        assert_same(from_pixels(image_data(RGBA), 4), RGBA)
        check_crops(RGBA, method="nearest")


def test_without_float_blending():
    with hiding_extensions("EXT_float_blend"), fresh_backend() as backend:
        assert "EXT_float_blend" not in backend.diagnostics()["extensions"]
        check_crops(RGBA)


def test_shaders_of_low_precision_cannot_start():
    coarse = patched("getShaderPrecisionFormat", "() => ({ precision: 10 })")
    with coarse, pytest.raises(RuntimeError, match="32-bit"):
        pixlift.set_backend("webgl", packed=False, debug=False)
    check_crops(RGBA)


@pytest.mark.may_decline
def test_an_image_wider_than_the_largest_texture():
    rgba = noise((2, the_backend().context.max_texture_size + 1, 4))
    assert_same(from_pixels(image_data(rgba), 4), rgba)
    check_crops(image_data(rgba))


def test_a_context_lost_between_calls_is_replaced():
    lose(the_backend().context)
    check_crops(RGBA)
    assert_same(from_pixels(image_data(RGBA), 4), RGBA)


@pytest.mark.may_decline
@pytest.mark.parametrize("during", ["texSubImage2D", "linkProgram", "drawArrays", "readPixels"])
async def test_a_context_lost_during_a_call(during):
    losing = """function (...values) {
        this.getExtension("WEBGL_lose_context")?.loseContext();
        return original.apply(this, values);
    }"""

    for op in ("crop", "read", "async read"):
        with fresh_backend():
            before = declined()
            with patched(during, losing):
                if op == "crop":
                    check_crops(RGBA)
                elif op == "read":
                    assert_same(from_pixels(painted(RGBA), 4), RGBA)
                else:
                    assert_same(await from_pixels_async(image_data(RGBA), 4), RGBA)
            check_crops(RGBA)
            assert declined() == before + 1


@pytest.mark.environments("chromium-nogl")
@pytest.mark.backends("wasm")
@pytest.mark.full
def test_with_no_webgl_the_backend_says_why_and_wasm_stays():
    with pytest.raises(RuntimeError, match="no WebGL context"):
        pixlift.set_backend("webgl")
    report = pixlift.diagnostics()
    assert (report["backend"], report["backends"]["webgl"]["state"]) == ("wasm", "unavailable")
    assert "no WebGL context" in report["backends"]["webgl"]["reason"]
