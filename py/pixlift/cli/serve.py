"""A development server that gives what `build` would write, straight from the app's files."""

import hashlib
import io
import mimetypes
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from socketserver import ThreadingMixIn
from urllib.parse import quote
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIEnvironment

from werkzeug import exceptions
from werkzeug.exceptions import HTTPException
from werkzeug.utils import redirect, send_file
from werkzeug.wrappers import Request, Response
from werkzeug.wsgi import FileWrapper

from pixlift.cli import CommandError, MissingError, modules, say

# Browsers refuse these under a wrong type, and some systems' own tables have them wrong.
_TYPES = {"js": "text/javascript", "mjs": "text/javascript", "wasm": "application/wasm"}
_LOCAL_NAMES = ("localhost", "127.0.0.1")
_BLOCK_BYTES = 1 << 18


class _Handler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Stay quiet about requests that went well."""


class SiteServer(ThreadingMixIn, WSGIServer):
    """Serves on localhost. It calls `find` for each request, and so picks up edits."""

    daemon_threads = True
    request_queue_size = 128  # a browser opens many connections at once

    def __init__(
        self, find: Callable[[str], Path | bytes | None], port: int, headers: Mapping[str, str] = {}
    ) -> None:
        self._find, self._headers = find, headers
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise CommandError(f"cannot listen on port {port} ({error}); try --port 0") from None
        self.set_app(self._application)

    @property
    def url(self) -> str:
        return f"http://localhost:{self.server_port}/"

    def _application(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        # wsgiref's own cannot seek, so a range would be reached by reading all that is before it.
        environ["wsgi.file_wrapper"] = lambda file, _: FileWrapper(file, _BLOCK_BYTES)
        response = self.respond(Request(environ))
        response.headers.update(self._headers)
        return response(environ, start)

    def respond(self, request: Request) -> Response:
        try:
            return self._send(request)
        except HTTPException as refusal:
            self.report(request, refusal)
            response = refusal.get_response()
            # As text, which the site's scripts pass on to the page: see worker/entries/current.js.
            response.data, response.mimetype = str(refusal.description), "text/plain"
            return response

    def report(self, request: Request, refusal: HTTPException) -> None:
        say(f"{refusal.code} for {quote(request.path)}: {refusal.description}")

    def _send(self, request: Request) -> Response:
        # Another site could point its own name at this machine, and then read the app.
        if request.headers.get("Host", "").partition(":")[0] not in _LOCAL_NAMES:
            raise exceptions.Forbidden("open this site as localhost")
        if request.method not in ("GET", "HEAD"):
            raise exceptions.MethodNotAllowed(["GET", "HEAD"])
        name = name_of(request)
        try:
            if found := self._find(name):
                return _file_response(name, found, request)
            if self._find(f"{name}/index.html"):
                return redirect(f"/{quote(name)}/")
        except MissingError as error:
            raise exceptions.NotFound(str(error)) from None
        except (CommandError, OSError) as error:
            raise exceptions.InternalServerError(str(error)) from None
        raise exceptions.NotFound("the site has no such file")


def name_of(request: Request) -> str:
    """The path in the site that it asks for."""
    name = request.path.lstrip("/")
    return f"{name}index.html" if not name or name.endswith("/") else name


def _file_response(name: str, file: Path | bytes, request: Request) -> Response:
    """It answers ranges and conditional requests, and has the browser ask again each time."""
    known = _TYPES.get(name.rpartition(".")[2]) or mimetypes.guess_type(name)[0]
    content_type = known or "application/octet-stream"
    # A date in whole seconds would miss a quick second edit, or an older file that is put back.
    request.environ.pop("HTTP_IF_MODIFIED_SINCE", None)
    if isinstance(file, Path):
        response = send_file(file, request.environ, content_type, etag=modules.version(file))
    else:
        etag = hashlib.sha256(file).hexdigest()
        response = send_file(io.BytesIO(file), request.environ, content_type, etag=etag)
    # Werkzeug adds a charset, which would override a page's own, and the name on this disk.
    response.content_type = content_type
    response.headers.remove("Content-Disposition")
    return response
