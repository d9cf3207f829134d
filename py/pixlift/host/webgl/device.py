"""The browser's WebGL context: opening it, waiting for it, and its end."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pixlift.core.arguments.scalars import as_seconds
from pixlift.host.browser.canvas import new_canvases
from pixlift.host.browser.runtime import JsException, has, js
from pixlift.host.webgl import errors
from pixlift.host.webgl.pool import Pool
from pixlift.host.webgl.waiting import Poller, Queries

_TIMERS = ("EXT_disjoint_timer_query_webgl2", "EXT_disjoint_timer_query")
_EXTENSIONS = (
    *("OES_texture_float", "OES_texture_half_float"),
    *("EXT_color_buffer_float", "WEBGL_color_buffer_float", "EXT_color_buffer_half_float"),
    *("EXT_float_blend", "WEBGL_lose_context", *_TIMERS),
)


def _open() -> tuple[Any, int]:
    for version, name, kind in ((2, "WebGL2", "webgl2"), (1, "WebGL", "webgl")):
        for canvas in new_canvases("WebGL"):
            with suppress(JsException):
                if has(f"{name}RenderingContext") and (
                    gl := canvas.getContext(kind, antialias=False, depth=False)
                ):
                    return gl, version
    raise RuntimeError("this browser gives no WebGL context here")


class Device:
    """The part of a Context that its textures use."""

    def __init__(self, *, debug: bool = False) -> None:
        gl, self.version = _open()
        self._unchecked, self._disposed = gl, False
        self._extensions = {name: found for name in _EXTENSIONS if (found := gl.getExtension(name))}
        self.max_texture_size: int = gl.getParameter(gl.MAX_TEXTURE_SIZE)
        self.texture_units: int = gl.getParameter(gl.MAX_TEXTURE_IMAGE_UNITS)
        self.gl: Any = errors.Checked(gl) if debug else gl
        self.pool, self._poller = Pool(self.gl, self.version), Poller(gl)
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

    @property
    def lost(self) -> bool:
        """Whether the browser has taken the context away, or it has been disposed of."""
        return self._disposed or bool(self._unchecked.isContextLost())

    def require_alive(self) -> None:
        if self.lost:
            raise errors.ContextLostError("the WebGL context has been lost or disposed of")

    def check(self, during: str = "the calls so far") -> None:
        """Raise a GLError if any call since the last check failed."""
        self.require_alive()
        errors.check(self._unchecked, during)

    def attach(self, handle: Any) -> None:
        # It becomes the texture that is drawn to and read from.
        gl = self.gl
        gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, handle, 0)

    async def fence(self, timeout: float = 10.0) -> None:
        """Return once the GPU has done all that it was given. Fences finish in order.

        WebGL 1 has no fences. There a timer query serves, and failing that this only yields.
        """
        timeout, gl = as_seconds(timeout), self._unchecked
        self.require_alive()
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
        timeout = as_seconds(timeout)
        self.require_alive()
        if self._queries:
            return await self._queries.time(work, timeout)
        work()
        return None

    def dispose(self) -> None:
        if self._disposed:
            return
        self._disposed, gl = True, self._unchecked
        self._poller.fail_all("the WebGL context was disposed of while it was waited for")
        self.pool.clear()
        gl.deleteFramebuffer(self._framebuffer)
        gl.deleteBuffer(self._quad)
        # Browsers allow few contexts, and take away the oldest unless the dead ones are let go.
        if (loser := self._extensions.get("WEBGL_lose_context")) and not gl.isContextLost():
            loser.loseContext()
