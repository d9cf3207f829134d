from pixlift.core import Array, kernels


@kernels.is_opaque.kernel
def kernel(_: object, *, rgba: Array) -> bool:
    return bool(rgba[..., 3].min() == 255)
