"""The pool that spares allocating textures again."""

from typing import Any

from pixlift.host.webgl.encodings import ENCODINGS

Kind = tuple[int, int, str]  # height, width and encoding

POOL_BYTES = 128 << 20
POOL_COUNT = 16


class Pool:
    """Owns every GL texture of a context, in use or idle."""

    def __init__(self, gl: Any, version: int) -> None:
        self._gl, self._version = gl, version
        self.in_use: dict[object, tuple[Kind, Any]] = {}
        self.idle: list[tuple[Kind, Any]] = []  # the oldest first

    def idle_bytes(self) -> int:
        return sum(
            height * width * ENCODINGS[name].texel_bytes(self._version)
            for (height, width, name), _ in self.idle
        )

    def take(self, owner: object, kind: Kind) -> Any:
        found = next((i for i, (idle, _) in enumerate(self.idle) if idle == kind), None)
        handle = self._allocate(*kind) if found is None else self.idle.pop(found)[1]
        self.in_use[owner] = kind, handle
        return handle

    def put(self, owner: object, *, keep: bool) -> None:
        if (held := self.in_use.pop(owner, None)) is None:
            return
        if keep:
            self.idle.append(held)
        else:
            self._gl.deleteTexture(held[1])
        while len(self.idle) > POOL_COUNT or self.idle_bytes() > POOL_BYTES:
            self._gl.deleteTexture(self.idle.pop(0)[1])

    def _allocate(self, height: int, width: int, encoding: str) -> Any:
        gl = self._gl
        handle = gl.createTexture()
        gl.bindTexture(gl.TEXTURE_2D, handle)
        for name in (gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER):
            gl.texParameteri(gl.TEXTURE_2D, name, gl.NEAREST)
        for name in (gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T):
            gl.texParameteri(gl.TEXTURE_2D, name, gl.CLAMP_TO_EDGE)
        gl_format, gl_type = ENCODINGS[encoding].transfer(self._version)
        internal = ENCODINGS[encoding].sized_format if self._version == 2 else gl_format
        gl.texImage2D(gl.TEXTURE_2D, 0, internal, width, height, 0, gl_format, gl_type, None)
        return handle

    def clear(self) -> None:
        for _, handle in [*self.in_use.values(), *self.idle]:
            self._gl.deleteTexture(handle)
        self.in_use.clear()
        self.idle.clear()
