"""Compiling a fragment shader, and setting its uniforms."""

from typing import Any

import numpy as np

from pixlift.host.browser.runtime import js_text, to_js
from pixlift.host.webgl.errors import ShaderError, check
from pixlift.host.webgl.textures import Texture

_VERTEX_BODY = "void main() { uv = corner * 0.5 + 0.5; gl_Position = vec4(corner, 0.0, 1.0); }"
_VERTEX_100 = f"attribute vec2 corner; varying vec2 uv; {_VERTEX_BODY}"
_VERTEX_300 = f"#version 300 es\nin vec2 corner; out vec2 uv; {_VERTEX_BODY}"

_SAMPLER_2D = 0x8B5E
# From GL's name for a type, to the function that sets it and the number of its components.
_SETTERS = {
    **{kind: (f"uniform{n}fv", n) for n, kind in enumerate((0x1406, 0x8B50, 0x8B51, 0x8B52), 1)},
    **{kind: (f"uniform{n}iv", n) for n, kind in enumerate((0x1404, 0x8B53, 0x8B54, 0x8B55), 1)},
    **{kind: (f"uniform{n}iv", n) for n, kind in enumerate((0x8B56, 0x8B57, 0x8B58, 0x8B59), 1)},
    **{kind: (f"uniformMatrix{n}fv", n * n) for n, kind in enumerate((0x8B5A, 0x8B5B, 0x8B5C), 2)},
}


class Program:
    def __init__(self, gl: Any, source: str) -> None:
        self._gl, self.handle = gl, gl.createProgram()
        try:
            self._link(source)
        except BaseException:
            gl.deleteProgram(self.handle)
            raise
        count = gl.getProgramParameter(self.handle, gl.ACTIVE_UNIFORMS)
        self._uniforms = [
            (info.name, gl.getUniformLocation(self.handle, info.name), info.type, info.size)
            for info in (gl.getActiveUniform(self.handle, i) for i in range(count))
        ]

    def _link(self, source: str) -> None:
        gl, source, logs = self._gl, source.lstrip(), []
        vertex = _VERTEX_300 if source.startswith("#version 300") else _VERTEX_100
        for kind, text in ((gl.VERTEX_SHADER, vertex), (gl.FRAGMENT_SHADER, source)):
            shader = gl.createShader(kind)
            gl.shaderSource(shader, js_text(text))
            gl.compileShader(shader)
            gl.attachShader(self.handle, shader)
            logs.append(gl.getShaderInfoLog(shader))
            gl.deleteShader(shader)  # it lives on until the program goes
        gl.bindAttribLocation(self.handle, 0, "corner")
        gl.linkProgram(self.handle)
        if not gl.getProgramParameter(self.handle, gl.LINK_STATUS):
            check(gl, "linking a shader")
            log = "\n".join(filter(None, [*logs, gl.getProgramInfoLog(self.handle)])).strip("\0\n")
            listing = "\n".join(f"{n:4} {line}" for n, line in enumerate(source.splitlines(), 1))
            raise ShaderError(f"the shader did not compile or link:\n{log}\n{listing}")

    def use(self, values: dict[str, Any]) -> None:
        """Values that the shader does not use are ignored, since compilers drop such uniforms."""
        gl, unit = self._gl, 0
        gl.useProgram(self.handle)
        for declared, location, kind, length in self._uniforms:
            name = declared.removesuffix("[0]")  # as GL names an array
            if name not in values:
                raise TypeError(f"the shader's uniform {name} was given no value")
            value = values[name]
            if kind == _SAMPLER_2D and isinstance(value, Texture):
                value.bind(unit)
                gl.uniform1i(location, unit)
                unit += 1
                continue
            if kind not in _SETTERS or np.asarray(value).dtype.kind not in "buif":
                expected = "numbers" if kind in _SETTERS else "a Texture, for a sampler2D"
                raise TypeError(f"uniform {name} is {type(value).__name__}; expected {expected}")
            (setter, width), numbers = _SETTERS[kind], np.asarray(value, float)
            if numbers.size != width * length:
                raise ValueError(f"uniform {name} has {numbers.size} values, not {width * length}")
            if "Matrix" in setter:  # GL goes column by column, where NumPy goes row by row
                side = int(width**0.5)
                columns = numbers.reshape(-1, side, side).swapaxes(1, 2)
                getattr(gl, setter)(location, False, to_js(columns.ravel().tolist()))
            else:
                getattr(gl, setter)(location, to_js(numbers.ravel().tolist()))
