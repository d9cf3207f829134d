"""The NumPy backend: the readable statement of each op, which runs anywhere."""

KERNELS = {
    "CropAndResize": "crop_and_resize",
    "NonMaxSuppression": "non_max_suppression",
    "Resize": "resize",
    "_AnyCrop": "crop_and_resize",
    "_AnyResize": "resize",
    "_Blend": "blend",
    "_Blur": "blur",
    "_Copy": "copy",
    "_FindRegions": "find_regions",
    "_IsOpaque": "is_opaque",
    "_LayOver": "lay_over",
    "_Prepare": "prepare",
    "_Recolour": "recolour",
    "_Stretch": "stretch",
    "_ToRgba": "to_rgba",
    "_Unfilter": "unfilter",
    "_Warp": "warp",
}


def start() -> None:
    """There is nothing to start."""
