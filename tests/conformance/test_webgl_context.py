import asyncio

import numpy as np
import pytest

from pixlift.webgl import Context, ContextLostError, GLError, ShaderError
from tests.harness import inside
from tests.harness.gl_tools import counting_objects, hiding_extensions, lose, patched
from tests.harness.js_tools import opaque, painted, replaced
from tests.harness.samples import assert_same, noise

pytestmark = pytest.mark.backends("webgl")

SCALE = """precision highp float; uniform highp sampler2D image; uniform float gain; varying vec2 uv;
void main() { gl_FragColor = gain * texture2D(image, uv); }"""
TIMERS = ("EXT_disjoint_timer_query", "EXT_disjoint_timer_query_webgl2")


def test_it_finds_out_what_the_gpu_can_do():
    with Context() as context:
        found = context.diagnostics()
        assert found["version"] == (1 if "webgl1" in inside.environment else 2)
        assert found["float32"] == dict.fromkeys(
            ("sample", "attach", "render", "read", "blend"), True
        )
        assert found["float16"]["read"]
        assert found["max_texture_size"] >= 2048
        assert found["texture_units"] >= 8
        assert found["renderer"]


def test_probes_believe_results_and_not_extensions():
    with patched("readPixels", "() => {}"), Context() as context:
        found = context.diagnostics()["float32"]
        assert (found["render"], found["read"], context.float_encoding()) == (True, False, None)


def test_without_one_version_of_webgl_or_both():
    with replaced("globalThis", "WebGL2RenderingContext"):
        with Context() as context:
            assert context.version == 1
        with (
            replaced("globalThis", "WebGLRenderingContext"),
            pytest.raises(RuntimeError, match="no WebGL"),
        ):
            Context()


@pytest.mark.page
def test_without_offscreen_canvas():
    with replaced("globalThis", "OffscreenCanvas"), Context() as context:
        assert_same(context.upload(noise((2, 3, 4))).read(), noise((2, 3, 4)))


@pytest.mark.parametrize(
    ("encoding", "dtype", "channels"),
    [
        ("rgba8", "u1", 4),
        ("r32f", "f4", 1),
        ("rgba32f", "f4", 4),
        ("r16f", "f2", 1),
        ("rgba16f", "f2", 4),
    ],
)
async def test_a_texture_is_updated_rendered_to_and_read(encoding, dtype, channels):
    first, second = (noise((5, 7, channels), dtype, seed) for seed in (1, 2))
    read_as = "u1" if dtype == "u1" else "f4"
    with Context(debug=True) as context, context.upload(first, encoding) as image:
        assert_same(image.read(), first.astype(read_as))
        image.update(second)
        with context.texture(5, 7, encoding) as target:
            context.run(SCALE, target, image=image, gain=1, unused=5)
            assert_same(await target.read_async(), second.astype(read_as))


def test_sources_and_every_kind_of_uniform():
    shader = """precision highp float; uniform mat2 m; uniform vec2 v[2]; uniform int i; uniform bool b;
    void main() { gl_FragColor = vec4(m * v[1], float(i), b ? 1.0 : 0.0); }"""
    with Context(debug=True) as context:
        rgba = opaque(noise((3, 4, 4)))
        assert_same(context.upload(painted(rgba)).read(), rgba)
        target = context.texture(1, 1, "rgba32f")
        context.run(shader, target, m=[[1, 2], [3, 4]], v=[[0, 0], [10, 1]], i=-3, b=True)
        assert target.read().ravel().tolist() == [12, 34, -3, 1]
        with pytest.raises(TypeError, match="uniform b was given no value"):
            context.run(shader, target, m=np.eye(2), v=np.eye(2), i=0)
        if context.version == 2:
            context.run("\n#version 300 es\nout highp vec4 o; void main() { o = vec4(7); }", target)
            assert (target.read() == 7).all()


