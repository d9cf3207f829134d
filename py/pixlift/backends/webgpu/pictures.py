"""Pictures on the GPU. Each goes up once, as it is stored, for a model and for the screen."""

import weakref
from functools import lru_cache
from typing import Any, TypeGuard

import numpy as np
from numpy.lib.array_utils import byte_bounds

from pixlift.backends.webgpu import Backend
from pixlift.core import Array, Bytes, HeldPixels, Source
from pixlift.core.addresses import address
from pixlift.core.limits import MOST_PIXELS_ON_A_GPU
from pixlift.core.yuv import Blocks, Colours, YuvPixels
from pixlift.host.webgpu import inputs

_MOST_KEPT = 6  # four frames that are under way, one that is being drawn, and a backdrop
LONGEST_SIDE = 8192  # of a texture, by WebGPU's default limits
_RGB = (Blocks(0), Blocks(0)), Colours(0, 0, (0, 0, 0), (0, 0, 0))


class _Recent:
    """Resources for the last few objects, each until its object goes."""

    def __init__(self, backend: Backend) -> None:
        self._gpu = backend.gpu
        self._entries: dict[int, tuple[weakref.ref[Any], list[Any]]] = {}  # the oldest first

    def find(self, owner: object) -> list[Any] | None:
        if entry := self._entries.pop(id(owner), None):
            self._entries[id(owner)] = entry
        return entry[1] if entry else None

    def add(self, owner: object, resource: Any) -> list[Any]:
        self._drop(key := id(owner))
        self._entries[key] = entry = weakref.ref(owner, lambda _: self._drop(key)), [resource]
        for oldest in list(self._entries)[:-_MOST_KEPT]:
            self._drop(oldest)
        return entry[1]

    def _drop(self, key: int) -> None:
        if entry := self._entries.pop(key, None):
            self._gpu.release(*entry[1])


_pictures_of, _arrays_of = lru_cache(1)(_Recent), lru_cache(1)(_Recent)


def fits(height: int, width: int) -> bool:
    return max(height, width) <= LONGEST_SIDE and height * width <= MOST_PIXELS_ON_A_GPU


def never_changes(image: object) -> TypeGuard[YuvPixels | HeldPixels]:
    """As the pixels of a Frame do not."""
    return isinstance(image, YuvPixels) or (isinstance(image, HeldPixels) and not image.is_borrowed)


def uploaded(backend: Backend, source: Source) -> Any:
    """An upright rgba8unorm texture of a picture as it looks, or None if the GPU cannot take it.

    The caller submits, and does not release it. It is good while the source lives, until five
    other pictures have been asked for.
    """
    if not (never_changes(source) and fits(source.height, source.width)):
        return None
    resources = sent(backend, source)
    if len(resources) == 1:
        resources.append(inputs.shown(backend.gpu, resources[0], source.height, source.width))
    return resources[1]


def keep(backend: Backend, array: Array, texture: Any) -> None:
    """Take over a texture that equals an array which never changes, for the last few arrays."""
    _arrays_of(backend).add(array, texture)


def kept(backend: Backend, array: Array) -> Any:
    """The texture that is kept for this very array, or None."""
    resources = _arrays_of(backend).find(array)
    return resources[0] if resources else None


def sent(backend: Backend, source: YuvPixels | HeldPixels) -> list[Any]:
    """Its buffer, which is a Picture of worker/gpu/pictures.js, and then its texture, if any."""
    recent = _pictures_of(backend)
    return recent.find(source) or recent.add(source, _send(backend, source))


def _send(backend: Backend, source: YuvPixels | HeldPixels) -> Any:
    """Each plane's memory goes as it lies, and the shader follows its strides, in any direction."""
    planes: list[Bytes]
    if isinstance(source, YuvPixels):
        planes = [*source.planes, *([] if source.alpha is None else [source.alpha])]
        (down, across), colours = source.blocks, source.colours
    else:
        planes, ((down, across), colours) = [source.frame], _RGB
    spans: list[int] = []
    channels, size = [], 0
    for plane in planes:
        first, (down_by, across_by, channel_by) = address(plane), plane.strides
        low, high = byte_bounds(plane)
        low, high = low - low % 4, high + -high % 4  # in whole words
        start = size + first - low
        channels += [(start + i * channel_by, down_by, across_by) for i in range(plane.shape[2])]
        spans += low, high - low
        size += high - low
    has_alpha = len(channels) == 4
    starts, rows, columns = zip(*channels, *([] if has_alpha else [(0, 0, 0)]), strict=True)
    fields = (
        *(source.height, source.width, down.shift, across.shift, down.phase, across.phase),
        *(len(planes) > 1, has_alpha, *colours.of_u, colours.gain, *colours.of_v, colours.bias),
        *(*starts, *rows, *columns),
    )
    form = np.array(fields, np.int32)
    buffer = inputs.new_buffer(backend.gpu, form.nbytes + size)
    inputs.write(backend.gpu, buffer, 0, [address(form), form.nbytes, *spans])
    return buffer
