"""The kernels on YUV planes, in shapes and turns of which no one browser can make them all."""

import itertools

import numpy as np
import pytest

import pixlift
from pixlift.core.colour import BT2020, HLG, PQ, Colour
from pixlift.core.frame import frame_of
from pixlift.core.orientation import Orientation
from pixlift.core.yuv import Blocks, Planes, YuvPixels, colours_of, pixels_of_planes
from pixlift.host.browser.sources.video_colours import MATRICES
from tests.harness.samples import assert_same, noise, on_numpy
from tests.harness.video_tools import (
    BLOCKS,
    assert_converted,
    hdr_signal,
    noisy_planes,
    planes_from_rgb,
)

pytestmark = pytest.mark.backends("numpy", "wasm")


def planes_of(yuva, block=(1, 1), matrix="bt709", full_range=False):
    chroma = yuva[:: block[0], :: block[1], 1:3].copy()
    blocks = Blocks(block[0] - 1), Blocks(block[1] - 1)
    colours = colours_of(MATRICES[matrix], full_range)
    return YuvPixels(yuva[..., :1].copy(), chroma, yuva[..., 3:].copy(), blocks, colours)


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("matrix", ["smpte170m", "bt709", "bt2020-ncl"])
def test_colours_all_over_the_cube_follow_the_formula(matrix, full_range):
    levels = np.uint8([*range(0, 256, 5), 1, 16, 128, 235, 254])
    cube = np.stack(np.meshgrid(np.arange(256, dtype="u1"), levels, levels, 255), -1)
    yuva = cube.astype("u1").reshape(256, -1, 4)
    taken = frame_of(planes_of(yuva, (1, 1), matrix, full_range))
    assert_converted(np.asarray(taken), yuva[..., :3], matrix, full_range)
    assert_same(np.asarray(taken), on_numpy(np.asarray, taken))


@pytest.mark.parametrize("form", ["I420A", "I422", "I444"])
def test_every_turn_at_odd_and_even_sizes(form):
    sizes = [(1, 1), (2, 3), (5, 16), (17, 18), (34, 35), (3, 49)]
    for size, degrees, flip in itertools.product(sizes, (0, 90, 180, 270), (False, True)):
        yuva = noisy_planes(form, *size)[1]
        taken = frame_of(planes_of(yuva, BLOCKS[form]).upright(Orientation.of_frame(degrees, flip)))
        upright = np.rot90(yuva, -degrees // 90)[:, :: -1 if flip else 1]
        rgba = pixlift.from_pixels(taken, 4)
        assert_converted(rgba[..., :3], upright[..., :3])
        assert_same(rgba[..., 3], upright[..., 3])
        assert_same(rgba, on_numpy(pixlift.from_pixels, taken, 4))


@pytest.mark.parametrize("degrees", [0, 180])
def test_an_op_that_converts_only_a_part_gives_what_it_would_of_the_whole(degrees):
    yuva = noisy_planes("I420", 75, 131)[1]
    taken = frame_of(planes_of(yuva, (2, 2)).upright(Orientation.of_frame(degrees, False)))
    rgb, shares = np.asarray(taken), noise((12, 4), "float32") / 200 - 0.1
    corners = np.sort(shares.reshape(-1, 2, 2), axis=1).reshape(-1, 4) * (131, 75, 131, 75)
    recipes = [
        *(("pillow", "bicubic"), ("pillow", "nearest"), ("opencv", "bilinear")),
        *(("opencv", "area"), ("tensorflow", "bilinear")),
    ]
    for (like, method), size in itertools.product(recipes, [(9, 40), (40, 9), (90, 150)]):
        prepare = pixlift.Preprocessor(size, like=like, method=method, center_crop=7, pad_value=9)
        assert_same(prepare(taken, corners).batch, prepare(rgb, corners).batch)
        assert_same(*(pixlift.resize(image, size, method, like=like) for image in (taken, rgb)))
    for boxes, method in itertools.product([shares, *shares[:, None]], ("bilinear", "nearest")):
        assert_same(
            *(pixlift.crop_and_resize(i, boxes, None, (8, 11), method) for i in (taken, rgb))
        )


@pytest.mark.parametrize(("transfer", "code"), [("hlg", HLG), ("pq", PQ)])
def test_hdr_gives_back_the_sdr_that_was_mapped_into_it(transfer, code):
    def converted(sdr):
        samples = np.dstack(planes_from_rgb(hdr_signal(sdr, transfer), 9, False, 10))
        planes = Planes(samples[..., :1], samples[..., 1:], None, (0, 0), 10)
        return np.asarray(pixels_of_planes(planes, Colour(BT2020, code, BT2020), Orientation()))

    # One step of a 10-bit sample moves a vivid colour's channel by more, if that is darker still.
    levels = np.arange(40, 201, 10)
    cube = np.stack(np.meshgrid(levels, levels, levels), -1).reshape(len(levels), -1, 3)
    for sdr in (cube, cube // 5, 0 * cube):
        assert np.abs(converted(sdr) - sdr).max() <= 6
    greys = converted(np.arange(256, 480, 16.0).repeat(3).reshape(1, -1, 3) - 1)[0, :, 0]
    assert (greys[0] >= 235, greys[-1], np.diff(greys.astype(int)).min()) == (True, 255, 0)


@pytest.mark.parametrize("bits", [8, 10])
def test_hdr_is_the_same_on_every_backend_in_every_shape(bits):
    dtype = np.uint8 if bits == 8 else np.uint16
    for (height, width), shifts in itertools.product([(1, 1), (3, 63), (4, 130)], [(0, 1), (1, 1)]):
        luma = noise((height, width, 1), dtype) >> (8 * dtype().itemsize - bits)
        chroma = luma[:: 1 << shifts[0], :: 1 << shifts[1]][::-1].repeat(2, 2) ^ dtype([5, 77])
        how = Planes(luma, chroma, None, shifts, bits), Colour(BT2020, HLG, BT2020), Orientation()
        assert_same(
            np.asarray(pixels_of_planes(*how)), np.asarray(on_numpy(pixels_of_planes, *how))
        )
