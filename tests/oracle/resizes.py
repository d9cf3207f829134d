"""Pillow's, OpenCV's and TensorFlow's resizes."""

import itertools
import os
import pickle
import subprocess
import sys
import tempfile

import numpy as np
from PIL import Image

from tests.harness.samples import digest, noise, subsample

PILLOW_METHODS = ("nearest", "box", "bilinear", "hamming", "bicubic", "lanczos")
# From and to. They shrink, grow and do both, keep an axis, halve exactly, and have single pixels.
SMALL = [
    ((23, 31), (7, 9)),
    ((41, 12), (6, 9)),
    ((5, 6), (11, 13)),
    ((19, 5), (6, 12)),
    ((6, 27), (13, 8)),
    ((9, 20), (9, 7)),
    ((20, 9), (7, 9)),
    ((12, 20), (6, 10)),
    ((4, 5), (4, 5)),
    ((1, 1), (3, 2)),
    ((14, 17), (1, 1)),
    ((330, 3), (5, 4)),
]
LARGE = [((1080, 1920), (224, 224)), ((640, 427), (383, 256)), ((99, 131), (301, 400))]


def pillow(image, size, method):
    def resized(array):
        return np.asarray(
            Image.fromarray(array).resize(size[::-1], Image.Resampling[method.upper()])
        )

    if image.ndim == 3 and image.dtype == np.float32:
        return np.dstack([resized(plane) for plane in image.transpose(2, 0, 1)])
    return resized(image)


def in_pillow_12(calls):
    with tempfile.TemporaryDirectory() as folder:
        install = ["-m", "pip", "install", "--quiet", "--target", folder, "pillow==12.3.0"]
        subprocess.run([sys.executable, *install], check=True)
        code = (
            "import pickle, sys, PIL; from tests.oracle.resizes import pillow;"
            "assert PIL.__version__ == '12.3.0';"
            "pickle.dump([pillow(*call) for call in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)"
        )
        environment = os.environ | {"PYTHONPATH": folder}
        command = [sys.executable, "-c", code]
        return pickle.loads(
            subprocess.check_output(command, input=pickle.dumps(calls), env=environment)
        )


def opencv(image, size, method):
    import cv2

    flag = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "area": cv2.INTER_AREA}
    return cv2.resize(image, size[::-1], interpolation=flag[method])


def tensorflow(image, size, method, sampling):
    import tensorflow as tf

    batch = image.reshape(1, *image.shape[:2], -1)
    if sampling == "half_pixel":
        resized = tf.image.resize(batch, size, method)
    else:
        old = tf.compat.v1.image
        op = old.resize_bilinear if method == "bilinear" else old.resize_nearest_neighbor
        resized = op(batch, size, align_corners=sampling == "align_corners")
    return resized.numpy().reshape(*size, *image.shape[2:])


def describe(like, methods, samplings=("half_pixel",)):
    channels = itertools.cycle([(), (3,), (4,), (3,), (4,) if "pillow" in like else (2,)])
    dtypes = ("uint8",) if like == "pillow12" else ("uint8", "float32")
    grid = itertools.product(methods, samplings, dtypes, SMALL + LARGE)
    for seed, (method, sampling, dtype, (old, size)) in enumerate(grid):
        exact = (
            like == "tensorflow" or "nearest" in method or (dtype == "uint8" and method != "area")
        )
        large = (old, size) in LARGE
        if dtype == "float32" and seed % 2 and not large:
            continue
        shape = [*old, *((3,) if old[0] > 1000 else next(channels))]
        arguments = {"size": size, "method": method, "like": like, "sampling": sampling}
        yield {
            "image": [shape, dtype, seed],
            "arguments": arguments,
            "exact": exact,
            "large": large,
        }


def stored(case, result):
    if not case["large"]:
        return case, result
    return case, digest(result) if case["exact"] else subsample(result)


def cases():
    def call(case):
        return noise(*case["image"]), case["arguments"]["size"], case["arguments"]["method"]

    for case in describe("pillow", PILLOW_METHODS):
        yield stored(case, pillow(*call(case)))
    older = list(describe("pillow12", PILLOW_METHODS))
    yield from map(stored, older, in_pillow_12([call(case) for case in older]))
    for case in describe("opencv", ("nearest", "bilinear", "area")):
        yield stored(case, opencv(*call(case)))
    for case in describe(
        "tensorflow", ("nearest", "bilinear"), ("half_pixel", "align_corners", "asymmetric")
    ):
        yield stored(case, tensorflow(*call(case), case["arguments"]["sampling"]))
