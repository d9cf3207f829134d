import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm import jobs, warp
from pixlift.backends.wasm.buffers import address, require_pixels, target_view
from pixlift.backends.wasm.library import Normalisation as NormalisationInC
from pixlift.backends.wasm.library import library
from pixlift.backends.wasm.rows import as_image, for_passes, run
from pixlift.core.arguments.images import Image
from pixlift.core.limits import LONGEST_SIDE
from pixlift.core.normalisation import Normalisation
from pixlift.core.pixels import Source
from pixlift.core.values import Array
from pixlift.geometry.batches import BatchItem


@kernels.prepare.kernel
def kernel(
    backend: object,
    *,
    image: Image,
    items: list[BatchItem],
    normalisation: Normalisation,
    out: Array,
    **_: object,
) -> Array:
    image = as_image(image)
    for array in (image, out):
        require_pixels(array)
    if (
        image.shape[2:] not in ((1,), (3,), (4,))
        or len(out) != len(items)
        or out.shape[3:] not in ((1,), (3,))
    ):
        raise ValueError(f"cannot make {len(items)} items of {out.shape} from {image.shape}")
    height, width = image.shape[:2]
    numbers = np.array(
        [
            jobs.integers(job, _near(top, height), _near(left, width), *offset)
            for (top, left), job, offset, _ in items
        ],
        np.int32,
    )
    has_background = normalisation.background is not None
    arrays = (
        normalisation.offset,
        normalisation.mean,
        normalisation.std,
        normalisation.divisor,
        normalisation.pad,
        normalisation.background,
    )
    triples = (() if values is None else tuple(values.tolist()) for values in arrays)
    terms = NormalisationInC(
        normalisation.scale,
        *triples,
        has_background,
        normalisation.pads_with_zero,
        normalisation.reverse,
    )
    warps = _warps(items)
    image = for_passes(image, _passes(items, warps, height))
    warps_at = None if warps is None else address(warps)
    arguments = (address(numbers), warps_at, len(items), terms, target_view(out), out.strides[0])
    alpha = has_background and isinstance(image, Source) and image.may_have_alpha
    return out if run(library().prepare, image, *arguments, alpha=alpha) else NotImplemented


def _warps(items: list[BatchItem]) -> Array | None:
    if not any(item.warp for item in items):
        return None
    warps = np.zeros(len(items), warp.WARP)
    for number, item in enumerate(items):
        if item.warp:
            warps[number] = warp.fields(item.warp.inverse, item.warp.method, item.warp.border)
    return warps


def _passes(items: list[BatchItem], warps: Array | None, height: int) -> float:
    heights = [item.job.rows.old for item in items]
    if warps is not None:
        return warp.passes(warps, heights, [item.job.columns.old for item in items], height)
    return sum(heights) / height if items[1:] else 1


def _near(corner: int, length: int) -> int:
    """A rectangle that is far outside the image is the same as one that is just outside it."""
    return min(max(corner, -LONGEST_SIDE), length)
