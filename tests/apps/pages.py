"""Acting on the pages that we ship as a visitor does, and making things go wrong for them."""

import base64
import io
import os
import shutil
import time
from contextlib import contextmanager, suppress

import numpy as np
from PIL import Image
from selenium.common import WebDriverException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.pointer_input import PointerInput
from werkzeug.wrappers import Response

from tests.harness import arithmetic
from tests.harness.drivers import run_js
from tests.harness.sites import SUBPATH, build_site, hosting, wait_for
from tools.manual import write_manual
from tools.toolchain import ROOT

PHOTO = np.asarray(Image.open(ROOT / "web/sample.jpg"))
FIRST_BOX = np.array([0.03, 0.27, 0.7, 0.72])
CROP = "#crops canvas"

# Scripts for `Host.run_first`.
REFUSE_CAMERA = """MediaDevices.prototype.getUserMedia = async () => {
  throw new DOMException("Permission denied", "NotAllowedError");
};"""
KEEP_STREAMS = """const { getUserMedia } = MediaDevices.prototype;
window.streams = [];
MediaDevices.prototype.getUserMedia = async function (wanted) {
  await window.permission;
  streams.push(await getUserMedia.call(this, wanted));
  return streams.at(-1);
};"""
# As in any page that is served over http to another machine.
INSECURE = """Object.defineProperty(window, "isSecureContext", { value: false });
delete Navigator.prototype.mediaDevices;"""


class Host:
    """Changes what a server gives, until the test ends."""

    def __init__(self, server, monkeypatch, folder):
        self.url, self._files = server.site_url, server.site_files
        self._server, self._patch, self._folder = server, monkeypatch, folder
        monkeypatch.setattr(server, "missing", [])

    def read(self, name):
        return self._files[SUBPATH + name].read_bytes()

    def put(self, name, content):
        path = self._folder / name.replace("/", "-")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        self._patch.setitem(self._files, SUBPATH + name, path)

    def put_folder(self, folder, files):
        for name, content in files.items():
            self.put(f"{folder}/{name}", content)

    def find(self, ending):
        """The names that end so. Only a few of the runtime's files have a fixed path."""
        names = [name.removeprefix(SUBPATH) for name in self._files if name.endswith(ending)]
        assert names, f"the site has no {ending}"
        return names

    def lose(self, ending):
        for name in self.find(ending):
            self._patch.delitem(self._files, SUBPATH + name)

    def cut_short(self, ending):
        for name in self.find(ending):
            self.put(name, self.read(name)[:100])

    @contextmanager
    def failing(self, name, status):
        respond = self._server.respond

        def fail(request):
            return Response(status=status) if request.path.endswith(name) else respond(request)

        with self._patch.context() as patch:
            patch.setattr(self._server, "respond", fail)
            yield

    def run_first(self, name, script):
        self.put(name, f"{{ {script} }}\n{self.read(name).decode()}")

    def mend(self):
        self._patch.undo()
        self._patch.setattr(self._server, "missing", [])


def copy_web(folder):
    """web/ with its manual, and without any model that a developer has put into it."""
    models = shutil.ignore_patterns("*.onnx", "model", "detr", "dinov2", "matting", "alphabet.txt")
    write_manual(app := shutil.copytree(ROOT / "web", folder / "web", ignore=models))
    return app


@contextmanager
def hosting_web(folder):
    app = copy_web(folder)
    # The reader opens this, so the build must list it. It is written as Notepad would save it.
    (app / "read/alphabet.txt").write_bytes("<\r\nb\r\né\r\n".encode("utf-8-sig"))
    with hosting(build_site(app, folder / "site")) as hosted:
        hosted.folder = folder / "site"
        yield hosted


def backdate(site, date):
    """What a build has just written. A browser trusts an old file for longer."""
    for path in site.rglob("*"):
        if path.stat().st_mtime > date:
            os.utime(path, (date, date))


def wait_across_reloads(driver, expression):
    """Wait until it is truthy. A script that is running when its page unloads is an error."""
    deadline = time.monotonic() + 60
    while True:
        with suppress(WebDriverException):
            if driver.execute_script(f"return Boolean({expression})"):
                return
        assert time.monotonic() < deadline, f"never true: {expression}\n{driver.page_source}"
        time.sleep(0.1)


def text_of(driver, element):
    return run_js(driver, "return document.getElementById(args[0]).textContent", element)


def wait_for_text(driver, element, text):
    wait_for(driver, f"document.getElementById({element!r}).textContent.includes({text!r})")


