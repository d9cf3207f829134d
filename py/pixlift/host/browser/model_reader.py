"""A model's files in a browser: from the store if it has them as they are now, else downloaded."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from pixlift.core import foreign_class
from pixlift.host.browser import files, heap, listings, site
from pixlift.host.browser.listings import Listed, Listing, stamp_of
from pixlift.host.browser.runtime import JsException, settled
from pixlift.host.browser.store import Entry, Record, Store, turn_at
from pixlift.host.hub import HubFile, endpoint, is_on_hub
from pixlift.host.interface import MISSING_STATUSES, Content, OnBytes

_NO_LOGIN = "A page cannot log in, so it loads only from repositories that are open to all"

# What this Python has loaded: from each file, as the app names it, to the key of its last version.
_in_use: dict[str, str] = {}


class _Place(NamedTuple):
    name: str  # for messages
    url: str
    key: str  # in the store. Only the query differs between versions of one file
    listed: Listed | None = None
    listing: str | None = None  # the stamp of the site's list, if that has this file
    on_hub: HubFile | None = None

    async def request(self, **options: str) -> Any:
        hub_options = listings.HUB_OPTIONS if self.on_hub else {}
        return await files.request(self.url, self.name, **hub_options, **options)

    def check(self, response: Any) -> None:
        if self.on_hub and not response.ok:
            raise self.on_hub.refusal(response.status, response.headers.get, _NO_LOGIN)
        files.check_status(response, self.name)

    async def request_if_there(self, **options: str) -> Any:
        response = await self.request(**options)
        if response.status in MISSING_STATUSES and not self.on_hub:
            return None
        with suppress(FileNotFoundError):
            self.check(response)
            return response
        return None

    async def stamp(self) -> str:
        """It downloads next to nothing. A URL that is signed for GET refuses HEAD."""
        for method in ("HEAD", "GET"):
            with suppress(OSError, JsException):
                response = await self.request(method=method, cache="no-store")
                if response.body:
                    await settled(response.body, "cancel")
                if response.ok:
                    return stamp_of(response)
        return ""


class BrowserReader:
    def __init__(self) -> None:
        self._top = site.top() or ""
        self._site: Listing | None = None  # asked for only if it is needed
        self._repositories: dict[tuple[str, str], Listing | None] = {}
        self._asking = asyncio.Lock()
        self._used: list[tuple[Store, str]] = []

    async def read(
        self, argument: str, file: Any, check_size: Callable[[int], None], on_bytes: OnBytes
    ) -> tuple[str, Content]:
        name = file.href if foreign_class(file) == "URL" else file
        if not (isinstance(name, str) and (is_on_hub(name) or files.is_http(name))):
            return await files.read_file(argument, file, check_size, on_bytes)
        place = await self._locate(name)
        _in_use[str(place.on_hub or place.url)] = place.key
        async with turn_at(place.key):
            content = await self._content(place, check_size, on_bytes)
        return place.name, heap.JsBytes(content)

    async def read_if_there(self, file: Any, check_size: Callable[[int], None]) -> bytes | None:
        with suppress(FileNotFoundError):
            place = await self._locate(file)
            if response := await place.request_if_there():
                content = await files.body_of(response, place.name, check_size, lambda *_: None)
                return bytes(heap.JsBytes(content))
        return None

    async def has(self, file: Any) -> bool:
        with suppress(FileNotFoundError):
            if response := await (await self._locate(file)).request_if_there(method="HEAD"):
                return not (response.headers.get("Content-Type") or "").startswith("text/html")
        return False

    async def names_in(self, folder: Any) -> set[str]:
        if is_on_hub(folder):
            on_hub = HubFile.parse(folder)
            listing, path = await self._repository(on_hub), on_hub.path
        else:
            listing, path = await self._in_site(files.absolute(folder))
        start = f"{path.rstrip('/')}/" if path else ""
        names = listing.files if listing else ()
        return {name.removeprefix(start) for name in names if name.startswith(start)}

    def pinned(self, file: Any) -> Any:
        if is_on_hub(file):
            on_hub = HubFile.parse(file)
            if listing := self._repositories.get((on_hub.repository, on_hub.revision)):
                return str(on_hub._replace(revision=listing.version))
        return file

    async def discard(self) -> None:
        for store, key in self._used:
            async with turn_at(key):
                await store.remove(key)

    async def _repository(self, file: HubFile) -> Listing | None:
        async with self._asking:
            if (which := (file.repository, file.revision)) not in self._repositories:
                self._repositories[which] = await listings.of_repository(file)
        return self._repositories[which]

    async def _in_site(self, url: str) -> tuple[Listing | None, str]:
        """The site's list and the path in it, if the URL lies in the site."""
        if not (self._top and url.startswith(self._top)):
            return None, ""
        async with self._asking:
            self._site = self._site or await listings.of_site(self._top)
        return self._site, self._path_in_site(url)

    def _path_in_site(self, url: str) -> str:
        return unquote(url.removeprefix(self._top).partition("?")[0])

    async def _locate(self, name: str) -> _Place:
        if is_on_hub(name):
            return await self._locate_on_hub(HubFile.parse_file(name))
        url, shown = files.absolute(name), files.shown(name)
        listing, path = await self._in_site(url)
        if not (listing and (listed := listing.files.get(path))):
            return _Place(shown, url, url)
        # No cache on the way has an older version under this URL.
        key = f"{url.partition('?')[0]}?v={listed.version}"
        return _Place(shown, url if "?" in url else key, key, listed, listing.version)

    async def _locate_on_hub(self, file: HubFile) -> _Place:
        listing = await self._repository(file)
        revision = listing.version if listing else quote(file.revision, safe="")
        top, path = f"{endpoint()}/{file.repository}", quote(file.path)
        url = files.absolute(f"{top}/resolve/{revision}/{path}")
        if not listing:
            return _Place(str(file), url, url, on_hub=file)
        file = file._replace(revision=listing.revision)
        if not (listed := listing.files.get(file.path)):
            raise file.missing()
        # With no commit in it, so that a commit of other files leaves this one in the store.
        key = files.absolute(f"{top}/{path}?v={listed.version}")
        return _Place(str(file), url, key, listed, on_hub=file)

    async def _content(
        self, place: _Place, check_size: Callable[[int], None], on_bytes: OnBytes
    ) -> Any:
        size, _, checksum = place.listed or Listed(0, "", "")
        store = await Store.open(self._top)
        entry = await store.find(place.key) if store else None
        if store:
            self._used.append((store, place.key))
        current = entry and await _if_current(entry, place)
        if store and current and (content := await store.read(current, checksum)) is not None:
            on_bytes(content.length, content.length)
            return content

        # The browser's HTTP cache may hold the very version that has just proved wrong.
        response = await place.request(cache="reload" if entry else "no-cache")
        place.check(response)
        if store:
            await store.remove_old(partial(self._is_old, place.key))  # which makes room
        content = await files.body_of(response, place.name, check_size, on_bytes, size)
        stamp = stamp_of(response)
        is_whole = content.length >= (size or files.stated_size(response))
        if store and is_whole and (place.listed or stamp):
            store.write_later(place.key, content, checksum, stamp, place.listing)
        return content

    def _is_old(self, new_key: str, key: str, record: Record) -> bool:
        if key == new_key:
            return True
        path, _, query = key.partition("?")
        if record.listing is not None and self._site:
            listed = self._site.files.get(self._path_in_site(key))
            return not listed or query != f"v={listed.version}"
        # A query may also choose between models that the app uses side by side.
        return path == new_key.partition("?")[0] and key not in _in_use.values()


async def _if_current(entry: Entry, place: _Place) -> Entry | None:
    """The entry, with what the host says now, unless the host has another version."""
    if place.listed and place.on_hub:
        return entry
    stamp, record = await place.stamp(), entry.record
    # A deploy may give every file a new stamp, the site's list included. A file that has one
    # while the list has not was replaced without a build, and the list is wrong about it.
    is_redeployed = place.listed and place.listing != record.listing
    if stamp == record.stamp or is_redeployed:
        return entry._replace(record=record._replace(stamp=stamp, listing=place.listing))
    return None
