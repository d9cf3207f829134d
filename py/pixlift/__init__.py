"""Browser pixels to NumPy arrays and model input, on a page or in a Web Worker."""

import importlib as _importlib
import typing as _typing
from importlib.util import find_spec as _find_spec

from pixlift._version import __version__
from pixlift.backends.registry import (
    get_backend,
    get_kernel,
    register_backend,
    register_kernel,
    set_backend,
    unregister_kernel,
)
from pixlift.core.errors import PixliftWarning
from pixlift.diagnostics import diagnostics

__all__ = [
    "Classes",
    "Detections",
    "Frame",
    "Mask",
    "Pipeline",
    "PixliftWarning",
    "Prepared",
    "Preprocessor",
    "Regions",
    "Tracker",
    "__version__",
    "annotate",
    "blend",
    "blur",
    "crop_and_resize",
    "diagnostics",
    "draw",
    "encode_image",
    "estimate_transform",
    "find_regions",
    "frames",
    "from_pixels",
    "from_pixels_async",
    "get_backend",
    "get_kernel",
    "non_max_suppression",
    "pipeline",
    "read_image",
    "read_video",
    "register_backend",
    "register_kernel",
    "resize",
    "set_backend",
    "show",
    "snapshot",
    "to_pixels",
    "unregister_kernel",
    "video_info",
    "warp",
    "write_video",
]


if _typing.TYPE_CHECKING:
    from pixlift import onnx as onnx
    from pixlift import testing as testing
    from pixlift import ui as ui
    from pixlift import webgl as webgl
    from pixlift.core.classes import Classes
    from pixlift.core.detections import Detections
    from pixlift.core.frame import Frame
    from pixlift.core.mask import Mask
    from pixlift.drawing.annotate import annotate
    from pixlift.drawing.draw import draw, to_pixels
    from pixlift.drawing.show import show
    from pixlift.media.encode_image import encode_image
    from pixlift.media.from_pixels import from_pixels, from_pixels_async
    from pixlift.media.read_image import read_image
    from pixlift.media.read_video import read_video
    from pixlift.media.snapshot import frames, snapshot
    from pixlift.media.video_info import video_info
    from pixlift.media.write_video import write_video
    from pixlift.ops.blend import blend
    from pixlift.ops.blur import blur
    from pixlift.ops.crop_and_resize import crop_and_resize
    from pixlift.ops.estimate_transform import estimate_transform
    from pixlift.ops.find_regions import Regions, find_regions
    from pixlift.ops.non_max_suppression import non_max_suppression
    from pixlift.ops.resize import resize
    from pixlift.ops.warp import warp
    from pixlift.preprocess.prepared import Prepared
    from pixlift.preprocess.preprocessor import Preprocessor
    from pixlift.tasks.pipeline import Pipeline, pipeline
    from pixlift.tasks.tracking import Tracker
else:
    # Any other name is in the module of that name, in ops/.
    _HOMES = {
        **{name: f"core.{name.lower()}" for name in ("Classes", "Detections", "Frame", "Mask")},
        **dict.fromkeys(("Pipeline", "pipeline"), "tasks.pipeline"),
        "Prepared": "preprocess.prepared",
        "Preprocessor": "preprocess.preprocessor",
        "Regions": "ops.find_regions",
        "Tracker": "tasks.tracking",
        "frames": "media.snapshot",
        "from_pixels_async": "media.from_pixels",
        "to_pixels": "drawing.draw",
        **{name: f"drawing.{name}" for name in ("annotate", "draw", "show")},
        **{name: f"media.{name}" for name in ("from_pixels", "snapshot", "video_info")},
        **{name: f"media.{name}" for name in ("read_image", "encode_image")},
        **{name: f"media.{name}" for name in ("read_video", "write_video")},
    }

    def __getattr__(name: str) -> object:
        """An app imports only what it uses. A site leaves `pixlift.testing` out."""
        if name in ("onnx", "testing", "ui", "webgl") and _find_spec(f"pixlift.{name}"):
            return _importlib.import_module(f"pixlift.{name}")
        if name not in __all__:
            raise AttributeError(f"module 'pixlift' has no attribute {name!r}")
        home = _importlib.import_module(f"pixlift.{_HOMES.get(name, f'ops.{name}')}")
        return globals().setdefault(name, getattr(home, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
