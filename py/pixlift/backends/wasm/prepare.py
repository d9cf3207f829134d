import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm import library, rows, warp
from pixlift.backends.wasm.buffers import require_pixels, target_view
from pixlift.backends.wasm.resize import integers
from pixlift.core import Array, Normalisation, Source
from pixlift.core.addresses import address
from pixlift.core.arguments.images import Image
from pixlift.geometry.batches import BatchItem
from pixlift.geometry.plans import COPY, Axis, Job


@kernels.prepare.kernel
def kernel(
    _: object, *, image: Image, items: list[BatchItem], normalisation: Normalisation, out: Array
) -> Array:
    require_pixels(image, out)
    has_channels = image.shape[2:] in ((1,), (3,), (4,)) and out.shape[3:] in ((1,), (3,))
    if not has_channels or len(out) != len(items):
        raise ValueError(f"cannot make {len(items)} items of {out.shape} from {image.shape}")
    height, width = image.shape[:2]
    fields = [integers(item.job, item.corner_near(height, width), item.offset) for item in items]
    jobs, warps = np.array(fields, np.int32), _warps(items)
    image = rows.for_passes(image, _passes(items, warps, height))
    warps_at, terms = None if warps is None else address(warps), _in_c(normalisation)
    arguments = (address(jobs), warps_at, len(items), terms, target_view(out), out.strides[0])
    alpha = bool(terms.has_background) and isinstance(image, Source) and image.may_have_alpha
    done = rows.run(library.library().prepare, image, *arguments, alpha=alpha)
    return out if done else NotImplemented


def _in_c(given: Normalisation) -> library.Normalisation:
    arrays = (given.offset, given.mean, given.std, given.divisor, given.pad, given.background)
    triples = (() if values is None else tuple(values.tolist()) for values in arrays)
    flags = given.background is not None, given.pads_with_zero, given.reverse
    return library.Normalisation(given.scale, *triples, *flags)


def _warps(items: list[BatchItem]) -> Array | None:
    if not any(item.warp for item in items):
        return None
    warps = np.zeros(len(items), warp.WARP)
    for index, item in enumerate(items):
        if item.warp:
            warps[index] = warp.fields(item.warp)
    return warps


def _passes(items: list[BatchItem], warps: Array | None, height: int) -> float:
    heights = [item.job.rows.old for item in items]
    if warps is not None:
        return warp.passes(warps, heights, [item.job.columns.old for item in items], height)
    return sum(heights) / height if items[1:] else 1


def laid_over(rgba: Array, background: Array) -> Array:
    job = Job(COPY, *(Axis(side, side, range(side)) for side in rgba.shape[:2]))
    items, rgb = [BatchItem((0, 0), job, (0, 0))], np.empty((*rgba.shape[:2], 3), np.uint8)
    normalisation = Normalisation(background=background)
    done = kernel(None, image=rgba, items=items, normalisation=normalisation, out=rgb[None])
    return done if done is NotImplemented else rgb
