"""pixlift's side of each row: the public call, with no `out=` and nothing kept between calls."""

import inspect
import itertools
import tracemalloc

import js
import numpy as np
import pipelines
from pyodide.ffi import to_js

import pixlift
from pixlift.host.browser import heap


def seeded_boxes(count):
    """Fractional boxes that span 10 to 45% of each side."""
    random = np.random.default_rng(count)
    sides = random.uniform(0.10, 0.45, (count, 2))
    corners = random.uniform(0, 1 - sides)
    return np.float32(np.hstack([corners, corners + sides]))


def candidates():
    """A detector's 8,400 boxes, of which 300 score above 0.25 and crowd around 20 objects."""
    random = np.random.default_rng(0)
    boxes = 640 * seeded_boxes(20)[random.integers(0, 20, 8400)] + random.normal(0, 12, (8400, 4))
    scores = random.uniform(0, 0.2, 8400)
    scores[random.choice(8400, 300, replace=False)] = random.uniform(0.3, 1, 300)
    return np.float32(boxes), np.float32(scores)


def crowd():
    """100 objects that circle in a 1080p picture, with 5% missed and 2 false in each frame."""
    random = np.random.default_rng(0)
    centres, phases = random.uniform(0, (1920, 1080), (100, 2)), random.uniform(0, 7, (100, 1))
    for angle in np.arange(120) / 60 * np.pi:
        places = centres + 60 * np.sin(phases + angle + (0, np.pi / 2))
        places = np.vstack([places[random.random(100) > 0.05], random.uniform(0, 1080, (2, 2))])
        boxes = np.hstack([places, np.add(places, (40, 80))]) + random.normal(
            0, 1.5, (len(places), 4)
        )
        scores = random.uniform(0.3, 1, len(boxes))
        found = pixlift.Detections(boxes, scores, [0] * len(boxes), ["person"] * len(boxes))
        yield found[np.argsort(-scores)]


frame = js.frame
rgb = pixlift.from_pixels(frame)
floats = rgb[None].astype(np.float32)
tiny = rgb[:8, :8].copy()
tenth = pixlift.to_pixels(pixlift.resize(rgb, (342, 607)))
boxes = {count: seeded_boxes(count) for count in (1, 16, 100, 160)}
detections = candidates()
tracker, crowds = pixlift.Tracker(hold=5, smoothing=0.5), itertools.cycle([*crowd()])
letterbox = pixlift.Preprocessor((640, 640), fit="letterbox", like="opencv", pad_value=114)

RESNET_50 = {
    "image_processor_type": "ConvNextImageProcessor",
    **dict.fromkeys(("do_resize", "do_rescale", "do_normalize"), True),
    "size": {"shortest_edge": 224},
    "crop_pct": 0.875,
    "resample": 3,
    "rescale_factor": 1 / 255,
    "image_mean": [0.485, 0.456, 0.406],
    "image_std": [0.229, 0.224, 0.225],
}
resnet = pixlift.Preprocessor.from_config(RESNET_50, like="pillow")
to_224, to_112, to_16 = (pixlift.Preprocessor((side, side)) for side in (224, 112, 16))
corners = {
    "sixteen": np.rint(boxes[16][:, [1, 0, 3, 2]] * (1920, 1080, 1920, 1080)),
    "one": np.float64([[801, 403, 1001, 603]]),
}
small = np.random.default_rng(0).uniform((0, 0, 8, 8), (1880, 1040, 40, 40), (10_000, 4))
small[:, 2:] += small[:, :2]
apart = np.tile(np.divmod(np.arange(100_000) * 7919 % 100_000, 400), (2, 1)).T * 9.0 + (0, 0, 8, 8)
canvas = js.OffscreenCanvas.new(1, 1)
drawn = {
    "bytes": rgb,
    "floats": floats[0] / 255,
    "planar": np.ascontiguousarray(floats[0].transpose(2, 0, 1) / 255).transpose(1, 2, 0),
    "flipped": rgb[:, ::-1],
    "transposed": np.ascontiguousarray(rgb.swapaxes(0, 1)).swapaxes(0, 1),
}


