from pixlift.core import kernels
from pixlift.core.values import Array


@kernels.is_opaque.kernel
def kernel(backend: object, *, rgba: Array, **_: object) -> bool:
    return bool(rgba[..., 3].min() == 255)
