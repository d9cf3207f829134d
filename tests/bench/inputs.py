"""The files that the benchmark's page makes its frames and photos from."""

import numpy as np
from PIL import Image

from tests.harness.png_tools import png_of
from tools.toolchain import ROOT


def write_planes(folder):
    sample = Image.open(ROOT / "web/sample.jpg")
    rgb = np.asarray(sample.resize((1920, 1080), Image.BICUBIC), float)
    y = rgb @ (0.2126, 0.7152, 0.0722)
    uv = np.dstack([(rgb[..., 2] - y) / 1.8556, (rgb[..., 0] - y) / 1.5748])
    luma = np.rint(16 + y * 219 / 255).astype("u1")
    chroma = np.rint(128 + uv.reshape(540, 2, 960, 2, 2).mean((1, 3)) * 224 / 255).astype("u1")
    (folder / "NV12").write_bytes(luma.tobytes() + chroma.tobytes())
    (folder / "I420").write_bytes(luma.tobytes() + chroma.transpose(2, 0, 1).tobytes())
    return {name: folder / name for name in ("NV12", "I420")}


def write_inputs(folder):
    write_planes(folder)
    sample = Image.open(ROOT / "web/sample.jpg")
    # With a sensor's noise, it is a file of the size that a phone makes.
    grain = np.random.default_rng(0).normal(0, 4, (3024, 4032, 1))
    photo = Image.fromarray(np.uint8((sample.resize((4032, 3024)) + grain).clip(0, 255)))
    photo.save(folder / "photo.jpg", quality=92)
    exif = Image.Exif()
    exif[0x0112] = 6
    photo.save(folder / "turned.jpg", quality=92, exif=exif)
    deep = np.asarray(photo.resize((1920, 1080)), np.uint16) * 257
    (folder / "deep.png").write_bytes(png_of(deep, 2, 16, filters=[4]))
    return {path.name: path for path in folder.iterdir()}
