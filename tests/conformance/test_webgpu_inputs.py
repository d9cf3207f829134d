"""From a Frame to a model's input on WebGPU, which must give the CPU's bits."""

import copy
import dataclasses
import gc
import itertools
import pickle
import weakref
from contextlib import contextmanager

import numpy as np
import pytest

import pixlift
from pixlift import Frame, Preprocessor
from pixlift.backends import webgpu
from pixlift.backends.webgpu import pictures, tables
from pixlift.core import HeldPixels
from pixlift.core.frame import frame_of
from pixlift.core.orientation import Orientation
from pixlift.core.yuv import Blocks, YuvPixels, colours_of
from pixlift.geometry.like import LIBRARIES
from pixlift.geometry.plans import Request
from pixlift.host.engine import GpuTensor
from pixlift.preprocess.configs.families import FAMILIES
from tests.harness.configs import SETTINGS, config_of, images_of, summary
from tests.harness.gpu_tools import WEBGPU, WEBGPU_ONCE
from tests.harness.js_tools import evaluate
from tests.harness.kernels import using_kernel
from tests.harness.samples import assert_same, fixture, noise, on_numpy, raw_source, stored_cases
from tests.harness.video_tools import BLOCKS, colour_space, noisy_frame

pytestmark = WEBGPU_ONCE

RAW = {"dtype": np.uint8, "layout": "NHWC"}
IMAGE = noise((30, 47, 3))
EXACT = [
    (like, method)
    for like, library in LIBRARIES.items()
    for method in library.methods
    if (like, method) not in (("opencv", "area"), ("tensorflow", "bilinear"))
]
# What goes up beside the planes: how they lie, and where each item is.
DESCRIPTIONS = 300


async def from_gpu(prepared):
    tensor, gpu = prepared._on_gpu(), webgpu.running().gpu
    assert tensor, "it was left to the CPU"
    try:
        return await gpu.read(tensor)
    finally:
        gpu.release(tensor.buffer)


async def assert_as_on_cpu(prepared):
    assert_same(await from_gpu(prepared), prepared.batch)


async def texture_of(frame):
    backend, (height, width, _) = webgpu.running(), frame.shape
    buffer = evaluate(
        """(gpu, texture) => {
          const buffer = gpu.buffer(256 * texture.height);
          gpu.commands.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 256 }, texture);
          return buffer;
        }""",
        backend.gpu.js,
        pictures.uploaded(backend, frame._pixels),
    )
    rows = await backend.gpu.read(GpuTensor(buffer, np.dtype(np.uint8), (height, 64, 4)))
    backend.gpu.release(buffer)
    return rows[:, :width]


def counted(name):
    return webgpu.running().gpu.counts()[name]


def declined():
    return webgpu.running().declined["_Prepare"]


async def taken(form, height, width, options=""):
    video_frame = noisy_frame(form, height, width, f"{colour_space('bt709')}, {options}")[0]
    try:
        return await pixlift.snapshot(video_frame)
    finally:
        video_frame.close()


