"""The rates of reading and of rewriting a 1080p clip, beside a bare decoder's and Mediabunny's."""

import av
import numpy as np
from PIL import Image

from tests.harness.drivers import run_js, start_browser
from tests.harness.sites import wait_for
from tools.toolchain import ROOT

FRAMES, ROUNDS = 150, 3


def write_clip(folder, frames=FRAMES):
    """A pan across a photo, with a sensor's noise, at a phone's bit rate."""
    photo = np.asarray(Image.open(ROOT / "web/sample.jpg").resize((1920 + 2 * FRAMES, 1080)))
    grain = np.random.default_rng(0).integers(0, 8, (1080 + FRAMES, 1920, 1), np.uint8)
    with av.open(folder / "clip.mp4", "w") as output:
        stream = output.add_stream("libx264", 30, {"preset": "veryfast", "b": "12M"})
        stream.height, stream.width, stream.codec_context.colorspace = 1080, 1920, 1
        for n in range(frames):
            rgb = photo[:, 2 * n : 2 * n + 1920].clip(0, 248) + grain[n : n + 1080]
            output.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        output.mux(stream.encode())
    return {"clip.mp4": folder / "clip.mp4"}


def measure(browser, url):
    """Frames a second, each the best of some rounds."""
    with start_browser(browser, ("--disable-gpu",)) as driver:
        driver.set_script_timeout(500)
        driver.get(f"{url}video.html")
        wait_for(driver, "!!window.rates")
        rounds = [run_js(driver, "return rates(args[0])", FRAMES) for _ in range(ROUNDS)]
    return {key: max(found[key] for found in rounds) for key in rounds[0]}
