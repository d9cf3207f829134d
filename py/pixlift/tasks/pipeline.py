"""pipeline: a model that takes a picture, and gives its own library's answer."""

import asyncio
import math
import os
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Iterable, Mapping, Sized
from contextlib import aclosing
from typing import Any

import numpy as np

from pixlift.core import Frame, HeldPixels, foreign_class, frame_of, type_name
from pixlift.core.sources import when_ready
from pixlift.host import host
from pixlift.media.read_image import read_image
from pixlift.onnx.session import Session
from pixlift.preprocess.prepared import Prepared
from pixlift.preprocess.preprocessor import Preprocessor
from pixlift.tasks.loading import Loaded, Request, load
from pixlift.tasks.pool import Pool, Run, in_order
from pixlift.tasks.task import UnknownModelError

_FOREIGN_FILES = ("Blob", "File", "URL", "ArrayBuffer", "Uint8Array")
_WAIT_SECONDS = 10.0  # for an img to load, or for a video's first frame


async def pipeline(
    source: Any, *, task: str | None = None, precision: str = "auto", **loading: Any
) -> "Pipeline":
    """Load a model, with the preprocessing and the decoding that its own library gives it.

    Args:
        source: a folder in the Hugging Face hub's layout, as `pixlift export` writes it;
            "hf://owner/name", with "@revision" if you like; or a file that ultralytics exported.
        task: "image-classification", "object-detection", "image-segmentation",
            "background-removal", "depth-estimation" or "image-feature-extraction". By default the
            model says.
        precision: which of a folder's files to load: "fp32", "fp16" or "int8". "auto" is the
            fastest here of those that passed the export's check, or else "fp32".
        loading: any argument of `Session.load`, such as `providers` or `on_progress`.
    """
    return Pipeline(await load(Request(source, task, precision, loading)))


class Pipeline:
    """What `pipeline` returns. On the desktop it pickles as its source and its options."""

    def __init__(self, loaded: Loaded) -> None:
        self._loaded = loaded
        self._pool: Pool | None = None
        self._is_closed = False

    @property
    def task(self) -> str:
        """Its name, such as "object-detection"."""
        return self._loaded.task.name

    @property
    def labels(self) -> list[str] | None:
        """The name of each class, by its number, or None if the task has no classes."""
        labels = self._loaded.task.labels
        return None if labels is None else list(labels)

    @property
    def session(self) -> Session:
        """The Session that runs a call."""
        return self._loaded.session

    @property
    def prepare(self) -> Preprocessor:
        """The Preprocessor that makes its input."""
        return self._loaded.task.prepare

    async def __call__(self, image: Any, **options: Any) -> Any:
        """The model's answer for one picture.

        Args:
            image: whatever a Preprocessor takes, or a file that `read_image` takes.
            options: those of its [task](pipeline.md#tasks), such as `threshold`.
        """
        options = self._checked(options)
        return await self._answer(await self._prepared(image), self.session._run, options)

    def each(self, images: Any, **options: Any) -> AsyncGenerator[Any, None]:
        """Yield the answer for each picture, in order, working on several at a time.

        On WebGPU, the steps of neighbouring pictures overlap. Otherwise it keeps every core busy,
        with copies of the model that last until `close`. It takes only a few pictures ahead of the
        answer that it has reached.

        Args:
            images: an iterable or an async iterable of what a call takes.
            options: as for a call.
        """
        is_one = isinstance(images, Mapping) or _is_file(images)
        if isinstance(images, np.ndarray) and images.dtype.kind in "buif":
            is_one = images.ndim < 3 or (images.ndim == 3 and images.shape[2] in (1, 3, 4))
        if is_one or not isinstance(images, Iterable | AsyncIterable):
            raise TypeError(
                f"images is {type_name(images)}; expected an iterable of images or files. "
                "For one, await model(image)"
            )
        return self._each(images, self._checked(options))

    async def close(self) -> None:
        """Free the model and its copies. A second call does nothing."""
        self._is_closed = True
        await asyncio.gather(self.session.close(), *([self._pool.close()] if self._pool else []))

    def __reduce__(self) -> tuple[Any, ...]:
        from pixlift.tasks.pickling import reduced  # only the desktop has use for it

        return reduced(self)

    def _checked(self, options: Mapping[str, Any]) -> dict[str, Any]:
        if self._is_closed:
            raise ValueError("this pipeline has been closed")
        return self._loaded.task.checked(options)

    async def _prepared(self, image: Any) -> Prepared:
        if _is_file(image):
            return self.prepare(frame_of(HeldPixels(await read_image(image))))
        if isinstance(image, Frame) or (foreign_class(image) or "Array").endswith("Array"):
            return self.prepare(image)
        return await host.capture(await when_ready(image, _WAIT_SECONDS), self.prepare)

    async def _answer(self, prepared: Prepared, run: Run, options: dict[str, Any]) -> Any:
        task, session, size = self._loaded.task, self.session, prepared._image_sizes[0]
        reductions = task.reductions(size, options) if session.provider == "webgpu" else {}
        found = await run(task.feeds(prepared, session), task.outputs, reductions)
        outputs = {
            name: np.asarray(value[0], np.float32) if isinstance(value, np.ndarray) else value
            for name, value in found.items()
        }
        try:
            return task.decode(outputs, prepared, size, **options)
        except UnknownModelError as error:
            raise ValueError(f"pipeline cannot use {self._loaded.name}: {error}") from None

    async def _each(self, images: Any, options: dict[str, Any]) -> AsyncGenerator[Any, None]:
        self._checked({})  # it may have been closed since
        loaded = self._loaded
        self._pool = self._pool or Pool(
            loaded.session, loaded.file, loaded.request.loading.get("external_data")
        )
        run, width = await self._pool.runner(len(images) if isinstance(images, Sized) else math.inf)

        async def of_file(file: Any) -> Any:
            return await self._answer(await self._prepared(file), run, options)

        async def begin(image: Any) -> Awaitable[Any]:
            """Files are decoded side by side. Anything else may change, so it is read now."""
            if _is_file(image):
                return of_file(image)
            return self._answer(await self._prepared(image), run, options)

        async with aclosing(in_order(images, begin, width)) as answers:
            async for answer in answers:
                yield answer


def _is_file(image: Any) -> bool:
    if isinstance(image, np.ndarray):
        return image.dtype == np.uint8 and image.ndim == 1
    is_ours = isinstance(image, str | os.PathLike | bytes | bytearray)
    return is_ours or foreign_class(image) in _FOREIGN_FILES
