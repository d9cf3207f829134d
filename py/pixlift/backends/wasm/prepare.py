import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm import jobs, warp
from pixlift.backends.wasm.buffers import address, require_pixels, target_view
from pixlift.backends.wasm.library import Levels as LevelsInC
from pixlift.backends.wasm.library import library
from pixlift.backends.wasm.rows import as_image, for_passes, run
from pixlift.core.arguments.images import Image
from pixlift.core.limits import LONGEST_SIDE
from pixlift.core.normalisation import Levels
from pixlift.core.pixels import Source
from pixlift.core.values import Array
from pixlift.geometry.batches import Row


@kernels.prepare.kernel
def kernel(
    backend: object, *, image: Image, rows: list[Row], levels: Levels, out: Array, **_: object
) -> Array:
    image = as_image(image)
    for array in (image, out):
        require_pixels(array)
    if (
        image.shape[2:] not in ((1,), (3,), (4,))
        or len(out) != len(rows)
        or out.shape[3:] not in ((1,), (3,))
    ):
        raise ValueError(f"cannot make {len(rows)} rows of {out.shape} from {image.shape}")
    height, width = image.shape[:2]
    numbers = np.array(
        [
            jobs.integers(job, _near(top, height), _near(left, width), *offset)
            for (top, left), job, offset, _ in rows
        ],
        np.int32,
    )
    has_background = levels.background is not None
    arrays = (levels.offset, levels.mean, levels.std, levels.divisor, levels.pad, levels.background)
    triples = (() if values is None else tuple(values.tolist()) for values in arrays)
    terms = LevelsInC(levels.scale, *triples, has_background, levels.pads_with_zero, levels.reverse)
    warps = _warps(rows)
    image = for_passes(image, _passes(rows, warps, height))
    warps_at = None if warps is None else address(warps)
    arguments = (address(numbers), warps_at, len(rows), terms, target_view(out), out.strides[0])
    alpha = has_background and isinstance(image, Source) and image.may_have_alpha
    return out if run(library().prepare, image, *arguments, alpha=alpha) else NotImplemented


def _warps(rows: list[Row]) -> Array | None:
    if not any(row.warp for row in rows):
        return None
    warps = np.zeros(len(rows), warp.WARP)
    for number, row in enumerate(rows):
        if row.warp:
            warps[number] = warp.fields(row.warp.inverse, row.warp.method, row.warp.border)
    return warps


def _passes(rows: list[Row], warps: Array | None, height: int) -> float:
    heights = [row.job.rows.old for row in rows]
    if warps is not None:
        return warp.passes(warps, heights, [row.job.columns.old for row in rows], height)
    return sum(heights) / height if rows[1:] else 1


def _near(corner: int, length: int) -> int:
    """A rectangle that is far outside the image is the same as one that is just outside it."""
    return min(max(corner, -LONGEST_SIDE), length)
