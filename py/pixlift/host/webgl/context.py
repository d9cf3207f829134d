"""A WebGL context that is set up for running fragment shaders over textures."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np

from pixlift.core import brief, check_limit
from pixlift.core.arguments.scalars import as_integer
from pixlift.host.webgl.device import Device
from pixlift.host.webgl.encodings import ENCODINGS
from pixlift.host.webgl.errors import GLError
from pixlift.host.webgl.programs import Program
from pixlift.host.webgl.textures import Texture, as_pixels

_MOST_PROGRAMS = 64
_FILL = "precision highp float; uniform vec4 value; void main() { gl_FragColor = value; }"
# Out of a byte's range, and each as precise as its type can be.
_VALUES = {"rgba32f": [1 + 2**-22, -3.5, 70000, 0.25], "rgba16f": [1 + 2**-10, -3.5, 300, 0.25]}


class Context(Device):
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
        super().__init__(debug=debug)
        self._programs: dict[str, Program] = {}  # the least recently used first
        self._compiled = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.dispose()

    @cached_property
    def _floats(self) -> dict[str, dict[str, bool]]:
        self.check()
        return {
            ENCODINGS[name].dtype: _probe(self, self.run, name) for name in ("rgba32f", "rgba16f")
        }

    def float_encoding(self, channels: int = 4) -> str | None:
        """The most precise encoding of 1 or 4 channels that can be rendered to and read."""
        if as_integer("channels", channels, 1, 4) in (2, 3):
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
        self.require_alive()
        if not self.can_sample(encoding):
            raise ValueError(f"encoding is {brief(encoding)}, which this GPU does not have")
        height = as_integer("height", height, 1, self.max_texture_size)
        width = as_integer("width", width, 1, self.max_texture_size)
        check_limit("height, with this width,", (height, width, 4), 1 if encoding == "rgba8" else 4)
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

    def run(self, shader: str, target: Texture, /, **uniforms: Any) -> None:
        """Run a fragment shader for each texel of `target`. It is compiled on first use.

        The shader is GLSL ES 1.00, or 3.00 on WebGL 2. It may declare the varying `vec2 uv`, which
        spans 0..1. A uniform's value is a Texture, a number, or a sequence or matrix of numbers.
        """
        if not isinstance(shader, str) or not isinstance(target, Texture):
            raise TypeError("shader must be GLSL source, and target a Texture")
        if any(value is target for value in uniforms.values()):
            raise ValueError("target is also a uniform; a shader cannot read what it writes")
        target.attach()
        if (program := self._programs.pop(shader, None)) is None:
            program = Program(self.gl, shader)
            self._compiled += 1
        self._programs[shader] = program
        if len(self._programs) > _MOST_PROGRAMS:
            self.gl.deleteProgram(self._programs.pop(next(iter(self._programs))).handle)
        program.use(uniforms)
        self.gl.viewport(0, 0, target.width, target.height)
        self.gl.drawArrays(self.gl.TRIANGLE_STRIP, 0, 4)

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
            "textures_in_use": len(self.pool.in_use),
            "textures_pooled": len(self.pool.idle),
            "programs_compiled": self._compiled,
        }

    def dispose(self) -> None:
        """Free everything. Whatever waits gets a ContextLostError. A second call does nothing."""
        while self._programs:
            self._unchecked.deleteProgram(self._programs.popitem()[1].handle)
        super().dispose()


def _probe(context: Device, run: Callable[..., None], encoding: str) -> dict[str, bool]:
    """Whether such a texture can be sampled, attached, rendered to, read back and blended.

    It is found by trying, as the extensions do not tell the whole truth.
    """
    gl, value = context.gl, np.array(_VALUES[encoding], np.float32)
    found = dict.fromkeys(("sample", "attach", "render", "read", "blend"), False)
    with suppress(GLError):
        texture = Texture(context, 1, 1, encoding)
        try:
            context.check("a probe")
            found["sample"] = True
            texture.attach()
            if gl.checkFramebufferStatus(gl.FRAMEBUFFER) != gl.FRAMEBUFFER_COMPLETE:
                return found
            found["attach"] = True
            run(_FILL, texture, value=value)
            context.check("a probe")
            found["render"] = True
            found["read"] = bool((texture.read() == value).all())
            gl.enable(gl.BLEND)
            gl.blendFunc(gl.ONE, gl.ONE)
            run(_FILL, texture, value=value)
            found["blend"] = bool((texture.read() == 2 * value).all())
        finally:
            gl.disable(gl.BLEND)
            texture.delete()
    context.require_alive()
    return found
