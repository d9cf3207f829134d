"""Video for the conformance tests: frames made from planes, clips, and the colour formula."""

from contextlib import asynccontextmanager, closing

import numpy as np

from pixlift.browser.sources.feeds import PageFeed
from tests.harness.js_tools import evaluate, js_bytes
from tests.harness.samples import FIXTURES, noise

KR_AND_KB = {
    "bt601": (0.299, 0.114),
    "smpte170m": (0.299, 0.114),
    "bt470bg": (0.299, 0.114),
    "bt709": (0.2126, 0.0722),
    "bt2020-ncl": (0.2627, 0.0593),
}
# The pixels down and across that share a chroma sample.
BLOCKS = {"I420": (2, 2), "I420A": (2, 2), "NV12": (2, 2), "I422": (1, 2), "I444": (1, 1)}


def rgb_by_formula(yuv, matrix, full_range):
    """Unrounded, from Y, U and V for each pixel."""
    (kr, kb), (y, u, v) = KR_AND_KB[matrix], np.moveaxis(yuv - (0.0, 128, 128), -1, 0)
    if not full_range:
        y, u, v = (y - 16) * 255 / 219, u * 255 / 224, v * 255 / 224
    red, blue = y + 2 * (1 - kr) * v, y + 2 * (1 - kb) * u
    green = (y - kr * red - kb * blue) / (1 - kr - kb)
    return np.stack([red, green, blue], axis=-1).clip(0, 255)


def assert_converted(rgb, yuv, matrix="bt709", full_range=False):
    """Rounding costs half a level, and the integers' own errors are far less than another half."""
    assert (rgb.dtype, rgb.shape) == (np.uint8, yuv.shape)
    error = np.abs(rgb - rgb_by_formula(yuv, matrix, full_range)).max()
    assert error < 0.65, f"{error:.2f} levels off, with a mean of {rgb.mean():.1f}"


def noisy_planes(form, height, width):
    """A frame's bytes, and its Y, U, V and A for each pixel."""
    down, across = BLOCKS[form]
    luma, alpha = noise((2, height, width), seed=1)
    chroma = noise((2, -(-height // down), -(-width // across)), seed=2)
    planes = [luma, np.moveaxis(chroma, 0, 2) if form == "NV12" else chroma]
    if form == "I420A":
        planes.append(alpha)
    else:
        alpha[...] = 255
    spread = chroma.repeat(down, 1).repeat(across, 2)[:, :height, :width]
    return np.concatenate([plane.ravel() for plane in planes]), np.dstack([luma, *spread, alpha])


def frame_of(data, form, height, width, options=""):
    return evaluate(
        f"(data) => new VideoFrame(data, {{ format: '{form}', codedWidth: {width}, "
        f"codedHeight: {height}, timestamp: 0, {options} }})",
        js_bytes(data),
    )


def colour_space(matrix, full_range=False, transfer="bt709"):
    return (
        f"colorSpace: {{ matrix: '{matrix}', fullRange: {str(full_range).lower()}, "
        f"primaries: 'bt709', transfer: '{transfer}' }}"
    )


def noisy_frame(form="I420", height=18, width=38, options=None):
    """A VideoFrame that the caller must close, and its Y, U, V and A for each pixel."""
    data, yuva = noisy_planes(form, height, width)
    return frame_of(data, form, height, width, options or colour_space("bt709")), yuva


def new_video(name):
    """A video element that is about to load a clip."""
    return evaluate(
        """(data) => Object.assign(document.createElement("video"), {
          muted: true, src: URL.createObjectURL(new Blob([data])) })""",
        js_bytes(np.fromfile(FIXTURES / "videos" / name, np.uint8)),
    )


async def loaded_video(name):
    """A video element that has loaded a clip, and has not been played."""
    return await evaluate(
        """(video) => new Promise((resolve, reject) => {
          video.onloadeddata = () => resolve(video);
          video.onerror = () => reject(new Error(video.error.message));
        })""",
        new_video(name),
    )


@asynccontextmanager
async def feed_of(kind, video_or_stream):
    """What `frames` takes: the thing itself, or the JavaScript feed that a worker pulls from."""
    if kind == "python":
        yield video_or_stream
        return
    module = await evaluate("import(new URL('/worker/video.js', location.href))")
    with closing(module.Feed.new(video_or_stream)) as feed:
        yield PageFeed(feed)