def picture_on(driver, selector):
    """The RGB values that a canvas shows, once it has any."""
    png = wait_for(
        driver,
        f"""((shown) => {{
          if (!shown?.width) return null;
          const copy = document.createElement("canvas");
          Object.assign(copy, {{ width: shown.width, height: shown.height }});
          copy.getContext("2d", {{ willReadFrequently: true }}).drawImage(shown, 0, 0);
          return copy.toDataURL().split(",")[1];
        }})(document.querySelector({selector!r}))""",
    )
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB"), float)


def wait_for_new_pictures(driver, selector):
    """Wait until a canvas has shown four different pictures."""
    seen, deadline = set(), time.monotonic() + 60
    while len(seen) < 4:
        assert time.monotonic() < deadline, f"{selector} stands still"
        seen.add(picture_on(driver, selector).tobytes())
        time.sleep(0.1)


def wait_for_canvas(driver, selector, expected, mean_error):
    """Wait until the canvas has that size and is that close, in levels."""
    deadline = time.monotonic() + 60
    while True:
        shown = picture_on(driver, selector)
        fits = shown.shape[:2] == expected.shape[:2]
        error = abs(shown - np.atleast_3d(expected)).mean() if fits else np.inf
        if error <= mean_error:
            return
        assert time.monotonic() < deadline, f"{shown.shape} is {error} from {expected.shape}"
        time.sleep(0.1)


def wait_for_crop(driver, box, method="bilinear", selector=CROP, photo=PHOTO, within=0.6):
    """Wait until the canvas shows that box of the photo, as plain arithmetic crops it."""
    crops = arithmetic.crop_and_resize(photo, np.array([box]), None, (224, 224), method, 0)
    wait_for_canvas(driver, selector, crops[0], within)


def press(driver, button):
    driver.find_element("id", button).click()


def drag(driver, start, across, down, kind="mouse"):
    """Drag from a point of the picture, given as fractions. Returns how far, as y, x, y, x."""
    stage = driver.find_element("id", "stage")
    size = np.array([stage.size["height"], stage.size["width"]])
    y, x = np.round((np.array(start) - 0.5) * size).astype(int).tolist()
    actions = ActionChains(driver, duration=0, devices=[PointerInput(kind, kind)])
    actions.move_to_element_with_offset(stage, x, y).click_and_hold()
    # A finger that lifts while it moves is a fling, and Chromium drops the tap that follows one.
    actions.move_by_offset(across, down).pause(0.2).release().perform()
    return np.tile([down, across] / size, 2)


def type_keys(driver, *keys):
    driver.switch_to.active_element.send_keys(*keys)


def start_camera(driver):
    press(driver, "use-camera")
    wait_for(driver, "!!document.querySelector('#use-camera[aria-pressed=true]')")


def drop(driver, name, content):
    run_js(
        driver,
        """const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(args[1])], args[0]));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));""",
        name,
        list(content),
    )


def unplug_camera(driver):
    """A track that a script stops fires no event, so this adds the one that the browser would."""
    run_js(
        driver,
        """for (const track of streams.at(-1).getTracks()) {
          track.stop();
          track.dispatchEvent(new Event("ended"));
        }""",
    )


@contextmanager
def screen(driver, url, width, height):
    """Open a page in a frame of that size, since a browser's window cannot be as small."""
    driver.get(f"{url.partition(SUBPATH)[0]}{SUBPATH}pixlift/licenses/README.txt")  # no scripts
    frame = run_js(
        driver,
        """const [src, width, height] = args;
        const frame = Object.assign(document.createElement("iframe"), { src, width, height });
        await new Promise((onload) => document.body.prepend(Object.assign(frame, { onload })));
        return frame;""",
        *(url, width, height),
    )
    driver.switch_to.frame(frame)
    try:
        yield
    finally:
        driver.switch_to.default_content()


def out_of_view(driver, selector):
    """The elements that are not wholly on the screen, and the page itself if it is too wide."""
    return run_js(
        driver,
        """const { clientWidth, scrollWidth } = document.documentElement;
        const elements = [...document.querySelectorAll(args[0])];
        if (!elements.length) throw new Error(`there is no ${args[0]}`);
        return elements.filter((element) => {
          const { top, left, bottom, right, width } = element.getBoundingClientRect();
          return !width || Math.min(top, left, innerHeight - bottom, clientWidth - right) < 0;
        }).map((element) => element.outerHTML).concat(scrollWidth > clientWidth ? ["too wide"] : []);""",
        selector,
    )
