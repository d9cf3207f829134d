"""Models in the browser's Cache storage. Whatever goes wrong here only means a download.

A file is one entry, which the browser writes whole or not at all, with its `Record` in a header.
An entry cannot be edited, so what is learned of it later goes in a second cache, under its key.
"""

import asyncio
import json
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple, Self
from weakref import WeakValueDictionary

from pixlift.host.browser import heap
from pixlift.host.browser.runtime import JsException, js, js_text, settled

_HEADER = "Pixlift-Record"
_MOST_IDLE_SECONDS = 60 * 86_400

_locks = WeakValueDictionary[str, asyncio.Lock]()
_writes: dict[str, asyncio.Future[None]] = {}


class Record(NamedTuple):
    write: str  # random, so that a later record is never taken for that of another write
    size: int
    stamp: str  # what the host said of the file's version
    listing: str | None  # for one of the site's own files, what the host said of their list
    used: float
    checksum: str = ""  # SHA-256, once it has been worked out from these very bytes


class Entry(NamedTuple):
    key: str
    record: Record
    response: Any


@asynccontextmanager
async def turn_at(key: str) -> AsyncIterator[None]:
    """Loads of one file take turns, so that the later ones find what the first has written."""
    async with _locks.setdefault(key, asyncio.Lock()):
        if key in _writes:
            await asyncio.wait([_writes[key]])
        yield


def _response(body: Any, record: Record) -> Any:
    response = js.Response.new(body)
    response.headers.set(_HEADER, js_text(json.dumps(record._asdict())))
    return response


def _record_of(response: Any) -> Record | None:
    """None for no response, or one that another version of pixlift wrote."""
    try:
        return Record(**json.loads(response.headers.get(_HEADER))) if response else None
    except (TypeError, ValueError):
        return None


class Store:
    def __init__(self, files: Any, records: Any) -> None:
        self._files, self._records = files, records

    @classmethod
    async def open(cls, site: str) -> Self | None:
        """Each site has its own. An insecure page has none, and a browser may forbid it."""
        with suppress(JsException):
            if caches := getattr(js, "caches", None):
                names = (js_text(f"pixlift {kind} {site}") for kind in ("models", "records"))
                return cls(*[await settled(caches, "open", name) for name in names])
        return None

    async def find(self, key: str) -> Entry | None:
        with suppress(JsException):
            response = await settled(self._files, "match", js_text(key))
            if record := _record_of(response):
                later = _record_of(await settled(self._records, "match", js_text(key)))
                if later and later.write == record.write:
                    record = later
                return Entry(key, record, response)
        return None

    async def read(self, entry: Entry, checksum: str) -> Any:
        """A Uint8Array, or None unless it is whole and has a checksum that begins so."""
        with suppress(JsException):
            content = js.Uint8Array.new(await settled(entry.response, "arrayBuffer"))
            is_whole = content.length == entry.record.size
            if is_whole and await self._confirm(entry.key, entry.record, content, checksum):
                return content
        return None

    def write_later(
        self, key: str, content: Any, checksum: str, stamp: str, listing: str | None
    ) -> None:
        """It goes on while the model starts. Content that lacks the checksum does not stay."""
        record = Record(os.urandom(8).hex(), content.length, stamp, listing, time.time())

        async def write() -> None:
            with suppress(JsException):
                # Before the checksum, as a visitor may leave soon. `read` then works it out.
                await settled(self._files, "put", js_text(key), _response(content, record))
                if not await self._confirm(key, record, content, checksum):
                    await self.remove(key)

        _writes[key] = asyncio.ensure_future(write())
        _writes[key].add_done_callback(lambda _: _writes.pop(key))

    async def remove(self, key: str) -> None:
        with suppress(JsException):
            await settled(self._files, "delete", js_text(key))
            await settled(self._records, "delete", js_text(key))

    async def remove_old(self, is_old: Callable[[str, Record], bool]) -> None:
        """Those that it chooses, and those that have long been idle."""
        with suppress(JsException):
            for key in [request.url for request in await settled(self._files, "keys")]:
                entry, since = await self.find(key), time.time() - _MOST_IDLE_SECONDS
                if not entry or entry.record.used < since or is_old(key, entry.record):
                    await self.remove(key)

    async def _confirm(self, key: str, record: Record, content: Any, checksum: str) -> bool:
        """Whether the content has that checksum. If so, its record is brought up to date."""
        if checksum and not record.checksum:
            digest = await settled(js.crypto.subtle, "digest", "SHA-256", content)
            record = record._replace(checksum=bytes(heap.JsBytes(js.Uint8Array.new(digest))).hex())
        if not record.checksum.startswith(checksum):
            return False
        with suppress(JsException):
            note = _response("", record._replace(used=time.time()))
            await settled(self._records, "put", js_text(key), note)
        return True
