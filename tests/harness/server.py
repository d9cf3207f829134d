"""Servers for the tests: the product's own, with headers that a test chooses."""

import threading
from contextlib import contextmanager

from pixlift.cli.serve import SiteServer

STRICT_POLICY = {
    "Content-Security-Policy": "script-src 'self' 'wasm-unsafe-eval'; "
    "default-src 'self' blob: data:"
}


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def serving(files, headers=None):
    """Serve a dict from URL path to file. The server's `missing` lists what gave a 404."""

    class TestServer(SiteServer):
        def respond(self, request):
            response = super().respond(request)
            response.headers.update(headers or {})
            return response

        def report(self, request, refusal):
            self.missing.append(request.path)

    server = TestServer(files.get, 0)
    server.missing = []
    return running(server)
