"""Several pictures at a time. Workers need no headers, where a model's threads do."""

import asyncio
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    Awaitable,
    Callable,
    Iterable,
    Mapping,
    Sequence,
)
from contextlib import aclosing
from typing import Any

from pixlift.core import Array, warn
from pixlift.host import host
from pixlift.onnx.session import Session, load_copies

Run = Callable[[Mapping[str, Array], Sequence[str]], Awaitable[dict[str, Array]]]  # a Session's

# Of the model's files, over all of its copies. Each takes about three times its files in memory.
_MOST_BYTES = 700 << 20
_MOST_COPIES = 16
# Pictures that are made ready while every session is busy.
_AHEAD = 2


class Pool:
    """Copies of a session, each with one thread in a worker of its own."""

    def __init__(self, session: Session, file: Any, loading: dict[str, Any]) -> None:
        self._session, self._file, self._loading = session, file, loading
        self._copies: asyncio.Future[list[Session]] | None = None

    async def runner(self) -> tuple[Run, int]:
        """A `run` on whichever session is free, and how many pictures keep them all busy."""
        if self._copies is None or self._copies.cancelled():  # as its event loop ended
            self._copies = asyncio.ensure_future(self._start())
        sessions = await asyncio.shield(self._copies) or [self._session]
        free: asyncio.Queue[Session] = asyncio.Queue()
        for session in sessions:
            free.put_nowait(session)

        async def run(inputs: Mapping[str, Array], outputs: Sequence[str]) -> dict[str, Array]:
            session = await free.get()
            try:
                return await session.run(inputs, outputs)
            finally:
                free.put_nowait(session)

        return run, len(sessions) + _AHEAD

    async def close(self) -> None:
        if self._copies and not self._copies.cancelled():
            for session in await asyncio.shield(self._copies):
                await session.close()

    async def _start(self) -> list[Session]:
        session, loading = self._session, self._loading
        cores = loading.get("threads") or host.cores()
        count = min(cores, _MOST_COPIES, _MOST_BYTES // max(session._size, 1))
        on_cpu = session.provider in ("wasm", "cpu")
        if count < 2 or not on_cpu or loading.get("runtime") is not None:
            return []
        try:
            return await load_copies(session, self._file, loading.get("external_data"), count)
        except (OSError, RuntimeError, ValueError, MemoryError) as error:
            warn(f"each takes one picture at a time, as the model's copies did not load: {error}")
            return []


async def in_order(
    images: Iterable[Any] | AsyncIterable[Any],
    begin: Callable[[Any], Awaitable[Awaitable[Any]]],
    width: int,
) -> AsyncGenerator[Any, None]:
    """Each image's answer, with at most `width` under way.

    An answer is given as soon as it is ready, even while the next image is slow to come. An error
    is raised in its place, after the answers before it.
    """
    begun: asyncio.Queue[asyncio.Future[Any] | None] = asyncio.Queue()
    room = asyncio.Semaphore(width - 1)
    count = 0

    async def take() -> None:
        try:
            async with aclosing(_each_of(images)) as items:
                async for image in items:
                    begun.put_nowait(asyncio.ensure_future(await begin(image)))
                    del image
                    await room.acquire()
        finally:
            begun.put_nowait(None)

    taking = asyncio.ensure_future(take())
    try:
        while (answer := await begun.get()) is not None:
            yield await answer
            count += 1
            room.release()
        await taking
    except Exception as error:
        error.add_note(f"This was for images[{count}].")
        raise
    finally:
        rest = [taking, *filter(None, (begun.get_nowait() for _ in range(begun.qsize())))]
        for work in rest:
            work.cancel()
        await asyncio.gather(*rest, return_exceptions=True)


async def _each_of(images: Iterable[Any] | AsyncIterable[Any]) -> AsyncGenerator[Any, None]:
    if isinstance(images, AsyncIterable):
        async for image in images:
            yield image
    else:
        for image in images:
            yield image
