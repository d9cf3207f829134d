"""Servers for the tests: the product's own handler, with headers that a test chooses."""

import threading
from contextlib import contextmanager

from pixlift.cli.serve import Handler, SiteServer

STRICT_POLICY = {
    "Content-Security-Policy": "script-src 'self' 'wasm-unsafe-eval'; "
    "default-src 'self' blob: data:"
}


@contextmanager
def serving(files, headers=None):
    """Serve a dict from URL path to file. The server's `missing` lists what gave a 404."""

    class TestHandler(Handler):
        def end_headers(self):
            for name, value in (headers or {}).items():
                self.send_header(name, value)
            super().end_headers()

        def log_error(self, *_):
            self.server.missing.append(self.path)

    with SiteServer(lambda: files, 0) as server:
        server.RequestHandlerClass, server.missing = TestHandler, []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
