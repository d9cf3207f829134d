from pixlift.backends import kernels
from pixlift.backends.wasm.buffers import output, require_pixels, view
from pixlift.backends.wasm.library import library
from pixlift.backends.wasm.stretch import taps
from pixlift.core import Array
from pixlift.core.addresses import address
from pixlift.geometry.stretches import Stretched


@kernels.blend.kernel
def kernel(
    _: object, *, foreground: Array, background: Array, mask: Stretched, white: int, out: Array
) -> Array:
    require_pixels(foreground, mask.masks)
    if (background.shape, background.dtype) != (foreground.shape, foreground.dtype):
        raise ValueError("foreground and background must have one shape and one dtype")
    result = output(out, foreground.shape, foreground.dtype)
    (down, across), lib = taps(mask, result), library()
    views = view(foreground), view(background), view(mask.masks[..., :1])
    lib.with_scratch(lib.blend, *views, address(down), address(across), 1 / white, address(result))
    return result
