"""JPEG and WebP files, from the browser's own encoders."""

from collections.abc import Iterable
from typing import Any

from pixlift.browser import heap
from pixlift.browser.canvas import resize
from pixlift.browser.drawing import fill_image_data, plain_context, put_image_data, spare_image_data
from pixlift.browser.runtime import JsException, js, js_object, require, settled


async def encode(
    strips: Iterable[tuple[int, Any]], size: tuple[int, int], kind: str, quality: int
) -> bytes:
    """`strips` are of RGBA. A JPEG has no alpha, so there they are laid over white."""
    canvas = require("OffscreenCanvas", f"format={kind!r}").new(1, 1)
    try:
        put_image_data(fill_image_data(spare_image_data(*size), strips), canvas)
        if kind == "jpeg":
            with plain_context(canvas) as context:
                context.globalCompositeOperation, context.fillStyle = "destination-over", "white"
                context.fillRect(0, 0, size[1], size[0])
        options = js_object({"type": f"image/{kind}", "quality": quality / 100})
        blob = await settled(canvas, "convertToBlob", options)
        if blob.type != f"image/{kind}":  # it has made a PNG instead, as Safari does for WebP
            raise RuntimeError(f"this browser cannot write format={kind!r}; use 'png' or 'jpeg'")
        return heap.from_typed_array(
            js.Uint8Array.new(await settled(blob, "arrayBuffer"))
        ).tobytes()
    except JsException as error:
        raise OSError(f"the browser cannot encode image as {kind}: {error}") from None
    finally:
        resize(canvas, 1, 1)  # which frees its memory now
