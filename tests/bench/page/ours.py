"""pixlift's side of each row: the public call, with no `out=` and nothing kept between calls."""

import tracemalloc

import js
import numpy as np

import pixlift
from pixlift.browser import heap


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


frame = js.frame
rgb = pixlift.from_pixels(frame)
floats = rgb[None].astype(np.float32)
tiny = rgb[:8, :8].copy()
tenth = pixlift.to_pixels(pixlift.resize(rgb, (342, 607)))
boxes = {count: seeded_boxes(count) for count in (1, 16, 100, 160)}
detections = candidates()
letterbox = pixlift.Preprocessor((640, 640), fit="letterbox", like="opencv", pad_value=114)

CALLS = {
    "read": lambda: pixlift.from_pixels(frame),
    "read tenth": lambda: pixlift.from_pixels(tenth),
    "crop source": lambda: pixlift.crop_and_resize(frame, boxes[16], crop_size=(224, 224)),
    "crop source 160": lambda: pixlift.crop_and_resize(frame, boxes[160], crop_size=(224, 224)),
    "crop floats": lambda: pixlift.crop_and_resize(floats, boxes[16], crop_size=(224, 224)),
    "crop small": lambda: pixlift.crop_and_resize(floats, boxes[100], crop_size=(64, 64)),
    "crop tiny": lambda: pixlift.crop_and_resize(tiny, boxes[1], crop_size=(4, 4)),
    "lanczos": lambda: pixlift.resize(frame, (224, 224), "lanczos"),
    "lanczos tenth": lambda: pixlift.resize(tenth, (71, 71), "lanczos"),
    "bilinear": lambda: pixlift.resize(frame, (360, 640), like="opencv"),
    "letterbox": lambda: letterbox(frame).batch,
    "to pixels": lambda: pixlift.to_pixels(rgb),
    "suppress": lambda: pixlift.non_max_suppression(*detections, score_threshold=0.25),
}


def run(name):
    CALLS[name]()


def boxes_for(count):
    return heap.to_typed_array(boxes[count])


def result(name, backend):
    pixlift.set_backend(backend)
    found = CALLS[name]()
    return (found if isinstance(found, np.ndarray) else heap.from_typed_array(found.data)).ravel()


def check_against_numpy(name, backend):
    tolerance = 1e-3 if backend == "webgl" else 0
    assert np.abs(result(name, "numpy").astype(float) - result(name, backend)).max() <= tolerance


def mean_difference(name, backend, theirs):
    """Between a peer's result and ours, in levels of 0..255."""
    difference = np.abs(result(name, backend).astype(float) - heap.from_typed_array(theirs))
    return float(difference.mean()) * (255 if name == "letterbox" else 1)


def peak_bytes(name):
    tracemalloc.start()
    run(name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
