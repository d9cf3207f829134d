"""The NumPy backend: the readable statement of each op, which runs anywhere."""

KERNELS = {
    "CropAndResize": "crop_and_resize",
    "NonMaxSuppression": "non_max_suppression",
    "Resize": "resize",
    "_AnyCrop": "crop_and_resize",
    "_AnyResize": "resize",
    "_Copy": "copy",
    "_IsOpaque": "is_opaque",
    "_Prepare": "prepare",
    "_ToRgba": "to_rgba",
    "_Unfilter": "unfilter",
}


def start() -> None:
    """There is nothing to start."""
