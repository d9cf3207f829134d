"""What a program written against a release may rely on. Lines are added here, and never changed."""

import inspect
import operator
import re

import numpy as np
import pytest

import pixlift
from pixlift.cli.__main__ import _parser
from pixlift.cli.runtime import runtime_files
from tools.toolchain import ROOT

# Each name under `pixlift`, with the parameters that it takes.
SIGNATURES = {
    "annotate": lambda canvas, *, boxes=None, polygons=None, points=None, labels=None, classes=None, mask=None: ...,
    "blend": lambda foreground, background, mask: ...,
    "blur": lambda image, sigma, *, boxes=None: ...,
    "crop_and_resize": lambda image, boxes, box_indices=None, crop_size=None, method="bilinear", extrapolation_value=0.0, *, out=None: ...,
    "diagnostics": lambda: ...,
    "draw": lambda image, canvas, *, max_value=None: ...,
    "encode_image": lambda image, format="png", *, quality=None, max_value=None: ...,
    "estimate_transform": lambda source_points, target_points, kind="similarity": ...,
    "find_regions": lambda mask, *, values=None, min_area=1, grow=0.0: ...,
    "frames": lambda video_or_stream: ...,
    "from_pixels": lambda source, num_channels=3, *, dtype=np.uint8, display_size=False, out=None: ...,
    "from_pixels_async": lambda source, num_channels=3, *, timeout=10.0, dtype=np.uint8, display_size=False, out=None: ...,
    "get_backend": lambda: ...,
    "get_kernel": lambda op, backend: ...,
    "non_max_suppression": lambda boxes, scores, *, iou_threshold=0.5, score_threshold=None, max_boxes=None, classes=None: ...,
    "read_image": lambda file, num_channels=3, *, color_profile=False: ...,
    "read_video": lambda file, *, start=0.0, stop=None, every=1: ...,
    "register_backend": lambda name, factory, *, priority=0: ...,
    "register_kernel": lambda op, backend, kernel: ...,
    "resize": lambda image, size, method="bilinear", *, like="pillow", sampling="half_pixel", out=None: ...,
    "set_backend": lambda name, **options: ...,
    "show": lambda image, *, max_value=None: ...,
    "snapshot": lambda source, *, timeout=10.0: ...,
    "to_pixels": lambda image, *, max_value=None: ...,
    "unregister_kernel": lambda op, backend: ...,
    "warp": lambda image, matrix, size, method="bilinear", *, border="constant", border_value=0, inverse=False, out=None: ...,
    "Prepared.masks_to_source": lambda self, masks, row=0, *, method="bilinear", fill=0, argmax=False: ...,
    "Preprocessor": lambda size, *, fit="stretch", longest_edge=None, center_crop=None, pad_to_multiple=None, pad_value=0, method="bilinear", like="pillow", scale=1 / 255, mean=0.0, std=1.0, channel_order="RGB", layout="NCHW", dtype=np.float32: ...,
    "Preprocessor.__call__": lambda self, image, boxes=None: ...,
    "Preprocessor.from_config": lambda config, *, processor_type=None, like="torchvision": ...,
    "onnx.Session.load": lambda model, *, runtime=None, providers=("wasm",), threads=None, worker=False, external_data=None, on_progress=None, options=None: ...,
    "onnx.Session.run": lambda self, inputs, outputs=None: ...,
    "onnx.Session.close": lambda self: ...,
    "testing.Canvas": lambda image=None: ...,
    "testing.load": lambda script: ...,
    "webgl.Context": lambda *, debug=False: ...,
    "webgl.Context.can_sample": lambda self, encoding: ...,
    "webgl.Context.check": lambda self, during="the calls so far": ...,
    "webgl.Context.diagnostics": lambda self: ...,
    "webgl.Context.dispose": lambda self: ...,
    "webgl.Context.fence": lambda self, timeout=10.0: ...,
    "webgl.Context.float_encoding": lambda self, channels=4: ...,
    "webgl.Context.run": lambda self, shader, target, /, **uniforms: ...,
    "webgl.Context.texture": lambda self, height, width, encoding="rgba8": ...,
    "webgl.Context.time": lambda self, work, timeout=10.0: ...,
    "webgl.Context.upload": lambda self, data, encoding=None: ...,
    "webgl.Texture.bind": lambda self, unit: ...,
    "webgl.Texture.delete": lambda self: ...,
    "webgl.Texture.read": lambda self: ...,
    "webgl.Texture.read_async": lambda self, timeout=10.0: ...,
    "webgl.Texture.release": lambda self: ...,
    "webgl.Texture.update": lambda self, data: ...,
}  # fmt: skip
AWAITED = {
    *("from_pixels_async", "read_image", "snapshot", "onnx.Session.load", "onnx.Session.run"),
    *("onnx.Session.close", "webgl.Context.fence", "webgl.Context.time"),
    *("webgl.Texture.read_async", "encode_image", "testing.load"),
}
BASES = {
    "PixliftWarning": UserWarning,
    "Regions": object,
    "webgl.GLError": RuntimeError,
    "webgl.ShaderError": pixlift.webgl.GLError,
    "webgl.ContextLostError": pixlift.webgl.GLError,
}


