"""Uses a page that pixlift.ui generates, as a visitor does."""

import base64

from selenium.webdriver import Keys

from tests.apps.pages import KEEP_STREAMS
from tests.harness.drivers import run_js
from tests.harness.sites import wait_for

SHOWN = "section:not([hidden])"
# It keeps the blob of each URL that has not been revoked, what the start said, and any problem.
WATCH = """const { createObjectURL, revokeObjectURL } = URL;
window.blobs = new Map();
URL.createObjectURL = (blob) => ((url) => blobs.set(url, blob) && url)(createObjectURL(blob));
URL.revokeObjectURL = (url) => (blobs.delete(url), revokeObjectURL(url));
window.loadings = [];
const loading = document.getElementById("loading");
new MutationObserver(() => loadings.push(loading.textContent)).observe(loading, { subtree: true, childList: true });
window.problems = [];
for (const type of ["error", "unhandledrejection", "securitypolicyviolation"]) {
  addEventListener(type, (event) => problems.push(String(event.reason ?? event.message ?? event.blockedURI)));
}"""
# A large frame only takes longer.
SMALL_CAMERA = """const { getUserMedia } = MediaDevices.prototype;
MediaDevices.prototype.getUserMedia = function ({ video }) {
  return getUserMedia.call(this, { video: { ...video, width: 320, height: 240 } });
};"""


class Visitor:
    def __init__(self, driver, url, meanwhile=lambda: None):
        """`meanwhile` is called while Python starts."""
        self.driver = driver
        driver.get(url)
        self.js(f"{KEEP_STREAMS}\n{WATCH}")
        meanwhile()
        wait_for(driver, "!document.getElementById('loading')")

    def js(self, body, *arguments):
        return run_js(self.driver, body, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", f"{SHOWN} {selector}")

    def texts(self, selector):
        body = "return [...document.querySelectorAll(args[0])].map((one) => one.textContent)"
        return self.js(body, f"{SHOWN} {selector}")

    def sees(self, selector, pattern):
        texts = f"[...document.querySelectorAll('{SHOWN} {selector}')].map((one) => one.innerText)"
        return wait_for(self.driver, f"{texts}.find((text) => /{pattern}/.test(text))")

    def control(self, label):
        labels = f"[...document.querySelectorAll('{SHOWN} label')]"
        return self.js(f"return {labels}.find((l) => l.innerText === args[0]).control", label)

    def type(self, label, text):
        self.js("args[0].focus(); args[0].select()", field := self.control(label))
        field.send_keys(text or Keys.BACKSPACE)

    def press(self, text):
        found = f"[...document.querySelectorAll('header button, {SHOWN} button')]"
        is_it = f"one.innerText === {text!r} && one.checkVisibility()"
        wait_for(self.driver, f"{found}.find((one) => {is_it})").click()

    def saved(self, selector):
        """The name and the bytes that a link would save."""
        link = f"document.querySelector('{SHOWN} {selector} a[download]')"
        name = wait_for(self.driver, f"{link}?.download")
        data = self.js(
            f"return new Uint8Array(await blobs.get({link}.href).arrayBuffer()).toBase64()"
        )
        return name, base64.b64decode(data)

    def check_tidy(self):
        assert self.js("return problems") == []
        assert self.js("return document.getElementById('injected')") is None
        # An empty one is the lease of a run that is in progress.
        full = "[...blobs.keys()].filter((url) => blobs.get(url).size)"
        unused = f"{full}.filter((url) => !document.body.innerHTML.includes(url))"
        assert self.js(f"return {unused}") == []
