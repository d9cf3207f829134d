from collections.abc import Awaitable
from contextlib import ExitStack

import numpy as np
from numpy.typing import DTypeLike

from pixlift.backends import kernels
from pixlift.backends.webgl import Backend, unless_the_gpu_fails
from pixlift.core import Array, Frame, Source
from pixlift.host.webgl.context import Context
from pixlift.host.webgl.textures import Texture

# A row of the target holds a row of the result: each pixel's kept channels, one after another.
_COMMON = """
precision highp float;
uniform highp sampler2D image;
uniform float width, channels;
uniform vec2 tile;  // of the texels in a row, the one where this tile starts, and how many it has
varying vec2 uv;

float texel() { return tile.x + floor(uv.x * tile.y); }

float value(float index) {
  float x = floor((index + 0.5) / channels);
  vec4 levels = floor(255.0 * texture2D(image, vec2((x + 0.5) / width, uv.y)) + 0.5);
  return dot(levels, vec4(equal(vec4(index - x * channels), vec4(0.0, 1.0, 2.0, 3.0))));
}
"""
_UNPACKED = f"{_COMMON} void main() {{ gl_FragColor = vec4(value(texel())); }}"
_PACKED = f"""{_COMMON}
void main() {{
  float i = 4.0 * texel();
  gl_FragColor = vec4(value(i), value(i + 1.0), value(i + 2.0), value(i + 3.0)) / 255.0;
}}
"""


@kernels.from_pixels.kernel
def kernel(
    backend: Backend,
    *,
    source: object,
    pixels: Source,
    num_channels: int,
    dtype: DTypeLike,
    timeout: float | None = None,
    **_: object,
) -> Array | Awaitable[Array]:
    """With a `timeout` the result is an awaitable, which waits for a fence before it reads."""
    if isinstance(source, Frame):  # whose pixels would only go to the GPU and back
        return pixels.read(num_channels, dtype)
    context = backend.context
    with unless_the_gpu_fails(backend, context), ExitStack() as held:
        if max(pixels.height, pixels.width) > context.max_texture_size:
            return NotImplemented
        tiles = _render(context, pixels, num_channels, backend.packed, held)

        def read() -> Array:
            rows = np.hstack([tile.read().reshape(pixels.height, -1) for tile in tiles])
            values = np.ascontiguousarray(rows[:, : pixels.width * num_channels], dtype)
            return values.reshape(pixels.height, pixels.width, num_channels)

        async def read_later(textures: ExitStack, seconds: float) -> Array:
            with unless_the_gpu_fails(backend, context), textures:
                await context.fence(seconds)
                return read()
            return NotImplemented

        return read() if timeout is None else read_later(held.pop_all(), timeout)
    return NotImplemented


def _render(
    context: Context, pixels: Source, channels: int, packed: bool, held: ExitStack
) -> list[Texture]:
    """The result, in as many tiles side by side as its rows need."""
    # Half floats hold 0..255 exactly. With no float target at all, only the packed form works.
    floats = None if packed else context.float_encoding(1)
    texels = pixels.width * channels if floats else -(-pixels.width * channels // 4)
    most = min(context.max_texture_size, (1 << 24) // pixels.height)
    tiles = []
    with context.upload(pixels) as image:
        uniforms = {"image": image, "width": image.width, "channels": channels}
        for first in range(0, texels, most):
            tile = context.texture(pixels.height, min(most, texels - first), floats or "rgba8")
            tiles.append(held.enter_context(tile))
            context.run(
                _UNPACKED if floats else _PACKED, tile, tile=(first, tile.width), **uniforms
            )
    return tiles
