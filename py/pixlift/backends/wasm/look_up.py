import numpy as np

from pixlift.backends.wasm.buffers import Array, address, dense, view
from pixlift.backends.wasm.library import library


def kernel(backend: object, *, image: Array, tables: Array, out: Array, **_: object) -> Array:
    fits = image.ndim == 3 and image.shape == out.shape and image.shape[2] == 3
    if not (fits and image.dtype == np.uint8 and out.dtype in (np.uint8, np.float32)):
        raise ValueError(f"cannot map {image.dtype} {image.shape} to {out.dtype} {out.shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    tables = dense("tables", tables, out.dtype, (3, 256))
    library().look_up(view(image), address(tables), view(out))
    return out
