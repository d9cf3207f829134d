"""What is compared with what, and the ratio that each row should reach."""

from typing import NamedTuple

FRAME = 1920 * 1080
CROPS = 16 * 224 * 224
SMALL_CROPS = 100 * 64 * 64
FASTEST = ("cpu", "wasm", "webgl")


class Peer(NamedTuple):
    library: str
    variants: tuple[str, ...]  # the fastest of them counts
    target: float
    tolerance: float  # the mean absolute difference from our result, in levels of 0..255


class Row(NamedTuple):
    title: str
    call: str  # a key of CALLS in page/ours.py
    bytes: int  # read and written
    peers: list[Peer]
    backend: str = "wasm"


# OpenCV.js crops on whole pixels, and pica has its own rounding, so they are only close.
ROWS = [
    Row(
        "ImageData to an RGB array",
        "read",
        FRAME * 7,
        [Peer("TensorFlow.js", FASTEST, 18, 0), Peer("OpenCV.js", ("",), 1.5, 0)],
    ),
    Row(
        "ImageData to 16 crops of 224²",
        "crop source",
        FRAME * 4 + CROPS * 12,
        [Peer("TensorFlow.js", FASTEST, 15, 0.01), Peer("OpenCV.js", ("",), 2.5, 1.5)],
    ),
    Row(
        "16 crops of 224² from float32",
        "crop floats",
        FRAME * 12 * 2 // 3 + CROPS * 12,
        [Peer("TensorFlow.js", ("wasm",), 14, 0.01)],
    ),
    Row(
        "100 crops of 64² from float32",
        "crop small",
        SMALL_CROPS * 12 * 5,
        [Peer("TensorFlow.js", ("wasm",), 6, 0.01)],
    ),
    Row(
        "Pillow's Lanczos to 224²",
        "lanczos",
        FRAME * 4 + 224 * 224 * 3,
        [Peer("pica", ("wasm",), 5, 1)],
    ),
    Row(
        "OpenCV's bilinear to 640×360",
        "bilinear",
        FRAME * 4 + 640 * 360 * 3,
        [Peer("OpenCV.js", ("",), 2, 0.01)],
    ),
    Row(
        "Letterbox to 640² NCHW float32",
        "letterbox",
        FRAME * 4 + 640 * 640 * 12,
        [Peer("OpenCV.js", ("blobFromImage", "split"), 1.5, 0.01)],
    ),
    Row(
        "uint8 RGB to ImageData",
        "to pixels",
        FRAME * 7,
        [Peer("TensorFlow.js", ("cpu", "wasm"), 30, 0)],
    ),
    Row(
        "ImageData to 16 crops of 224², on WebGL",
        "crop source",
        FRAME * 4 + CROPS * 12,
        [Peer("TensorFlow.js", ("webgl",), 3, 0.01)],
        "webgl",
    ),
]

# A title, and the calls at one and at ten times the work.
SCALING = [
    ("`from_pixels`, 10× the pixels", "read tenth", "read"),
    ("Lanczos, 10× the pixels", "lanczos tenth", "lanczos"),
    ("`crop_and_resize`, 10× the boxes", "crop source", "crop source 160"),
]
