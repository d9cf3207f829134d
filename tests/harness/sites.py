"""Building a site with the real command, and opening it as strictly as any host would."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from pixlift.cli.app import visible_files
from tests.harness.drivers import run_js
from tests.harness.server import STRICT_POLICY, running, serving

SUBPATH = "some/where/"


def build_site(app, out, *flags, pixlift=None):
    """`pixlift` is a folder with a copy of the package, to run in place of the installed one."""
    command = [sys.executable, "-m", "pixlift.cli", "build", app, "--out", out, *flags]
    path = os.pathsep.join(map(str, filter(None, (pixlift, os.environ.get("PYTHONPATH")))))
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": path})
    return out


@contextmanager
def hosting(site, headers=None):
    """Serve a built site under a subpath, with a policy that bars eval and every other origin."""
    files = {SUBPATH + name: path for name, path in visible_files(site).items()}
    with serving(files, STRICT_POLICY | (headers or {})) as server:
        server.site_url, server.site_files = server.url + SUBPATH, files
        yield server


class _PlainHandler(SimpleHTTPRequestHandler):
    def guess_type(self, path):
        return self.server.types.get(os.path.splitext(path)[1]) or super().guess_type(path)

    def send_head(self):
        time.sleep(self.server.delays.get(os.path.splitext(self.path)[1], 0))
        return super().send_head()

    def end_headers(self):
        for header in STRICT_POLICY.items():
            self.send_header(*header)
        super().end_headers()

    def copyfile(self, source, output):
        if self.path.endswith("?cut"):
            output.write(source.read(os.fstat(source.fileno()).st_size // 2))
        else:
            self.server.sizes.append(os.fstat(source.fileno()).st_size)
            super().copyfile(source, output)

    def log_request(self, code="-", size="-"):
        if code == 200:
            self.server.sent.append(self.path.partition("?")[0])

    def log_error(self, *_):
        pass


def plain_host(folder, types=None):
    """`python -m http.server`, which sends no Cache-Control, with the policy that `hosting` has.

    `types` maps suffixes to wrong types, and a URL that ends in ?cut breaks off half way.
    The server's `sent` lists the paths whose content it sent, and `sizes` their bytes. Its
    `delays` maps suffixes to the seconds that it waits before it answers.
    """
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_PlainHandler, directory=folder))
    server.url = f"http://localhost:{server.server_port}/"
    server.types, server.sent, server.sizes, server.delays = types or {}, [], [], {}
    return running(server)


def wait_for(driver, expression, seconds=60):
    """The value of a JavaScript expression, once it is truthy."""
    deadline = time.monotonic() + seconds
    while not (value := run_js(driver, f"return {expression};")):
        shown = run_js(driver, "return document.body?.innerText.slice(0, 600)")
        assert time.monotonic() < deadline, f"never true: {expression}\nThe page says: {shown}"
        time.sleep(0.05)
    return value


def pixels_of(selector):
    """An expression for the RGBA values that a canvas or an img shows, as an Array."""
    return f"""((element) => {{
        if (!element?.width) return [];
        const [width, height] = [element.naturalWidth ?? element.width, element.naturalHeight ?? element.height];
        const context = new OffscreenCanvas(width, height).getContext("2d");
        context.drawImage(element, 0, 0);
        return [...context.getImageData(0, 0, width, height).data];
    }})(document.querySelector({selector!r}))"""


def wait_for_picture(driver, selector):
    """Wait until a canvas shows something with some variety in it."""
    wait_for(driver, f"new Set({pixels_of(selector)}).size > 20")


def wait_for_motion(driver, selector):
    """Wait until an element has looked four different ways."""
    looks, deadline = set(), time.monotonic() + 60
    while len(looks) < 4:
        assert time.monotonic() < deadline, f"{selector} stands still"
        looks.add(driver.find_element("css selector", selector).screenshot_as_png)
