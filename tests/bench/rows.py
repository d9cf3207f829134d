"""What is compared with what, and the ratio that each row should reach."""

from typing import NamedTuple

FRAME = 1920 * 1080
CROPS = 16 * 224 * 224
SMALL_CROPS = 100 * 64 * 64
FASTEST = ("cpu", "wasm", "webgl")


class Peer(NamedTuple):
    library: str
    variants: tuple[str, ...]  # the fastest of them counts
    target: float | None  # their time over ours
    tolerance: float | None  # the mean difference from our result, in levels, if it has a result


class Row(NamedTuple):
    title: str
    call: str  # a key of CALLS in page/ours.py
    bytes: int  # read and written
    peers: list[Peer]
    backend: str = "wasm"
    source: str | None = None  # a kind in page/inputs.js, which is read with an await


def canvas_recipe(target):
    """It does not antialias, and has the browser's colours, so it is only near."""
    return Peer("Canvas recipe", ("cpu", "default"), target, 6)


def camera_row(title, call, moved, peers, source="I420"):
    return Row(title, call, int(moved), peers, source=source)


PLANES, LETTERBOX = FRAME * 1.5, 640 * 640 * 12
CAMERA_ROWS = [
    camera_row("Frame to an RGB array", "frame rgb", PLANES + FRAME * 3, [canvas_recipe(4)]),
    camera_row(
        "Frame to a 640² letterbox", "frame letterbox", PLANES + LETTERBOX, [canvas_recipe(3)]
    ),
    camera_row(
        "NV12 frame to the letterbox",
        "frame letterbox",
        PLANES + LETTERBOX,
        [canvas_recipe(3)],
        "NV12",
    ),
    camera_row(
        "Frame to ResNet-50's input",
        "frame resnet",
        PLANES + 224 * 224 * 12,
        [Peer("transformers.js", ("",), 8, 6), canvas_recipe(1)],
    ),
    camera_row("Frame to 16 boxes of 224²", "frame boxes", PLANES + CROPS * 12, [canvas_recipe(2)]),
    camera_row(
        "Frame to one box of 112²",
        "frame box",
        200 * 200 * 1.5 + 112 * 112 * 12,
        [canvas_recipe(3)],
    ),
    camera_row(
        "Canvas to the letterbox",
        "frame letterbox",
        FRAME * 4 + LETTERBOX,
        [canvas_recipe(1.3)],
        "canvas",
    ),
]
# These are set beside a part of their own work, or beside another way of ours.
DECODE = [Peer("Bare createImageBitmap", ("",), 1 / 1.3, None)]
PLAIN_DRAW = [Peer("draw of contiguous bytes", ("",), 1 / 2, None)]
PILLOW = [Peer('like="pillow"', ("",), 1.3, None)]
COST_ROWS = [
    camera_row("`read_image`, a 12-megapixel JPEG", "photo", 4032 * 3024 * 7, DECODE, "photo"),
    camera_row("The same, stored on its side", "photo", 4032 * 3024 * 7, DECODE, "turned"),
    camera_row(
        "`read_image`, a 16-bit PNG, which we decode",
        "photo",
        FRAME * 9,
        [DECODE[0]._replace(target=1 / 3)],
        "deep",
    ),
    Row("torchvision's bilinear to 224²", "torchvision small", FRAME * 4 + 224 * 224 * 3, PILLOW),
    Row(
        "torchvision's bilinear to 750×1333",
        "torchvision large",
        FRAME * 4 + 750 * 1333 * 3,
        PILLOW,
    ),
    Row("`draw` of float32", "draw floats", FRAME * 16, PLAIN_DRAW),
    Row("`draw` of float32 that is channels first", "draw planar", FRAME * 16, PLAIN_DRAW),
    Row("`draw` of a flipped view", "draw flipped", FRAME * 7, PLAIN_DRAW),
    Row("`draw` of a transposed view", "draw transposed", FRAME * 7, PLAIN_DRAW),
]

# OpenCV.js crops on whole pixels, and pica has its own rounding, so they are only close.
KERNEL_ROWS = [
    Row(
        "ImageData to an RGB array",
        "read",
        FRAME * 7,
        [Peer("TensorFlow.js", FASTEST, None, 0), Peer("OpenCV.js", ("",), 1.5, 0)],
    ),
    Row(
        "ImageData to 16 crops of 224²",
        "crop source",
        FRAME * 4 + CROPS * 12,
        [Peer("TensorFlow.js", FASTEST, 15, 0.01), Peer("OpenCV.js", ("",), 4, 1.5)],
    ),
    Row(
        "16 crops of 224² from float32",
        "crop floats",
        FRAME * 12 * 2 // 3 + CROPS * 12,
        [Peer("TensorFlow.js", ("wasm",), 12, 0.01)],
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
        [Peer("pica", ("wasm",), 6, 1)],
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
        [Peer("TensorFlow.js", ("cpu", "wasm"), None, 0)],
    ),
    Row(
        "ImageData to 16 crops of 224², on WebGL",
        "crop source",
        FRAME * 4 + CROPS * 12,
        [Peer("TensorFlow.js", ("webgl",), 3, 0.01)],
        "webgl",
    ),
]


def without_webgl(rows):
    """For a software renderer, whose times say nothing of a GPU's."""

    def on_cpu(peer):
        return peer._replace(variants=tuple(one for one in peer.variants if one != "webgl"))

    return [row._replace(peers=[*map(on_cpu, row.peers)]) for row in rows if row.backend != "webgl"]


def opencv(target, tolerance=0.01, variants=("",)):
    return Peer("OpenCV.js", variants, target, tolerance)


PIPELINE_ROWS = [
    Row("16 affine warps to 112²", "warp faces", 16 * (224 * 224 + 112 * 112) * 3, [opencv(2)]),
    Row("A perspective warp to 1400×1000", "warp page", 1400 * 1000 * 6, [opencv(2)]),
    # OpenCV's is a true Gaussian, and Pillow's is three boxes.
    Row("Gaussian blur, sigma 12", "blur", FRAME * 6, [opencv(50, 1)]),
    Row("Regions of a 960² mask", "regions", 960 * 960 * 5, [opencv(3, 0)]),
    Row("`blend` with a 256² mask", "blend", FRAME * 9, [Peer("NumPy", ("",), 8, 0.01)]),
    Row(
        "21×128×128 logits to 720p labels",
        "labels",
        (21 * 128 * 128 + 1280 * 720) * 4,
        [opencv(4, variants=("planes", "channels")), Peer("`resize` and `argmax`", ("",), 4, 0.01)],
    ),
]

# A title, and the calls at one and at ten times the work.
SCALING = [
    ("`from_pixels`, 10× the pixels", "read tenth", "read"),
    ("Lanczos, 10× the pixels", "lanczos tenth", "lanczos"),
    ("`crop_and_resize`, 10× the boxes", "crop source", "crop source 160"),
    ("Suppression, 10,000 and 100,000 boxes apart", "suppress 10,000", "suppress 100,000"),
]
