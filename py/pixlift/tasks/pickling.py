"""A pipeline in another process, which loads it again from its source."""

import asyncio
import os
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib import import_module
from typing import Any
from uuid import uuid4

from pixlift.tasks.loading import Loaded, Request, load
from pixlift.tasks.pipeline import Pipeline

# A process pool unpickles its function for every job, so a process keeps the last few models. The
# key is the process, as a forked one cannot use its parent's threads, and the original's token.
_kept: OrderedDict[tuple[int, str], Loaded] = OrderedDict()
_MOST_KEPT = 4


def reduced(model: Pipeline) -> tuple[Any, ...]:
    if isinstance(model, Unpickled):
        return Unpickled, (model.request, model.token)
    request = model._loaded.request
    loading = request.loading | {"on_progress": None}
    loading["runtime"] = getattr(loading.get("runtime"), "__name__", None)
    token = vars(model).setdefault("token", uuid4().hex)
    return Unpickled, (request._replace(loading=loading), token)


class Unpickled(Pipeline):
    """It loads at its first use, as an error in unpickling would hang a `multiprocessing.Pool`."""

    def __init__(self, request: Request, token: str) -> None:
        self.request, self.token = request, token
        self._pool, self._is_closed = None, False

    @cached_property
    def _loaded(self) -> Loaded:  # type: ignore[override]
        key, loading = (os.getpid(), self.token), self.request.loading
        if not (loaded := _kept.pop(key, None)):
            runtime = loading["runtime"] and import_module(loading["runtime"])
            request = self.request._replace(loading=loading | {"runtime": runtime})
            with ThreadPoolExecutor(1) as other:  # this thread may be running an event loop
                loaded = other.submit(asyncio.run, load(request)).result()
        _kept[key] = loaded
        if len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
        return loaded

    async def close(self) -> None:
        """Others may share its session, which is freed once none of them holds it."""
        self._is_closed = True
        vars(self).pop("_loaded", None)
        _kept.pop((os.getpid(), self.token), None)
        if self._pool:
            await self._pool.close()
            self._pool = None
