"""The large libraries, which enter a site only when a flag asks for them."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from pixlift.cli import Files, fetch


class Extra(NamedTuple):
    package: str  # on npm
    version: str
    files: tuple[str, ...]  # in the package. The first is its module
    folder: str  # in the site's pixlift/
    help: str


_ONNX = ("onnxruntime-web", fetch.ONNX_RUNTIME)
# By the name of the flag, which is also the module's role in site.json.
EXTRAS = {
    "onnx": Extra(
        *_ONNX,
        ("dist/ort.wasm.bundle.min.mjs", "dist/ort-wasm-simd-threaded.wasm"),
        "onnx",
        "add onnxruntime-web",
    ),
    "webgpu": Extra(
        *_ONNX,
        ("dist/ort.webgpu.bundle.min.mjs", "dist/ort-wasm-simd-threaded.asyncify.wasm"),
        "onnx",
        "add its WebGPU runtime too; implies --onnx",
    ),
    "video": Extra(
        "mediabunny",
        fetch.MEDIABUNNY,
        ("dist/bundles/mediabunny.min.mjs",),
        "video",
        "add a demuxer, for read_video",
    ),
    "heic": Extra(
        "libheif-js",
        fetch.LIBHEIF,
        ("libheif-wasm/libheif-bundle.mjs",),
        "heic",
        "add libheif, to read HEIC photos. Weigh its licence, the LGPL, and HEVC's patents",
    ),
}


def extra_files(names: Collection[str]) -> Files:
    files: Files = {}
    for extra in map(EXTRAS.__getitem__, names):
        package = fetch.npm_package(extra.package, extra.version)
        files |= {f"{extra.folder}/{Path(name).name}": package / name for name in extra.files}
    return files
