"""Textures, and moving pixels into and out of them."""

from functools import partial
from typing import Any, Self

import numpy as np

from pixlift.core import Array, Source
from pixlift.core.arguments.scalars import as_integer
from pixlift.core.pixels import RGBA
from pixlift.core.sources import open_source
from pixlift.host.browser import heap
from pixlift.host.browser.canvas import CANVASES, read_failure
from pixlift.host.browser.runtime import JsException
from pixlift.host.browser.sources.streamed import DrawnPixels, TypedPixels
from pixlift.host.webgl import encodings
from pixlift.host.webgl.device import Device
from pixlift.host.webgl.encodings import ENCODINGS, TYPED_ARRAYS


def as_pixels(data: Any) -> Source | Array:
    """A source, or an array with a channel axis."""
    if not isinstance(data, np.ndarray):
        return data if isinstance(data, Source) else open_source(data)
    if data.dtype.kind not in "buif":
        raise TypeError(f"data has dtype {data.dtype}; expected real numbers")
    if data.ndim not in (2, 3):
        raise ValueError(f"data has shape {data.shape}; expected (H, W) or (H, W, C)")
    return data if data.ndim == 3 else data[..., None]


class Texture:
    """Pixels on the GPU. Row 0 of an array is at y = 0, and sampling is nearest.

    It has `height`, `width` and `encoding`. Leaving a `with` block releases it.
    """

    def __init__(self, context: Device, height: int, width: int, encoding: str) -> None:
        self.height, self.width, self.encoding = height, width, encoding
        self._context, self._encoding = context, ENCODINGS[encoding]
        self._handle = context.pool.take(self, (height, width, encoding))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _live_handle(self) -> Any:
        self._context.require_alive()
        if self._handle is None:
            raise ValueError("this texture has been released or deleted")
        return self._handle

    def attach(self) -> None:
        self._context.attach(self._live_handle())

    def bind(self, unit: int) -> None:
        """Bind it to a texture unit. `Context.run` does this for the textures that it is given."""
        handle, gl, units = self._live_handle(), self._context.gl, self._context.texture_units
        gl.activeTexture(gl.TEXTURE0 + as_integer("unit", unit, 0, units - 1))
        gl.bindTexture(gl.TEXTURE_2D, handle)

    def update(self, data: Any) -> None:
        """Replace the content with an array, or for "rgba8" a source, of the same size."""
        pixels, gl, version = as_pixels(data), self._context.gl, self._context.version
        most = (self.height, self.width, self._encoding.channels)
        if pixels.shape[:2] != most[:2] or pixels.shape[2] > most[2]:
            raise ValueError(f"data has shape {pixels.shape}; this texture holds {most}")
        if self.encoding == "rgba8" and pixels.dtype != np.uint8:
            raise TypeError(f"data has dtype {pixels.dtype}; an rgba8 texture holds uint8")
        self.bind(0)
        gl_format, gl_type = self._encoding.transfer(version)
        upload_whole = partial(gl.texSubImage2D, gl.TEXTURE_2D, 0, 0, 0)
        upload = partial(upload_whole, self.width, self.height, gl_format, gl_type)
        is_bytes = self.encoding == "rgba8"
        try:
            if is_bytes and isinstance(pixels, TypedPixels) and pixels.order == RGBA:
                upload(pixels.data)
            elif is_bytes and isinstance(pixels, DrawnPixels) and not pixels.is_tiled:
                # Only a canvas is uploaded directly. WebGL ignores an img's displayed size, may
                # convert video differently, and leaves an ImageBitmap's colours premultiplied.
                canvas = pixels.drawable if pixels.kind in CANVASES else pixels.context().canvas
                upload_whole(gl_format, gl_type, canvas)
            else:
                array = pixels.read(4) if isinstance(pixels, Source) else pixels
                stored = self._encoding.encode(array, version)
                heap.with_view(stored, upload, TYPED_ARRAYS[self._encoding.dtype])
        except JsException as error:
            raise read_failure(error) from None

    def read(self) -> Array:
        """(H, W, 4) or (H, W, 1): uint8 for bytes, and float32 for floats and half floats."""
        context, gl, encoding = self._context, self._context.gl, self._encoding
        self.attach()
        (gl_format, gl_type), dtype = encoding.transfer(context.version), encoding.dtype
        # RGBA as float is the standard way to read floats. A GPU may offer the texture's own format
        # too, which is less to copy, and in WebGL 1 may be the only way to read half floats.
        offered = (gl.IMPLEMENTATION_COLOR_READ_FORMAT, gl.IMPLEMENTATION_COLOR_READ_TYPE)
        if dtype != "uint8" and tuple(map(gl.getParameter, offered)) != (gl_format, gl_type):
            gl_format, gl_type, dtype = encodings.RGBA, encodings.FLOAT, "float32"
        values = np.empty((self.height, self.width, 1 if gl_format == encodings.RED else 4), dtype)
        read_into = partial(gl.readPixels, 0, 0, self.width, self.height, gl_format, gl_type)
        heap.with_view(values, read_into, TYPED_ARRAYS[dtype])
        context.check("reading a texture")  # or `values` would hold whatever was in that memory
        wanted = np.uint8 if dtype == "uint8" else np.float32
        return np.ascontiguousarray(values[..., : encoding.channels], wanted)

    async def read_async(self, timeout: float = 10.0) -> Array:
        """As `read`, but wait for the GPU without blocking the thread."""
        await self._context.fence(timeout)
        return self.read()

    def release(self) -> None:
        """Give its memory back to the context's pool."""
        self._context.pool.put(self, keep=True)
        self._handle = None

    def delete(self) -> None:
        """Free its memory now."""
        self._context.pool.put(self, keep=False)
        self._handle = None