def test_the_pool_reuses_textures_within_a_bound():
    with counting_objects() as live, Context() as context:
        for _ in range(5):
            context.texture(4, 4).release()
        assert live()["Texture"] == 1
        for side in range(1, 60):
            context.texture(side, 9).release()
        assert live()["Texture"] == 16
        for side in range(3):
            context.texture(4000 + side, 4000).release()
        assert live()["Texture"] == 2
        texture = context.texture(1, 1)
        texture.delete()
        texture.release()
        assert live()["Texture"] == 2
        with pytest.raises(ValueError, match="released or deleted"):
            texture.read()


def test_a_failed_compile_or_link_gives_the_log_and_the_source():
    with counting_objects() as live, Context() as context:
        target = context.texture(1, 1)
        with pytest.raises(ShaderError, match=r"(?s)nonsense.*\n   2 gl_FragColor = nonsense"):
            context.run("void main() {\ngl_FragColor = nonsense; }", target)
        with pytest.raises(ShaderError, match=r"(?s)stranger.*\n   1 varying"):
            context.run(
                "varying highp vec4 stranger; void main() { gl_FragColor = stranger; }", target
            )
        assert (live()["Program"], live()["Shader"]) == (0, 0)


def test_debug_names_the_error_and_the_call():
    with (
        Context(debug=True) as context,
        pytest.raises(GLError, match=r"INVALID_ENUM in gl\.enable"),
    ):
        context.gl.enable(1)
    with Context() as context:
        context.gl.viewport(0, 0, -1, -1)
        with pytest.raises(GLError, match="INVALID_VALUE"):
            context.check()


@pytest.mark.parametrize("hidden", [(), TIMERS])
async def test_fences_finish_in_order(hidden):
    finished = []

    async def wait(number):
        await context.fence()
        finished.append(number)

    with hiding_extensions(*hidden), Context() as context:
        await asyncio.gather(*map(wait, range(5)))
    assert finished == [0, 1, 2, 3, 4]


@pytest.mark.environments(
    "chromium-page", "chromium-worker", "firefox-page", "firefox-worker", "webkit-page"
)
async def test_a_fence_that_never_signals_ends_by_timeout_loss_or_disposal():
    with patched("getSyncParameter", "() => 0"), counting_objects() as live:
        for end in (lose, Context.dispose):
            context = Context()
            slow = asyncio.ensure_future(context.fence(30))
            with pytest.raises(TimeoutError):
                await context.fence(0.02)
            end(context)
            with pytest.raises(ContextLostError):
                await slow
            context.dispose()
        assert not any(live().values())


@pytest.mark.environments("chromium-page", "chromium-worker", "chromium-webgl1-page")
async def test_timer_queries_and_their_disjoint_results():
    with Context() as context:
        image, target = context.upload(noise((256, 256, 4))), context.texture(256, 256)

        def work():
            context.run(SCALE, target, image=image, gain=1)

        assert 0 < await context.time(work) < 10
        with patched(
            "getParameter", "function (p) { return p === 0x8fbb || original.call(this, p); }"
        ):
            assert await context.time(work) is None


async def test_with_no_timer_the_work_is_still_done():
    done = []
    with hiding_extensions(*TIMERS), Context() as context:
        assert await context.time(lambda: done.append(True)) is None
    assert done == [True]


@pytest.mark.parametrize("hidden", [(), ("WEBGL_lose_context", "WEBGL_debug_renderer_info")])
def test_dispose_frees_everything_and_may_be_called_twice(hidden):
    with counting_objects() as live, hiding_extensions(*hidden):
        context = Context()
        image = context.upload(noise((2, 2, 4)))
        with context.texture(2, 2) as target:
            context.run(SCALE, target, image=image, gain=1)
        assert context.diagnostics()["renderer"]
        assert (live()["Texture"], live()["Framebuffer"], live()["Buffer"]) == (2, 1, 1)
        context.dispose()
        context.dispose()
        assert not any(live().values())
    with pytest.raises(ContextLostError):
        image.read()


async def test_a_long_run_of_fences_stays_within_the_timeout():
    with (
        Context() as context,
        context.upload(noise((2, 2, 4))) as image,
        context.texture(2, 2) as target,
    ):
        for _ in range(60):
            context.run(SCALE, target, image=image, gain=1)
            assert_same(await target.read_async(), noise((2, 2, 4)))
