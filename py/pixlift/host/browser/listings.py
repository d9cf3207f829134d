"""Which files a site or a repository of the hub has, and the version of each."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote

from pixlift.host.browser import files
from pixlift.host.browser.runtime import JsException, js, settled
from pixlift.host.hub import HubFile, endpoint

# The hub turns away the pages of some hosts, which it knows by their referrer.
HUB_OPTIONS = {"referrerPolicy": "no-referrer"}
# Reproducible builds give every version of a file one date, such as 1970 or 1980.
_FIRST_TRUE_DATE_MS = 946_684_800_000


class Listed(NamedTuple):
    size: int
    version: str
    checksum: str  # the start of its SHA-256, if that is known


class Listing(NamedTuple):
    files: dict[str, Listed]
    version: str  # a repository's commit, or the stamp of a site's list
    revision: str = ""  # the one that led to that commit


# A commit never changes, so it is asked about once.
_commits: dict[tuple[str, str, str], Listing] = {}


def stamp_of(response: Any) -> str:
    """What tells this version of a file from its others. It is empty if the host does not say."""
    header = response.headers.get
    tag = (header("ETag") or "").removeprefix("W/")
    if re.search("[0-9a-f]{32}", tag):  # a checksum
        return tag
    if not tag and js.Date.parse(header("Last-Modified") or "") > _FIRST_TRUE_DATE_MS:
        tag = f"{header('Last-Modified')} {header('Content-Length')}"
    # A redirect may lead to another file of the same date and size. A signature is in the query.
    return f"{tag} {response.url.partition('?')[0]}" if tag else ""


async def of_site(top: str) -> Listing | None:
    """As the site is now, which may be newer than this page."""
    with suppress(OSError, JsException, ValueError):
        response = await files.request(f"{top}pixlift/files.json")
        if response.ok:
            rows = json.loads(await settled(response, "text")).items()
            listed = {n: Listed(row["size"], row["version"], row["version"]) for n, row in rows}
            return Listing(listed, stamp_of(response))
    return None


async def of_repository(file: HubFile) -> Listing | None:
    """None if the hub gives no list. A request for the file then works, or shows why not.

    The hub also names a file's commit and checksum in its redirect, but a page cannot read that.
    """
    if known := _commits.get((endpoint(), file.repository, file.revision)):
        return known
    url = f"{endpoint()}/api/models/{file.repository}/revision/{quote(file.revision, safe='')}"
    with suppress(OSError, JsException, ValueError, LookupError):
        response = await files.request(f"{url}?blobs=true", **HUB_OPTIONS)
        if response.ok:
            answer, listed = json.loads(await settled(response, "text")), {}
            commit = answer["sha"]
            for row in answer["siblings"]:
                checksum = (row.get("lfs") or {}).get("sha256", "")
                version = checksum or row.get("blobId") or commit
                listed[row["rfilename"]] = Listed(row.get("size") or 0, version, checksum)
            listing = Listing(listed, commit, file.revision)
            _commits[endpoint(), file.repository, commit] = listing
            return listing
    return None
