"""Video for the conformance tests: frames made from planes, clips, and the colour formula."""

import importlib
from contextlib import aclosing

import numpy as np

from pixlift import frames
from tests.harness.js_tools import evaluate, js_bytes
from tests.harness.samples import FIXTURES, noise

KR_AND_KB = {
    "bt601": (0.299, 0.114),
    "smpte170m": (0.299, 0.114),
    "bt470bg": (0.299, 0.114),
    "bt709": (0.2126, 0.0722),
    "bt2020-ncl": (0.2627, 0.0593),
}
BY_NUMBER = {1: KR_AND_KB["bt709"], 4: (0.3, 0.11), 7: (0.212, 0.087)}
BY_NUMBER |= dict.fromkeys((2, 6), KR_AND_KB["bt601"]) | dict.fromkeys(
    (9, 10), KR_AND_KB["bt2020-ncl"]
)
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


def planes_from_rgb(rgb, matrix, full_range, bits=8):
    """Y, U and V for each pixel, from R', G' and B' in 0..255."""
    red, green, blue = np.moveaxis(rgb / 255, -1, 0)
    if matrix == 8:
        y, u, v = (red + 2 * green + blue) / 4, (2 * green - red - blue) / 4, (red - blue) / 2
    else:
        kr, kb = BY_NUMBER[matrix]
        y = kr * red + (1 - kr - kb) * green + kb * blue
        u, v = (blue - y) / (2 - 2 * kb), (red - y) / (2 - 2 * kr)
    black, luma, chroma = (0, 255, 255) if full_range else (16, 219, 224)
    planes = np.stack([black + y * luma, 128 + u * chroma, 128 + v * chroma]) * (1 << bits - 8)
    return planes.round().astype("u1" if bits == 8 else "u2")


def hdr_signal(srgb, transfer):
    """R', G' and B' in 0..255, for an SDR colour that is mapped into HDR as in ITU-R BT.2408."""
    bt709_to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    nits = 203 * (np.asarray(srgb) / 255) ** 2.4 @ np.transpose(bt709_to_bt2020)
    if transfer == "pq":
        power = (nits / 10_000) ** 0.1593017578125
        return 255 * ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    luminance = np.maximum(nits @ [0.2627, 0.678, 0.0593], 1e-9)[..., None] / 1000
    scene = nits / 1000 * luminance ** (-0.2 / 1.2)
    logarithm = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return 255 * np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithm)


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


def made(function, *arguments, **options):
    """What a function of clip_maker.py gives. In a partial, it makes a test's parameter."""
    maker = importlib.import_module("tests.harness.clip_maker")
    return getattr(maker, function)(*arguments, **options)


def new_video(clip):
    """A video element that is about to load a clip, which is a fixture's name or its bytes."""
    content = (FIXTURES / "videos" / clip).read_bytes() if isinstance(clip, str) else clip
    return evaluate(
        """(data) => Object.assign(document.createElement("video"), {
          muted: true, src: URL.createObjectURL(new Blob([data])) })""",
        js_bytes(np.frombuffer(content, np.uint8)),
    )


async def loaded_video(clip):
    """A video element that has loaded a clip, and has not been played."""
    return await evaluate(
        """(video) => new Promise((resolve, reject) => {
          video.onloadeddata = () => resolve(video);
          video.onerror = () => reject(new Error(video.error.message));
        })""",
        new_video(clip),
    )


async def first_frame(video):
    async with aclosing(frames(video)) as each:
        return await anext(each)
