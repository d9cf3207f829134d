"""All boxes in one draw. Where each sample falls is worked out on the CPU, exactly as for the
other backends, and reaches the shader as a table, so boxes and sizes never change its source."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pixlift.backends import kernels
from pixlift.backends.webgl import Backend, unless_the_gpu_fails
from pixlift.core import MOST_BYTES, Array, Floats, Source, StreamedPixels
from pixlift.core.arguments.images import Image
from pixlift.geometry.boxes import Samples, samples
from pixlift.host.webgl.context import Context
from pixlift.host.webgl.textures import Texture

# The crops' rows are numbered through, and the target holds `fold` of them side by side.
# A table entry is: the two taps as texture coordinates, the weight of the second, and for a row,
# the index of its box's first column entry.
_SHADER = """
precision highp float;
precision highp sampler2D;
uniform sampler2D image, table;
uniform vec2 tableSize, targetSize;
varying vec2 uv;
uniform float width, fold;

vec4 entry(float index) {
  float y = floor((index + 0.5) / tableSize.x);
  return texture2D(table, (vec2(index - y * tableSize.x, y) + 0.5) / tableSize);
}

vec4 pixel(float x, float y) {
  vec4 texel = texture2D(image, vec2(x, y));
  if (BYTES) texel = floor(255.0 * texel + 0.5);
  if (OVER_WHITE) texel = 255.0 - floor(((255.0 - texel) * texel.a + 127.5) / 255.0);
  return texel;
}

void main() {
  vec2 place = floor(uv * targetSize);
  float slot = floor((place.x + 0.5) / width);
  vec4 row = entry(place.y * fold + slot);
  vec4 column = entry(row.w + place.x - slot * width);
  vec4 top = pixel(column.x, row.x);
  if (BILINEAR) {
    vec4 bottom = pixel(column.x, row.y);
    top += (pixel(column.y, row.x) - top) * column.z;
    bottom += (pixel(column.y, row.y) - bottom) * column.z;
    top += (bottom - top) * row.z;
  }
  gl_FragColor = top;
}
"""
# Keeps a target within 64 MB, and every index a float32 exactly.
_MOST_TEXELS = 1 << 21


@kernels.crop_and_resize.kernel
def kernel(
    backend: Backend,
    *,
    image: Image,
    boxes: Floats,
    box_indices: NDArray[np.int32],
    crop_size: tuple[int, int],
    method: str,
    extrapolation_value: float,
    sampling: str = "align_corners",
    **_: object,
) -> Array:
    context = backend.context
    with unless_the_gpu_fails(backend, context):
        encoding = context.float_encoding()
        if not encoding or not _is_possible(context, image, method, encoding):
            return NotImplemented
        height, width, channels = image.shape[-3:]
        ys = samples(boxes[:, 0::2], height, crop_size[0], method, sampling)
        xs = samples(boxes[:, 1::2], width, crop_size[1], method, sampling)
        flags = {
            "BYTES": image.dtype == np.uint8,
            "BILINEAR": method == "bilinear",
            # A canvas is uploaded as it is, with its alpha.
            "OVER_WHITE": isinstance(image, StreamedPixels)
            and image.is_drawn
            and image.order.over_white,
        }
        shader = "".join(f"#define {n} {str(on).lower()}\n" for n, on in flags.items()) + _SHADER
        crops = np.empty((len(boxes), *crop_size, channels), np.float32)

        # The images in use are stacked in one texture, or in as few as its size allows.
        used, places = np.unique(box_indices, return_inverse=True)
        most = max(min(context.max_texture_size // height, (1 << 24) // (height * width)), 1)
        for first in range(0, len(used), most):
            chosen = np.flatnonzero((places >= first) & (places < first + most))
            stack = image
            if not isinstance(image, Source):
                stack = image[used[first : first + most]].reshape(-1, width, channels)
                if stack.dtype == np.float32 and not np.isfinite(stack).all():
                    return NotImplemented
            with context.upload(stack) as texture:
                rows = _entries(ys, chosen, (places[chosen, None] - first) * height, texture.height)
                columns = _entries(xs, chosen, 0, width)
                part = crops if len(chosen) == len(boxes) else crops[chosen]
                for table, tile in _tiles(rows, columns, part, context.max_texture_size):
                    _draw(context, shader, encoding, texture, table, tile)
                if part is not crops:
                    crops[chosen] = part

        crops[~ys.inside] = extrapolation_value
        crops.swapaxes(1, 2)[~xs.inside] = extrapolation_value
        return crops
    return NotImplemented


def _is_possible(context: Context, image: Image, method: str, encoding: str) -> bool:
    height, width, channels = image.shape[-3:]
    fits_a_half_float = image.dtype == np.uint8 and method == "nearest"
    return (
        image.dtype in (np.uint8, np.float32)
        and channels <= 4
        and max(height, width) <= context.max_texture_size
        and height * width * 4 * image.dtype.itemsize <= MOST_BYTES
        and context.can_sample("rgba32f")
        and (encoding == "rgba32f" or fits_a_half_float)
    )


def _entries(along: Samples, chosen: NDArray[np.intp], offset: Array | int, length: int) -> Floats:
    entries = np.zeros((len(chosen), along.t.shape[1], 4), np.float32)
    entries[..., 0] = (along.low[chosen] + offset + 0.5) / length
    entries[..., 1] = (along.high[chosen] + offset + 0.5) / length
    entries[..., 2] = along.t[chosen]
    return entries


def _tiles(
    rows: Floats, columns: Floats, crops: Floats, side: int
) -> Iterator[tuple[Floats, Floats]]:
    """Each draw's table and its part of `crops`. There is one, unless they exceed a texture."""
    crop_height = rows.shape[1]
    all_rows, out = rows.reshape(-1, 4), crops.reshape(-1, *crops.shape[2:])
    for left in range(0, out.shape[1], side):
        width = min(side, out.shape[1] - left)
        most_rows = max(min(_MOST_TEXELS, side * side // 4) // width, 1)
        for top in range(0, len(out), most_rows):
            tile = out[top : top + most_rows, left : left + width]
            box = np.arange(top, top + len(tile)) // crop_height
            tile_columns = columns[box[0] : box[-1] + 1, left : left + width].reshape(-1, 4)
            table = np.concatenate([all_rows[top : top + len(tile)], tile_columns])
            table[: len(tile), 3] = len(tile) + (box - box[0]) * width
            yield table, tile


def _draw(
    context: Context, shader: str, encoding: str, image: Texture, table: Floats, tile: Floats
) -> None:
    side, (count, width, channels) = context.max_texture_size, tile.shape
    fold = -(-count // side)
    table_width = min(side, 2048)
    table = np.resize(table, (-(-len(table) // table_width), table_width, 4))
    with (
        context.upload(table) as entries,
        context.texture(-(-count // fold), width * fold, encoding) as target,
    ):
        sizes = {
            "tableSize": (entries.width, entries.height),
            "targetSize": (target.width, target.height),
        }
        context.run(shader, target, image=image, table=entries, width=width, fold=fold, **sizes)
        texels = target.read().reshape(-1, width, 4)[:count]
    for channel in range(channels):
        tile[..., channel] = texels[..., channel]
