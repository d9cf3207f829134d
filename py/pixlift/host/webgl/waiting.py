"""Waiting for the GPU without blocking the thread: fences, and timer queries."""

import asyncio
from collections.abc import Callable
from typing import Any, NamedTuple

from pixlift.host.webgl.errors import ContextLostError

# Pyodide treats a sleep of 2 ms or less as none, and spinning starves the GPU process.
_POLL_SECONDS = 0.003


class _Wait(NamedTuple):
    is_done: Callable[[], bool]
    deadline: float
    future: asyncio.Future[None]


class Poller:
    """One loop for all who wait. The GPU works in order, so only the oldest is asked about."""

    def __init__(self, gl: Any) -> None:
        self._gl = gl
        self._waits: list[_Wait] = []
        self._task: asyncio.Task[None] | None = None

    async def wait(self, is_done: Callable[[], bool], timeout: float) -> None:
        loop = asyncio.get_running_loop()
        wait = _Wait(is_done, loop.time() + timeout, loop.create_future())
        self._gl.flush()
        self._waits.append(wait)
        if self._task is None or self._task.done():
            self._task = loop.create_task(self._poll())
        await wait.future

    def fail_all(self, reason: str) -> None:
        for wait in self._waits:
            if not wait.future.done():
                wait.future.set_exception(ContextLostError(reason))
        self._waits.clear()

    async def _poll(self) -> None:
        # WebGL updates the state of fences and queries only between tasks.
        while self._waits:
            await asyncio.sleep(_POLL_SECONDS)
            if self._gl.isContextLost():
                self.fail_all("the WebGL context was lost while it was waited for")
            now, is_oldest = asyncio.get_running_loop().time(), True
            for is_done, deadline, future in self._waits:
                if future.done():  # it was cancelled
                    continue
                try:
                    if is_oldest and is_done():
                        future.set_result(None)
                    elif now >= deadline:
                        raise TimeoutError("the GPU did not finish within the timeout")
                    else:
                        is_oldest = False
                except Exception as error:
                    future.set_exception(error)
            self._waits = [wait for wait in self._waits if not wait.future.done()]


class Queries:
    """Timer queries, whose functions are on the context in WebGL 2 and on the extension in 1."""

    def __init__(self, gl: Any, extension: Any, version: int, poller: Poller) -> None:
        self._gl, self._extension, self._version, self._poller = gl, extension, version, poller
        self._disjoint_events = 0

    def _member(self, name: str) -> Any:
        if self._version == 2:
            return getattr(self._gl, name)
        name = name.replace("getQueryParameter", "getQueryObject")
        return getattr(self._extension, name + ("_EXT" if name.isupper() else "EXT"))

    def _count_disjoint_events(self) -> int:
        # Reading the flag clears it, so it is counted for the sake of queries that overlap.
        self._disjoint_events += bool(self._gl.getParameter(self._extension.GPU_DISJOINT_EXT))
        return self._disjoint_events

    async def time(self, work: Callable[[], object], timeout: float) -> float | None:
        query, target = self._member("createQuery")(), self._extension.TIME_ELAPSED_EXT
        events_before = self._count_disjoint_events()

        def ask(name: str) -> Any:
            return self._member("getQueryParameter")(query, self._member(name))

        try:
            self._member("beginQuery")(target, query)
            try:
                work()
            finally:
                self._member("endQuery")(target)
            await self._poller.wait(lambda: bool(ask("QUERY_RESULT_AVAILABLE")), timeout)
            if self._count_disjoint_events() != events_before:
                return None
            return float(ask("QUERY_RESULT")) / 1e9
        finally:
            self._member("deleteQuery")(query)
