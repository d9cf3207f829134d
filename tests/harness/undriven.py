"""WebKit with a profile on disk. While WebDriver drives it, its Cache storage ends with each page."""

import json
import os
import subprocess
from contextlib import contextmanager
from queue import SimpleQueue

from werkzeug.wrappers import Response

from pixlift.cli.serve import SiteServer
from tests.harness.drivers import _WEBKIT_FLAGS, _WEBKIT_VARIABLES
from tests.harness.server import running
from tools.browsers import find_mini_browser

# For the end of a page's module. It sends the result of each script, and is answered with the next.
OBEY = """const port = new URLSearchParams(location.search).get("port");
for (let result = null; port; ) {
  const next = await fetch(`http://localhost:${port}/`, { method: "POST", body: JSON.stringify(result) });
  const [script, values] = await next.json();
  result = await new Promise((done) => Function(script)(...values, done));
}"""


class _Undriven(SiteServer):
    """As much of a driver as `run_js` needs, for pages that have OBEY."""

    def __init__(self, profile):
        super().__init__(None, 0)
        self._scripts, self._results = SimpleQueue(), SimpleQueue()
        self._profile, self.process = profile, None

    def respond(self, request):
        self._results.put(json.loads(request.get_data()))
        return Response(self._scripts.get(), headers={"Access-Control-Allow-Origin": "*"})

    def execute_async_script(self, script, *values):
        self._scripts.put(json.dumps([script, values]))
        return self._results.get(timeout=120)

    def get(self, url):
        url += f"?port={self.server_port}"
        if self.process:
            self.execute_async_script("location = arguments[0]", url)
            return
        folders = {f"XDG_{kind}_HOME": str(self._profile) for kind in ("DATA", "CACHE", "CONFIG")}
        environment = os.environ | folders | _WEBKIT_VARIABLES | {"JSC_useOMGJIT": "0"}
        self.process = subprocess.Popen([find_mini_browser(), *_WEBKIT_FLAGS, url], env=environment)
        self._results.get(timeout=120)


@contextmanager
def undriven_webkit(profile):
    with running(_Undriven(profile)) as browser:
        try:
            yield browser
        finally:
            if browser.process:
                browser.process.terminate()
                browser.process.wait()
