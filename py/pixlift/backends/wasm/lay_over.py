import numpy as np
from numpy.typing import ArrayLike

from pixlift.backends.wasm import prepare
from pixlift.core import Bytes, Floats, Normalisation, kernels
from pixlift.geometry.batches import BatchItem
from pixlift.geometry.plans import COPY, Axis, Job


@kernels.lay_over.kernel
def kernel(_: object, *, rgba: Bytes, background: Floats) -> ArrayLike:
    job = Job(COPY, *(Axis(side, side, range(side)) for side in rgba.shape[:2]))
    items, rgb = [BatchItem((0, 0), job, (0, 0))], np.empty((*rgba.shape[:2], 3), np.uint8)
    normalisation = Normalisation(background=background)
    done = prepare.kernel(None, image=rgba, items=items, normalisation=normalisation, out=rgb[None])
    return done if done is NotImplemented else rgb
