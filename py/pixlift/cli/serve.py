"""A development server that gives what `build` would write, straight from the app's files."""

import mimetypes
import shutil
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit

from pixlift.cli import CommandError
from pixlift.cli.app import Files

# Browsers refuse these under a wrong type, and some systems' own tables have them wrong.
_TYPES = {"js": "text/javascript", "mjs": "text/javascript", "wasm": "application/wasm"}
_LOCAL_NAMES = ("localhost", "127.0.0.1")


class SiteServer(ThreadingHTTPServer):
    """Serves `files()` on localhost. It asks again for each request, and so picks up edits."""

    def __init__(self, files: Callable[[], Files], port: int) -> None:
        self.files = files
        try:
            super().__init__(("127.0.0.1", port), Handler)
        except (OSError, OverflowError) as error:
            raise CommandError(f"cannot listen on port {port} ({error}); try --port 0") from None

    @property
    def url(self) -> str:
        return f"http://localhost:{self.server_port}/"


class Handler(BaseHTTPRequestHandler):
    server: SiteServer

    def do_GET(self) -> None:
        # Another site could point its own name at this machine, and then read the app.
        if self.headers.get("Host", "").partition(":")[0] not in _LOCAL_NAMES:
            self.send_error(HTTPStatus.FORBIDDEN, explain="Open this site as localhost")
            return
        try:
            self._send(unquote(urlsplit(self.path).path).lstrip("/"), self.server.files())
        except CommandError as error:
            self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR, explain=str(error))
        except ConnectionError:
            pass  # the page was closed or reloaded

    do_HEAD = do_GET

    def _send(self, name: str, files: Files) -> None:
        if not name or name.endswith("/"):
            name += "index.html"
        if name in files:
            content_type = _TYPES.get(name.rpartition(".")[2]) or mimetypes.guess_type(name)[0]
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", content_type or "application/octet-stream")
            self.send_header("Content-Length", str(files[name].stat().st_size))
            self.send_header("Cache-Control", "no-cache")
            self.end_headers()
            if self.command == "GET":
                with files[name].open("rb") as file:
                    shutil.copyfileobj(file, self.wfile)
        elif f"{name}/index.html" in files:
            self.send_response(HTTPStatus.FOUND)
            self.send_header("Location", f"/{quote(name)}/")
            self.end_headers()
        else:
            self.send_error(HTTPStatus.NOT_FOUND, explain=f"The site has no {name}")

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Stay quiet about requests that went well."""

    def log_error(self, format: str, *args: object) -> None:
        self.log_message(f"%s: {format}", getattr(self, "path", ""), *args)
