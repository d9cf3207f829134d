from typing import Any


def kernel(backend: object, *, rgba: Any, **_: object) -> bool:
    return bool(rgba[..., 3].min() == 255)