async def prepared(prepare, boxes=None):
    return prepare(await pixlift.snapshot(js.input.source), boxes).batch


RESIZES = {"small": ((224, 224), "bilinear"), "large": ((750, 1333), "bilinear")}
CALLS = {
    **pipelines.CALLS,
    "frame rgb": lambda: pixlift.from_pixels_async(js.input.source),
    "frame letterbox": lambda: prepared(letterbox),
    "frame resnet": lambda: prepared(resnet),
    "frame boxes": lambda: prepared(to_224, corners["sixteen"]),
    "frame box": lambda: prepared(to_112, corners["one"]),
    "photo": lambda: pixlift.read_image(js.input.source),
    **{f"draw {name}": lambda name=name: pixlift.draw(drawn[name], canvas) for name in drawn},
    "small boxes": lambda: to_16(rgb, small).batch,
    "read": lambda: pixlift.from_pixels(frame),
    "read tenth": lambda: pixlift.from_pixels(tenth),
    "crop source": lambda: pixlift.crop_and_resize(frame, boxes[16], crop_size=(224, 224)),
    "crop source 160": lambda: pixlift.crop_and_resize(frame, boxes[160], crop_size=(224, 224)),
    "crop floats": lambda: pixlift.crop_and_resize(floats, boxes[16], crop_size=(224, 224)),
    "crop small": lambda: pixlift.crop_and_resize(floats, boxes[100], crop_size=(64, 64)),
    "crop tiny": lambda: pixlift.crop_and_resize(tiny, boxes[1], crop_size=(4, 4)),
    "lanczos": lambda: pixlift.resize(frame, (224, 224), "lanczos"),
    **{
        f"{like} {name}": lambda like=like, how=how: pixlift.resize(frame, *how, like=like)
        for like in ("pillow", "torchvision")
        for name, how in RESIZES.items()
    },
    "lanczos tenth": lambda: pixlift.resize(tenth, (71, 71), "lanczos"),
    "bilinear": lambda: pixlift.resize(frame, (360, 640), like="opencv"),
    "letterbox": lambda: letterbox(frame).batch,
    "to pixels": lambda: pixlift.to_pixels(rgb),
    "suppress 10,000": lambda: pixlift.non_max_suppression(apart[:10_000], np.ones(10_000)),
    "suppress 100,000": lambda: pixlift.non_max_suppression(apart, np.ones(100_000)),
    "suppress": lambda: pixlift.non_max_suppression(*detections, score_threshold=0.25),
    "track": lambda: tracker(next(crowds)),
}


def run(name):
    CALLS[name]()


async def run_async(name):
    """Its own milliseconds. Entering a coroutine from JavaScript is no part of a Python loop."""
    start = js.performance.now()
    await CALLS[name]()
    return js.performance.now() - start


def input_for(key):
    return heap.to_typed_array((boxes | corners | pipelines.INPUTS)[key])


def values_of(name):
    return heap.to_typed_array(CALLS[name]())


async def result(name, backend):
    pixlift.set_backend(backend)
    found = CALLS[name]()
    found = await found if inspect.isawaitable(found) else found
    if name.startswith("draw"):
        found = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
    return found if isinstance(found, np.ndarray) else heap.from_typed_array(found.data)


async def check_against_numpy(name, backend):
    expected = (await result(name, "numpy")).astype("f4")
    assert np.abs(expected - await result(name, backend)).max() <= 1e-3 * (backend == "webgl")


async def difference(name, backend, theirs):
    """The mean and the greatest, between a peer's result and ours, in levels of 0..255."""
    ours = await result(name, backend)
    found = np.abs(ours.astype("f4") - heap.from_typed_array(theirs).reshape(ours.shape))
    if ours.ndim == 4 and ours.shape[1] == 3:  # a normalised batch
        found *= 255 * np.reshape(RESNET_50["image_std"] if "resnet" in name else 1, (-1, 1, 1))
    return to_js([float(found.mean()), float(found.max())])


def peak_bytes(name):
    tracemalloc.start()
    run(name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
