"""What `serve` does for generated pages alone: it reloads them, and isolates them."""

import html
from pathlib import Path

from werkzeug.wrappers import Request, Response

from pixlift.cli import isolation, pages
from pixlift.cli.contents import Contents
from pixlift.cli.serve import SiteServer, name_of
from pixlift.cli.shipped import shipped
from pixlift.cli.watching import Watcher

_SCRIPT = f"pixlift/{pages.RELOADER}"
_VERSION = "pixlift/version"  # which that script asks for
_FAILURE = '<!doctype html><link rel="icon" href="data:,">'


class AppServer(SiteServer):
    def __init__(self, contents: Contents, port: int, isolate: bool = False) -> None:
        self._contents, self._watcher = contents, Watcher(contents)
        super().__init__(self._find_live, port, isolation.HEADERS if isolate else {})

    def respond(self, request: Request) -> Response:
        name = name_of(request)
        is_visit = pages.is_index(name) and "text/html" in request.headers.get("Accept", "")
        tag = self._tag() if is_visit else ""
        response = super().respond(request)
        if is_visit and response.status_code in (404, 500):
            # A save may have taken the page away, and the next must bring it back.
            cause = html.escape(response.get_data(as_text=True))
            response.data, response.mimetype = f"{_FAILURE}{tag}<p>{cause}", "text/html"
        elif self._is_isolated(name):
            response.headers.update(isolation.HEADERS)
        return response

    def _find_live(self, name: str) -> Path | bytes | None:
        if name == _SCRIPT:
            return shipped("worker") / pages.RELOADER
        if name == _VERSION:
            return self._watcher.version().encode()
        tag = self._tag() if pages.is_index(name) else ""
        found = self._contents.find(name)
        if tag and isinstance(found, bytes):  # an app's own page is a file
            return found.replace(b"</head>", f"{tag}</head>".encode())
        return found

    def _tag(self) -> str:
        """Make it before the page, so that a save in between reloads the page once more."""
        return f'<script defer src="/{_SCRIPT}" data-version="{self._watcher.version()}"></script>'

    def _is_isolated(self, name: str) -> bool:
        # An isolated page can start a worker only from a script that has the headers too.
        if name.startswith("pixlift/") and name.endswith((".js", ".mjs")):
            return bool(self._watcher.generated_pages())
        return pages.is_index(name) and name in self._watcher.generated_pages()
