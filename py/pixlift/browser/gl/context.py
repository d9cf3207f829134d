"""A WebGL context that is set up for running fragment shaders over textures."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

from pixlift.browser.canvas import new_canvas
from pixlift.browser.gl import errors
from pixlift.browser.gl.encodings import ENCODINGS
from pixlift.browser.gl.probes import probe
from pixlift.browser.gl.programs import Program
from pixlift.browser.gl.textures import Pool, Texture, as_pixels
from pixlift.browser.gl.waiting import Poller, Queries
from pixlift.browser.runtime import brief, has, js

_TIMERS = ("EXT_disjoint_timer_query_webgl2", "EXT_disjoint_timer_query")
_EXTENSIONS = (
    *("OES_texture_float", "OES_texture_half_float"),
    *("EXT_color_buffer_float", "WEBGL_color_buffer_float", "EXT_color_buffer_half_float"),
    *("EXT_float_blend", "WEBGL_lose_context", *_TIMERS),
)
_MOST_PROGRAMS = 64
_MOST_BYTES = 1 << 30


def _open() -> tuple[Any, int]:
    for version, name, kind in ((2, "WebGL2", "webgl2"), (1, "WebGL", "webgl")):
        canvas = new_canvas("WebGL")
        if has(f"{name}RenderingContext") and (
            gl := canvas.getContext(kind, antialias=False, depth=False)
        ):
            return gl, version
    raise RuntimeError("this browser gives no WebGL context here")


def _seconds(timeout: Any) -> float:
    return float(errors.within("timeout", timeout, 0, math.inf, whole=False))


class Context:
    """WebGL 2, or WebGL 1 where that is all there is, on a canvas of its own.

    Args:
        debug: raise a GLError from the very call that caused it. That is slow.

    Attributes:
        gl: the browser's context.
        version: 1 or 2.
        max_texture_size: the longest side that a texture may have.
        texture_units: how many textures one shader can read.
    """

    def __init__(self, *, debug: bool = False) -> None:
        gl, self.version = _open()
        self._unchecked, self._disposed = gl, False
        self._extensions = {name: found for name in _EXTENSIONS if (found := gl.getExtension(name))}
        self.max_texture_size: int = gl.getParameter(gl.MAX_TEXTURE_SIZE)
        self.texture_units: int = gl.getParameter(gl.MAX_TEXTURE_IMAGE_UNITS)
        self.gl: Any = errors.Checked(gl) if debug else gl
        self._pool, self._poller = Pool(self.gl, self.version), Poller(gl)
        self._programs: dict[str, Program] = {}  # the least recently used first
        self._compiled = 0
        timer = next((self._extensions[name] for name in _TIMERS if name in self._extensions), None)
        self._queries = Queries(gl, timer, self.version, self._poller) if timer else None

        self._framebuffer, self._quad = gl.createFramebuffer(), gl.createBuffer()
        gl.bindFramebuffer(gl.FRAMEBUFFER, self._framebuffer)
        gl.bindBuffer(gl.ARRAY_BUFFER, self._quad)
        corners = js.Float32Array.of(-1, -1, 1, -1, -1, 1, 1, 1)
        gl.bufferData(gl.ARRAY_BUFFER, corners, gl.STATIC_DRAW)
        gl.enableVertexAttribArray(0)
        gl.vertexAttribPointer(0, 2, gl.FLOAT, False, 0, 0)
        gl.disable(gl.DITHER)
        for alignment in (gl.PACK_ALIGNMENT, gl.UNPACK_ALIGNMENT):
            gl.pixelStorei(alignment, 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.dispose()

    @property
    def lost(self) -> bool:
        """Whether the browser has taken the context away, or it has been disposed of."""
        return self._disposed or bool(self._unchecked.isContextLost())

    def _require_alive(self) -> None:
        if self.lost:
            raise errors.ContextLostError("the WebGL context has been lost or disposed of")

    def check(self, during: str = "the calls so far") -> None:
        """Raise a GLError if any call since the last check failed."""
        self._require_alive()
        errors.check(self._unchecked, during)

    @cached_property
    def _floats(self) -> dict[str, dict[str, bool]]:
        self.check()
        return {"float32": probe(self, "rgba32f"), "float16": probe(self, "rgba16f")}

    def float_encoding(self, channels: int = 4) -> str | None:
        """The most precise encoding of 1 or 4 channels that can be rendered to and read."""
        if errors.within("channels", channels, 1, 4) in (2, 3):
            raise ValueError(f"channels is {channels!r}; expected 1 or 4")
        bits = next((name[-2:] for name, can in self._floats.items() if can["read"]), None)
        return bits and f"{'r' if channels == 1 else 'rgba'}{bits}f"

    def can_sample(self, encoding: str) -> bool:
        """Whether textures can have this encoding at all."""
        if not isinstance(encoding, str) or encoding not in ENCODINGS:
            raise ValueError(f"encoding is {brief(encoding)}; expected one of {list(ENCODINGS)}")
        return encoding == "rgba8" or self._floats[ENCODINGS[encoding].dtype]["sample"]

    def texture(self, height: int, width: int, encoding: str = "rgba8") -> Texture:
        """A texture of undefined content: "rgba8", "r32f", "rgba32f", "r16f" or "rgba16f"."""
        self._require_alive()
        if not self.can_sample(encoding):
            raise ValueError(f"encoding is {brief(encoding)}, which this GPU does not have")
        height = errors.within("height", height, 1, self.max_texture_size)
        width = errors.within("width", width, 1, self.max_texture_size)
        if height * width * (4 if encoding == "rgba8" else 16) > _MOST_BYTES:
            raise ValueError(
                f"height and width are {height} and {width}, which is over the 1 GiB limit"
            )
        return Texture(self, height, width, encoding)

    def upload(self, data: Any, encoding: str | None = None) -> Texture:
        """A texture of a source, or of an array with up to four channels.

        By default uint8 is "rgba8", which a shader sees as 0..1, and the rest is float32.
        """
        pixels = as_pixels(data)
        if not 0 < min(pixels.shape) <= max(pixels.shape) <= self.max_texture_size:
            raise ValueError(
                f"data has shape {pixels.shape}; a side is 1 to {self.max_texture_size}"
            )
        if encoding is None:
            floats = "r32f" if pixels.shape[2] == 1 else "rgba32f"
            encoding = "rgba8" if pixels.dtype == "uint8" else floats
        texture = self.texture(pixels.shape[0], pixels.shape[1], encoding)
        try:
            texture.update(pixels)
        except BaseException:
            texture.release()
            raise
        return texture

    def _attach(self, texture: Texture) -> None:
        gl = self.gl
        attachment = (gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D)
        gl.framebufferTexture2D(*attachment, texture._live_handle(), 0)

    def run(self, shader: str, target: Texture, /, **uniforms: Any) -> None:
        """Run a fragment shader for each texel of `target`. It is compiled on first use.

        The shader is GLSL ES 1.00, or 3.00 on WebGL 2. It may declare the varying `vec2 uv`, which
        spans 0..1. A uniform's value is a Texture, a number, or a sequence or matrix of numbers.
        """
        if not isinstance(shader, str) or not isinstance(target, Texture):
            raise TypeError("shader must be GLSL source, and target a Texture")
        if any(value is target for value in uniforms.values()):
            raise ValueError("target is also a uniform; a shader cannot read what it writes")
        self._attach(target)
        if (program := self._programs.pop(shader, None)) is None:
            program = Program(self.gl, shader)
            self._compiled += 1
        self._programs[shader] = program
        if len(self._programs) > _MOST_PROGRAMS:
            self.gl.deleteProgram(self._programs.pop(next(iter(self._programs))).handle)
        program.use(uniforms)
        self.gl.viewport(0, 0, target.width, target.height)
        self.gl.drawArrays(self.gl.TRIANGLE_STRIP, 0, 4)

    async def fence(self, timeout: float = 10.0) -> None:
        """Return once the GPU has done all that it was given. Fences finish in order.

        WebGL 1 has no fences. There a timer query serves, and failing that this only yields.
        """
        timeout, gl = _seconds(timeout), self._unchecked
        self._require_alive()
        if self.version == 2:
            sync = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0)
            try:
                await self._poller.wait(
                    lambda: gl.getSyncParameter(sync, gl.SYNC_STATUS) == gl.SIGNALED, timeout
                )
            finally:
                gl.deleteSync(sync)
        elif self._queries:
            await self._queries.time(lambda: None, timeout)
        else:
            await self._poller.wait(lambda: True, timeout)

    async def time(self, work: Callable[[], object], timeout: float = 10.0) -> float | None:
        """Call `work`, and return the seconds that the GPU spent on it.

        It is None if the GPU has no timer, or if its clock was disturbed meanwhile.
        """
        timeout = _seconds(timeout)
        self._require_alive()
        if self._queries:
            return await self._queries.time(work, timeout)
        work()
        return None

    def diagnostics(self) -> dict[str, Any]:
        """What the GPU can do, and what the context holds."""
        if self.lost:
            return {"version": self.version, "lost": True}
        gl = self._unchecked
        precision = gl.getShaderPrecisionFormat(gl.FRAGMENT_SHADER, gl.HIGH_FLOAT).precision
        info = gl.getExtension("WEBGL_debug_renderer_info")
        return {
            "version": self.version,
            "lost": False,
            "renderer": gl.getParameter(info.UNMASKED_RENDERER_WEBGL if info else gl.RENDERER),
            "extensions": list(self._extensions),
            "shader_precision_bits": precision,
            **{name: dict(found) for name, found in self._floats.items()},
            "timer": self._queries is not None,
            "max_texture_size": self.max_texture_size,
            "texture_units": self.texture_units,
            "textures_in_use": len(self._pool.in_use),
            "textures_pooled": len(self._pool.idle),
            "programs_compiled": self._compiled,
        }

    def dispose(self) -> None:
        """Free everything. Whatever waits gets a ContextLostError. A second call does nothing."""
        if self._disposed:
            return
        self._disposed, gl = True, self._unchecked
        self._poller.fail_all("the WebGL context was disposed of while it was waited for")
        self._pool.clear()
        while self._programs:
            gl.deleteProgram(self._programs.popitem()[1].handle)
        gl.deleteFramebuffer(self._framebuffer)
        gl.deleteBuffer(self._quad)
        # Browsers allow few contexts, and take away the oldest unless the dead ones are let go.
        if (loser := self._extensions.get("WEBGL_lose_context")) and not gl.isContextLost():
            loser.loseContext()
