"""Downloading a package's file from Pyodide's distribution, or from the user's mirror of it."""

import http.client
import os
import re
import shutil
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from pixlift.cli import say
from pixlift.cli.blockers import UnmetError
from pixlift.cli.cache import cached
from pixlift.cli.wheels import digest

MIRROR = "PIXLIFT_PYODIDE_MIRROR"

_TIMEOUT_SECONDS = 30
# Pyodide's loader holds its distribution's address as a template, and its version as a string.
_ADDRESS = re.compile(r"cdnUrl\b[^`]{0,80}`(https://[^`$]+)\$\{\w+\}([^`$]*)`")
_VERSION = re.compile(r'="(\d+\.\d+\.\d+[\w.]*)"')


def default_address(loader: Path) -> str:
    """Where the Pyodide of this pyodide.mjs has its packages."""
    text = loader.read_text("utf-8", errors="replace")
    address, version = _ADDRESS.search(text), _VERSION.search(text)
    if not (address and version):
        raise UnmetError(f"{loader} does not say where its packages are; set {MIRROR} to their URL")
    return address[1] + version[1] + address[2]


def download(name: str, checksum: str, loader: Path) -> Path:
    """The file of this name and SHA-256, from the cache if it is there."""

    def make(folder: Path) -> None:
        mirror = os.environ.get(MIRROR, "").strip()
        address = _checked_url(mirror) if mirror else default_address(loader)
        # A password or a token may lie anywhere before the last @, or in the query.
        shown = re.sub(r"(?s)//.*@", "//****@", address).partition("?")[0]
        say(f"fetching {name} from {shown} (once)")
        try:
            with _open(address, name) as response, (folder / name).open("wb") as file:
                shutil.copyfileobj(response, file)
        except (OSError, ValueError, http.client.HTTPException) as error:
            is_wrapped = type(error) is urllib.error.URLError
            reason = " ".join(str(getattr(error, "reason", "") if is_wrapped else error).split())
            advice = f"Check {MIRROR}" if mirror else f"To use a mirror, set {MIRROR} to its URL"
            raise UnmetError(f"cannot fetch {name} from {shown}: {reason}. {advice}") from None
        if digest(folder / name) != checksum:
            raise UnmetError(
                f"{name} from {shown} does not have the checksum in Pyodide's lock file; "
                "it was cut short, or is another file"
            )

    def is_whole(folder: Path) -> bool:
        return (folder / name).is_file() and digest(folder / name) == checksum

    return cached("package", f"{name} {checksum}", make, is_current=is_whole) / name


def _checked_url(mirror: str) -> str:
    if os.path.isdir(mirror):
        return Path(mirror).resolve().as_uri()
    try:
        parts = urlsplit(mirror)
        # A port that is no number raises. That is most often a password with a / or a # in it.
        if parts.scheme == "file" or (
            parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        ):
            return mirror
    except ValueError:
        pass
    raise UnmetError(
        f"{MIRROR} is neither a folder nor a URL that starts with https:// or http://. "
        "In a password, write / as %2F, # as %23 and ? as %3F"
    )


def _open(address: str, name: str) -> http.client.HTTPResponse:
    parts = urlsplit(address)
    path = quote(parts.path.rstrip("/") + "/", safe="/%:@+")
    top = parts._replace(netloc=parts.netloc.rpartition("@")[2], path=path, query="", fragment="")
    # It sends the password with the first request, and after a redirect only to this same folder.
    passwords = urllib.request.HTTPPasswordMgrWithPriorAuth()
    if parts.username or parts.password:
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        passwords.add_password(None, top.geturl(), user, password, is_authenticated=True)
    opener = urllib.request.build_opener(urllib.request.HTTPBasicAuthHandler(passwords))
    opener.addheaders = [("User-Agent", "pixlift")]  # some hosts refuse urllib's own
    url = top._replace(path=path + quote(name), query=quote(parts.query, safe="/%:@+=&")).geturl()
    response: http.client.HTTPResponse = opener.open(url, timeout=_TIMEOUT_SECONDS)
    return response