def assert_takes_every_call(function, released):
    """The released parameters stay as they were, and any new one can be left out."""
    now, then = (dict(inspect.signature(f).parameters) for f in (function, released))
    for place, (name, old) in enumerate(then.items()):
        assert (now[name].kind, now[name].default) == (old.kind, old.default), name
        assert old.kind > old.VAR_POSITIONAL or list(now)[place] == name
    assert [n for n, new in now.items() if n not in then and new.default is new.empty] == []


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_function_takes_every_call_that_it_took(name):
    function = operator.attrgetter(name)(pixlift)
    assert_takes_every_call(function, SIGNATURES[name])
    assert inspect.iscoroutinefunction(function) == (name in AWAITED)


def test_the_exports_are_the_names_that_are_pinned():
    exported = {*pixlift.__all__}
    exported |= {
        f"{m}.{name}" for m in ("onnx", "testing", "webgl") for name in getattr(pixlift, m).__all__
    }
    pinned = {
        re.match(r"(onnx\.|testing\.|webgl\.)?\w+", name)[0] for name in (*SIGNATURES, *BASES)
    }
    assert exported == pinned | {"__version__"}
    for name, base in BASES.items():
        assert issubclass(operator.attrgetter(name)(pixlift), base)


def test_what_a_preprocessor_returns():
    prepared = pixlift.Preprocessor((2, 2))(np.zeros((2, 2), np.uint8))
    assert type(prepared.batch) is np.ndarray
    assert_takes_every_call(prepared.boxes_to_source, lambda boxes, row=0: ...)
    assert_takes_every_call(prepared.points_to_source, lambda points, row=0: ...)


def test_the_ops_that_a_kernel_can_serve_and_the_keys_of_diagnostics():
    for op in ("CropAndResize", "Resize", "NonMaxSuppression"):
        assert all(callable(pixlift.get_kernel(op, backend)) for backend in ("numpy", "wasm")), op
    assert all(callable(pixlift.get_kernel(op, "webgl")) for op in ("FromPixels", "CropAndResize"))
    report = pixlift.diagnostics()
    assert report.keys() >= {"versions", "features", "backend", "backends"}
    assert report["backends"]["numpy"].keys() >= {"state", "reason", "priority", "declined"}


def test_the_paths_in_a_site_and_what_the_client_exports():
    files = runtime_files(None, ["onnx"])
    assert files.keys() >= {
        *("pixlift/client.js", "pixlift/client.d.ts", "pixlift/pyodide/pyodide.mjs"),
        *("pixlift/pyodide/pyodide-lock.json", "pixlift/onnx/ort.wasm.bundle.min.mjs"),
    }
    for path in (files["pixlift/client.js"], ROOT / "worker/client.d.ts"):
        exports = re.findall(r"(?m)^export (?:class|function) (\w+)", path.read_text())
        assert {*exports} >= {"PythonWorker", "PythonError", "live"}


@pytest.mark.parametrize(
    "command",
    [
        "init app",
        "serve app --port 0 --pyodide dist --onnx",
        "build app --out site --pyodide dist --onnx",
    ],
)
def test_the_command_line(command):
    assert _parser().parse_args(command.split()).app.name == "app"
