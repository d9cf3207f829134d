"""The large libraries of a site. A visitor downloads one only when the app uses it."""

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
    by_default: bool = True


_ONNX = ("onnxruntime-web", fetch.ONNX_RUNTIME)
# Each key names the library both in its flag and in site.json.
EXTRAS = {
    "onnx": Extra(
        *_ONNX,
        ("dist/ort.wasm.bundle.min.mjs", "dist/ort-wasm-simd-threaded.wasm"),
        "onnx",
        "include onnxruntime-web, as is the default. Without it, its WebGPU build is left out too",
    ),
    "webgpu": Extra(
        *_ONNX,
        ("dist/ort.webgpu.bundle.min.mjs", "dist/ort-wasm-simd-threaded.asyncify.wasm"),
        "onnx",
        "include onnxruntime-web's WebGPU build, as is the default",
    ),
    "video": Extra(
        "mediabunny",
        fetch.MEDIABUNNY,
        ("dist/bundles/mediabunny.min.mjs",),
        "video",
        "include the demuxer that read_video needs, as is the default",
    ),
    "heic": Extra(
        "libheif-js",
        fetch.LIBHEIF,
        ("libheif-wasm/libheif-bundle.mjs",),
        "heic",
        "include libheif, to read HEIC photos. First weigh its licence and HEVC's patents",
        by_default=False,
    ),
}


def extra_files(names: Collection[str]) -> Files:
    files: Files = {}
    for extra in (extra for name, extra in EXTRAS.items() if name in names):
        package = fetch.npm_package(extra.package, extra.version)
        files |= {f"{extra.folder}/{Path(name).name}": package / name for name in extra.files}
    return files
