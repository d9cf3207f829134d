from pixlift.core import kernels
from pixlift.core.values import Array


@kernels.is_opaque.kernel
def kernel(_: object, *, rgba: Array) -> bool:
    return bool(rgba[..., 3].min() == 255)
