"""Several pictures at a time. Workers need no headers, where a model's threads do."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Iterable, Sequence
from contextlib import aclosing
from typing import Any

from pixlift.core import warn
from pixlift.core.iterating import each
from pixlift.host import host
from pixlift.host.engine import Reductions
from pixlift.onnx.session import Session, load_copies
from pixlift.tasks.task import Feeds

Run = Callable[[Feeds, Sequence[str], Reductions], Awaitable[dict[str, Any]]]  # Session._run

# Pictures that are made ready while every session is busy.
_AHEAD = 2
# On a GPU, the next run is queued while the last one's outputs are on their way back. The backend
# keeps textures for all of these pictures, and for those ahead.
_RUNS_ON_A_GPU = 2


class Pool:
    """Copies of a session, which run beside Python and beside one another."""

    def __init__(self, session: Session, file: Any, external_data: Any) -> None:
        self._session, self._file, self._weights = session, file, external_data
        on_cpu = session.provider in ("wasm", "cpu")
        self._most = host.pool_size(session._settings, session._size) if on_cpu else 0
        self._copies: list[Session] = []
        self._growing: asyncio.Future[None] | None = None

    async def runner(self, pictures: float) -> tuple[Run, int]:
        """A `run` on whichever session is free, and how many pictures keep them all busy."""
        await self._grown()
        wanted = int(min(self._most, pictures))
        if wanted > max(len(self._copies), 1):
            self._growing = asyncio.ensure_future(self._grow(wanted))
            await self._grown()
        free: asyncio.Queue[Session] = asyncio.Queue()
        runs = _RUNS_ON_A_GPU if self._session.provider == "webgpu" else 1
        for session in self._copies or [self._session] * runs:
            free.put_nowait(session)

        async def run(
            inputs: Feeds, outputs: Sequence[str], reductions: Reductions
        ) -> dict[str, Any]:
            session = await free.get()
            try:
                return await session._run(inputs, outputs, reductions)
            finally:
                free.put_nowait(session)

        return run, free.qsize() + _AHEAD

    async def close(self) -> None:
        self._most = 0
        await self._grown()
        await asyncio.gather(*(session.close() for session in self._copies))

    async def _grown(self) -> None:
        """A caller that is cancelled leaves the copies to load, so that `close` can end them."""
        while self._growing and not self._growing.done():
            await asyncio.shield(self._growing)

    async def _grow(self, wanted: int) -> None:
        try:
            count = wanted - len(self._copies)
            self._copies += await load_copies(self._session, self._file, self._weights, count)
        except (OSError, RuntimeError, ValueError, MemoryError) as error:
            warn(f"each uses fewer cores than it could, as a copy of the model failed: {error}")
        if len(self._copies) < wanted:
            self._most = len(self._copies)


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
            async with aclosing(each(images)) as items:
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
