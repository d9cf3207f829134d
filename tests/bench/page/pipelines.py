"""The steps round a model: their inputs, our calls, and the peers that are in Python."""

import js
import numpy as np

import pixlift

random = np.random.default_rng(0)
rgb = pixlift.from_pixels(js.frame)
backdrop = rgb[::-1].copy()


def smooth(channels, side, cells):
    """(channels, side, side) of blobs, as a model's outputs are."""
    coarse = random.normal(0, 1, (cells, cells, channels)).astype(np.float32)
    return np.ascontiguousarray(pixlift.resize(coarse, (side, side), "bicubic").transpose(2, 0, 1))


def face():
    """From a tilted square of about 224 pixels to 112²."""
    angle, gain = random.uniform(-0.5, 0.5), random.uniform(0.4, 0.6)
    turn = gain * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return np.column_stack([turn, 56 - turn @ random.uniform(200, (1720, 880))])


INPUTS = {
    "rgb": rgb,
    "faces": np.array([face() for _ in range(16)]),
    "page": pixlift.estimate_transform(
        [(310, 90), (1660, 40), (1750, 1030), (220, 980)],
        [(0, 0), (1400, 0), (1400, 1000), (0, 1000)],
        "perspective",
    ),
    "mask": np.uint8(smooth(1, 960, 48)[0] > 0.8),
    "alpha": 1 / (1 + np.exp(-4 * smooth(1, 256, 6)[0])),
    "logits": smooth(21, 128, 12),
}
prepared = pixlift.Preprocessor((512, 512))(rgb[:720, :1280])


def stretched(values, length, axis):
    old = values.shape[axis]
    places = ((np.arange(length) + 0.5) * old / length - 0.5).clip(0, old - 1)
    low = places.astype(int)
    t = np.expand_dims(np.float32(places - low), 1 - axis)
    below = values.take(low, axis)
    return below + (values.take(np.minimum(low + 1, old - 1), axis) - below) * t


def blend_in_numpy():
    share = stretched(stretched(INPUTS["alpha"], 1920, 1), 1080, 0)
    mixed = np.subtract(rgb, backdrop, dtype=np.float32)
    mixed *= share.repeat(3).reshape(mixed.shape)  # faster than broadcasting over three values
    mixed += backdrop
    mixed += 0.5
    return mixed.astype(np.uint8)


def resize_and_argmax():
    logits = np.ascontiguousarray(INPUTS["logits"].transpose(1, 2, 0))
    return np.int32(pixlift.resize(logits, (720, 1280), like="tensorflow").argmax(axis=2))


CALLS = {
    "warp faces": lambda: pixlift.warp(rgb, INPUTS["faces"], (112, 112)),
    "warp page": lambda: pixlift.warp(rgb, INPUTS["page"], (1000, 1400)),
    "blur": lambda: pixlift.blur(rgb, 12),
    "regions": lambda: pixlift.find_regions(INPUTS["mask"]).label_image,
    "blend": lambda: pixlift.blend(rgb, backdrop, INPUTS["alpha"]),
    "labels": lambda: prepared.masks_to_source(INPUTS["logits"], argmax=True),
    "blend in NumPy": blend_in_numpy,
    "resize and argmax": resize_and_argmax,
}