def random_frame(random, seed):
    """Planes or bytes, in each of the ways in which a Frame may hold them."""
    height, width = random.integers(1, 60, 2).tolist()
    samples = noise((height, width, 4), seed=seed)
    if seed % 2:
        layouts = samples, samples[..., :3], samples[..., 2::-1], samples[..., :3].copy()
        return frame_of(HeldPixels(layouts[seed // 2 % 4]))
    down, across = random.integers(0, 2, 2).tolist()
    chroma = samples[:: 1 << down, :: 1 << across, 1:3].copy()
    if random.integers(2):
        chroma = np.moveaxis(np.moveaxis(chroma, 2, 0).copy(), 0, 2)
    alpha = samples[..., 3:].copy() if seed % 3 == 0 else None
    colours = colours_of(int(random.choice([1, 6, 9])), bool(random.integers(2)))
    planes = YuvPixels(
        samples[..., :1].copy(), chroma, alpha, (Blocks(down), Blocks(across)), colours
    )
    return frame_of(planes.upright(Orientation(*map(bool, random.integers(0, 2, 3)))))


async def test_resizes_equal_their_libraries():
    seen = set()
    for case, expected in stored_cases("resizes") + stored_cases("torchvision_resizes"):
        (shape, dtype, _), how = case["image"], dict(case["arguments"])
        recipe = how["like"], how["method"]
        is_plain = how.pop("sampling") == "half_pixel" and shape[2:] in ([], [1], [3])
        if is_plain and dtype == "uint8" and not case["large"] and recipe in EXACT:
            batch = await from_gpu(Preprocessor(**how, **RAW)(Frame(noise(*case["image"]))))
            assert_same(batch[0], np.broadcast_to(np.atleast_3d(expected), batch.shape[1:]))
            seen.add(recipe)
    assert seen == set(EXACT)


async def test_each_family_equals_its_processor():
    """On three of the small settings, which differ from one family to the next."""
    table, count = {case["name"]: case["runs"] for case in fixture("processors")[0]}, 0
    for number, (name, family) in enumerate(FAMILIES.items()):
        for run in [run for run in table[name] if "setting" in run][number % 5 :: 5]:
            like = ("pillow", "torchvision")[count % 2]
            if family.floats or not (theirs := run["results"][like]):
                continue
            change, shapes = SETTINGS[run["setting"]]
            config = config_of(name, change)
            if "max_size" not in family.defaults:
                config.pop("max_size", None)
            try:
                preprocessor = Preprocessor.from_config(config, like=like)
            except ValueError:  # test_from_config.py says which are refused
                continue
            frames = [Frame(image) for image in images_of(shapes)]
            if np.prod(theirs["shape"]) < 100_000:
                batch = await from_gpu(preprocessor.many(frames))
                assert summary(batch, None)["digest"] == theirs["digest"], (like, config)
                count += 1
    assert count > 60


@WEBGPU
async def test_random_batches_equal_the_cpus():
    random, before = np.random.default_rng(7), declined()
    for seed in range(10 * len(EXACT)):
        like, method = EXACT[seed % len(EXACT)]
        order = str(random.choice(["RGB", "BGR", "L"]))
        channels = () if order == "L" else 3
        values = [
            {"dtype": "uint8", "pad_value": random.integers(0, 256, channels)},
            {"mean": random.random(channels), "std": random.random(channels) + 0.1},
            {"scale": random.normal(), "mean": -0.0, "pad_value": 255 * random.random(channels)},
        ][random.integers(3)]
        preprocessor = Preprocessor(
            random.integers(1, 50, 2),
            fit=str(random.choice(["stretch", "letterbox"])),
            center_crop=random.integers(1, 50, 2) if random.random() < 0.3 else None,
            method=method,
            like=like,
            channel_order=order,
            background=random.integers(0, 256, 3) if random.random() < 0.6 else None,
            layout=str(random.choice(["NCHW", "NHWC"])),
            **values,
        )
        frames = [random_frame(random, seed + 1001 * more) for more in range(3)]
        boxes = np.sort(random.uniform(-9, 65, (4, 2, 2)), axis=1).reshape(4, 4)
        kind = random.integers(3)
        await assert_as_on_cpu(
            preprocessor(frames[0], (None, boxes)[kind]) if kind < 2 else preprocessor.many(frames)
        )
    assert declined() == before


def test_wasms_tables_are_numpys():
    random, uint8 = np.random.default_rng(2), np.dtype(np.uint8)
    for like, method in EXACT * 8:
        old, new = map(tuple, (random.integers(1, 40, (2, 2)) ** random.integers(1, 3)).tolist())
        window = range(new[0] // 3, new[0]), range(new[1])
        plan, rows, columns = LIBRARIES[like].job(Request(old, new, 3, uint8, method), window)
        for rule, axis in ((plan.down, rows), (plan.across, columns)):
            ours, expected = (
                pixlift.get_kernel("_Weights", name)(None, plan=plan, rule=rule, axis=axis)
                for name in ("wasm", "numpy")
            )
            assert_same(ours.rows, expected.rows)
            assert ours[1:] == expected[1:]


async def test_far_boxes_an_edited_frame_and_more_frames_than_are_kept():
    preprocessor, frame = Preprocessor((6, 7), pad_value=9), Frame(IMAGE)
    far = [[1e30, -1e30, 1e30, -1e30], [-1e12, 3, -1e12, 9], [-900, -700, 800, 600], [1, 2, 8, 8]]
    await assert_as_on_cpu(preprocessor(frame, far))
    assert_same(
        await from_gpu(preprocessor(frame.blur(2))), preprocessor(pixlift.blur(IMAGE, 2)).batch
    )
    await assert_as_on_cpu(preprocessor.many([Frame(noise((9, 9, 3), seed=n)) for n in range(20)]))


async def test_one_upload_of_a_browsers_frame_serves_the_model_and_the_screen():
    preprocessor = Preprocessor((9, 12), background=(0, 90, 200))
    turns = "", "rotation: 90", "rotation: 180, flip: true", "rotation: 270, flip: true"
    for form, turn in itertools.product(BLOCKS, turns):
        frame = await taken(form, 17, 35, turn)
        planes, prepared = frame._pixels.planes, preprocessor(frame)
        batch, before = await from_gpu(prepared), counted("uploaded")
        rgba = await texture_of(frame)
        assert counted("uploaded") == before
        assert frame._pixels.planes is planes, "the CPU turned them"
        assert_same(batch, prepared.batch)
        assert_same(rgba, np.dstack([frame, np.full(frame.shape[:2], 255, np.uint8)]))
    assert pictures.uploaded(webgpu.running(), HeldPixels(IMAGE, is_borrowed=True)) is None


async def test_a_steady_loop_sends_up_a_1080p_frames_planes_and_no_table():
    preprocessor = Preprocessor(256, fit="shortest_edge", center_crop=224, mean=0.45, std=0.22)
    sent, held = [], []
    for _ in range(2):
        prepared, before = preprocessor(await taken("NV12", 1080, 1920)), counted("uploaded")
        await assert_as_on_cpu(prepared)
        sent.append(counted("uploaded") - before - 1920 * 1080 * 3 // 2)
        held.append(counted("held"))
    assert 0 < sent[1] < DESCRIPTIONS < sent[0]
    assert held[1] <= held[0]


async def test_boxes_that_move_share_tables_and_full_tables_start_again():
    preprocessor, frame = Preprocessor((8, 8), method="lanczos"), Frame(IMAGE)
    await assert_as_on_cpu(preprocessor(frame, [[0, 0, 20, 13]]))
    before = counted("uploaded")
    await assert_as_on_cpu(preprocessor(frame, [[5, -3, 18, 17]]))
    assert counted("uploaded") - before < DESCRIPTIONS
    usual, tables._BYTES = tables._BYTES, 5000
    try:
        for side in range(20, 30):
            await assert_as_on_cpu(preprocessor(frame, [[0, 0, side, side + 1]]))
        before = declined()
        prepared = preprocessor(frame, [[0, 0, side, side] for side in range(20, 30)])
        assert (prepared._on_gpu(), declined()) == (None, before + 1)
    finally:
        tables._BYTES = usual


def test_what_a_shader_cannot_do_exactly_is_counted_and_left_to_wasm():
    frame, plain = Frame(IMAGE), Preprocessor((8, 8))
    photo = frame_of(HeldPixels(np.zeros((3000, 4000, 3), np.uint8)))
    for preprocessor, image, parts in (
        (Preprocessor((8, 8), like="tensorflow"), frame, {}),
        (Preprocessor((8, 8), like="opencv", method="area"), frame, {}),
        (plain, frame, {"quads": [[[1, 2], [30, 4], [28, 20], [2, 18]]]}),
        (plain, frame, {"matrices": [np.eye(3)]}),
        (plain, frame, {"boxes": [[0, 0, 9000, 5]]}),
        (Preprocessor((1, 9000)), frame, {}),
        (plain, photo, {}),
    ):
        before = declined()
        prepared = preprocessor(image, **parts)
        assert (prepared._on_gpu(), declined()) == (None, before + 1)
        assert_same(prepared.batch, preprocessor(np.asarray(image), **parts).batch)
    assert pixlift.diagnostics()["backends"]["webgpu"]["declined"]["_Prepare"] == declined()


def test_what_may_change_is_prepared_at_once_and_so_is_all_on_another_backend():
    preprocessor, before = Preprocessor((8, 8)), declined()
    rgba = noise((9, 9, 4))
    at_once = [preprocessor(rgba), preprocessor(raw_source(rgba))]
    at_once += preprocessor.many([Frame(rgba), rgba]), preprocessor(Frame(rgba), [])
    at_once.append(on_numpy(preprocessor, Frame(rgba)))
    with using_kernel("_Prepare", "wasm", lambda _, *, out, **rest: np.full_like(out, 7)):
        at_once.append(preprocessor(Frame(rgba)))
    assert [prepared._on_gpu() for prepared in at_once] == [None] * 6
    assert (at_once[-1].batch == 7).all()
    assert declined() == before


def test_a_prepared_that_waits_behaves_as_any_other():
    preprocessor = Preprocessor((8, 9), fit="letterbox")
    eager = preprocessor(IMAGE)
    for use in (
        lambda prepared: prepared,
        copy.copy,
        copy.deepcopy,
        dataclasses.replace,
        lambda prepared: pickle.loads(pickle.dumps(prepared)),
    ):
        frame = Frame(IMAGE)
        prepared, pixels = preprocessor(frame), weakref.ref(frame._pixels)
        del frame
        assert (prepared._shape, prepared._dtype) == ((1, 3, 8, 9), np.float32)
        assert_same(prepared.pixel_mask, eager.pixel_mask)
        assert pixels()
        assert_same(use(prepared).batch, eager.batch)
        assert pixels() is None
        assert prepared.batch is prepared.batch
        assert prepared._on_gpu() is None, "the batch may have been changed in place"
    assert repr(preprocessor(Frame(IMAGE))) == repr(eager)
    with pytest.raises(AttributeError, match="'Prepared' object has no attribute 'batches'"):
        _ = preprocessor(Frame(IMAGE)).batches
    with pytest.raises(dataclasses.FrozenInstanceError):
        preprocessor(Frame(IMAGE)).batch = eager.batch
    with pytest.raises(ValueError, match="1 GiB"):
        Preprocessor((10_000, 10_000))(Frame(IMAGE))


def test_a_list_of_batches_holds_few_frames_and_a_list_of_frames_few_textures():
    backend, preprocessor = webgpu.running(), Preprocessor((4, 4))
    frames = [Frame(IMAGE) for _ in range(40)]
    batches, sources = [*map(preprocessor, frames)], [weakref.ref(one._pixels) for one in frames]
    held = []
    for frame in frames:
        pictures.uploaded(backend, frame._pixels)
        backend.gpu.js.submit()
        held.append(counted("held"))
    assert held[-1] <= held[10]
    del frames, frame
    gc.collect()
    assert sum(source() is not None for source in sources) == 8
    assert_same(batches[0].batch, batches[-1].batch)


def test_a_texture_is_kept_for_its_array_and_released_with_it():
    backend, labels = webgpu.running(), np.zeros((3, 5), np.uint8)
    texture = backend.gpu.js.texture(5, 3, "r8uint")
    pictures.keep(backend, labels, texture)
    assert pictures.kept(backend, labels) == texture
    assert pictures.kept(backend, labels.copy()) is None
    del labels
    assert backend.gpu.js.texture(5, 3, "r8uint") == texture
    backend.gpu.release(texture)


@contextmanager
def shaders_with(right, wrong):
    gpu = webgpu.running().gpu.js
    evaluate(
        """(gpu, right, wrong) => {
          const { compute } = gpu;
          gpu.compute = (code, ...rest) => compute.call(gpu, code.replace(right, wrong), ...rest);
        }""",
        gpu,
        right,
        wrong,
    )
    try:
        yield
    finally:
        del gpu.compute


async def test_the_backend_stands_down_at_its_start_if_a_shader_is_slightly_wrong():
    usual, preprocessor = webgpu.running(), Preprocessor((8, 8))
    for right, wrong in (("+ 127) / 255", "+ 100) / 255"), ("total = vec3(2)", "total = vec3(1)")):
        waiting = preprocessor(Frame(IMAGE))
        try:
            with shaders_with(right, wrong):
                webgpu._backend = None
                await webgpu.attach(usual.gpu)
            report = pixlift.diagnostics()["backends"]["webgpu"]
            assert report["state"] == "unavailable"
            assert "differently from the CPU" in report["reason"]
            assert (waiting._on_gpu(), preprocessor(Frame(IMAGE))._on_gpu()) == (None, None)
            assert_same(waiting.batch, preprocessor(IMAGE).batch)
        finally:
            webgpu._backend = usual
