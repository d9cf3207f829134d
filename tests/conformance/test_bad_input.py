"""Wrong types, shapes and values, thrown at every argument of every public function.

A call either raises one of the documented errors and names an argument that was changed, or gives
what the NumPy backend gives. Either way the caller's arrays stay as they were.
"""

import inspect
import random
import re
import warnings

import numpy as np
import pytest

import pixlift
from pixlift import PixliftWarning, registry
from tests.harness import inside
from tests.harness.js_tools import bytes_of, evaluate, js
from tests.harness.samples import assert_same, fixture, noise, raw_source

pytestmark = [
    pytest.mark.environments("desktop", "chromium-page", "firefox-worker"),
    pytest.mark.backends("numpy", "wasm"),
]

NAN, INF = float("nan"), float("inf")


def strange_values():
    loop = []
    loop.append(loop)
    values = [
        *(None, True, 0, 1, 2, -1, 2**31, 2**64, -(10**400), 0.5, 3.0, 1e300, NAN, INF, -INF, 1j),
        *("", "nearest", "opencv", "float32", "x" * 1000, b"", b"bytes", object(), len, str, ...),
        *(
            [],
            [[]],
            [None],
            ["a", "b"],
            [[1, 2], [3]],
            [1, 2],
            (3, 3),
            (2.0, 2.0),
            [0, 0, 1, 1],
            loop,
        ),
        *((10**9, 10**9), (1, 2**40), (10**400, 1), [[0, 0, 1e30, 1]], [[NAN] * 4], [[1, 1, 0, 0]]),
        *([[[0] * 2000] * 2000] * 2000, range(10**30), range(2), {1, 2}, iter([1, 2])),
        *({}, {"data": None}, {"data": b"1234", "width": 10**400, "height": 1}, {1: 2}),
        *(np.float32(2), np.int8(-3), np.uint64(2), np.array(3), np.array(["a"]), np.array([None])),
        *(np.zeros(0), np.zeros((0, 4)), np.zeros((3, 0, 3), "u1"), np.zeros((0, 2, 2, 3), "u1")),
        *(np.zeros((1,) * 7), np.zeros((2, 2, 3), complex), np.zeros((2, 4), "M8[s]")),
        *(
            noise((1, 1)),
            noise((3, 4, 1)),
            noise((3, 4, 2)),
            noise((2, 3, 4, 3)),
            noise((4, 4, 3), "f8"),
        ),
        *(np.full((2, 4), NAN, "f4"), np.full((3, 3, 3), INF, "f4"), np.ones((2, 2, 3), bool)),
        *(
            np.broadcast_to(np.uint8(1), (30_000, 30_000, 2)),
            np.broadcast_to(np.uint8(9), (3, 5, 3)),
        ),
        *(np.ma.masked_equal(noise((2, 4)), 1), noise((3, 4, 3), "f4").astype(">f4")),
    ]
    if inside.environment != "desktop":
        code = [
            *("null", "{}", "[]", "[2, 2]", "[[0, 0, 1, 1]]", "[{}, null]", "new Array(2 ** 31)"),
            *("((a) => (a.push(a), a))([])", "() => 1", "new Map()", "new Blob(['x'])", "Symbol()"),
            *(
                "new Uint8Array(4)",
                "new Float32Array([2, 2])",
                "new ArrayBuffer(4)",
                "new ImageData(2, 1)",
            ),
            "{ data: 1, width: 1, height: 1 }",
        ]
        values += map(evaluate, code)
    return values


def preprocess(image, boxes, **options):
    return pixlift.Preprocessor(**options)(image, boxes).batch


def map_back(boxes, points, row):
    prepared = pixlift.Preprocessor((4, 4), fit="letterbox")(noise((5, 9, 3)))
    return np.append(prepared.boxes_to_source(boxes, row), prepared.points_to_source(points, row))


def from_config(**arguments):
    return pixlift.Preprocessor.from_config(**arguments)(noise((9, 9, 3))).batch


def from_hugging_face(**config):
    return from_config(config=config)


def from_timm(**config):
    return from_config(config={"pretrained_cfg": config})


def use_registry(name, factory, priority, op, backend, kernel):
    backends, kernels = dict(registry.backends), dict(registry._kernels)
    try:
        pixlift.register_backend(name, factory, priority=priority)
        pixlift.register_kernel(op, backend, kernel)
        assert pixlift.get_kernel(op, backend) is kernel
        pixlift.unregister_kernel(op, backend)
    finally:
        for table, saved in ((registry.backends, backends), (registry._kernels, kernels)):
            table.clear()
            table.update(saved)


async def run_model(model, runtime, providers, inputs):
    session = await pixlift.onnx.Session.load(model, runtime=runtime, providers=providers)
    try:
        return (await session.run(inputs))["logits"]
    finally:
        await session.close()


async def use_context(height, width, encoding, data, channels, unit, shader, timeout):
    context = registry.backends["webgl"].instance.context
    context.float_encoding(channels)
    with context.texture(height, width, encoding) as target, context.upload(data) as texture:
        texture.bind(unit)
        context.run(shader, target)
        await target.read_async(timeout)


IMAGE, BOXES = noise((5, 6, 3)), np.float32([[0.1, 0.2, 0.9, 0.7], [0, 0, 1, 1]])
READING = {
    "source": raw_source(noise((2, 3, 4))),
    "num_channels": 3,
    "dtype": "uint8",
    "display_size": False,
    "out": None,
}
CALLS = {
    "from_pixels": (pixlift.from_pixels, READING),
    "from_pixels_async": (pixlift.from_pixels_async, READING | {"timeout": 1}),
    "crop_and_resize": (
        pixlift.crop_and_resize,
        {
            "image": IMAGE,
            "boxes": BOXES,
            "box_indices": [0, 0],
            "crop_size": (3, 4),
            "method": "bilinear",
            "extrapolation_value": 0,
            "out": None,
        },
    ),
    "resize": (
        pixlift.resize,
        {
            "image": IMAGE,
            "size": (3, 4),
            "method": "bilinear",
            "like": "pillow",
            "sampling": "half_pixel",
            "out": None,
        },
    ),
    "non_max_suppression": (
        pixlift.non_max_suppression,
        {
            "boxes": BOXES,
            "scores": [1, 2],
            "iou_threshold": 0.5,
            "score_threshold": 0,
            "max_boxes": 5,
            "classes": [0, 1],
        },
    ),
    "Preprocessor": (
        preprocess,
        {
            "image": IMAGE,
            "boxes": [[1, 1, 4, 7]],
            "size": 4,
            "fit": "shortest_edge",
            "longest_edge": 9,
            "center_crop": 3,
            "pad_to_multiple": 2,
        }
        | {
            "pad_value": 0,
            "method": "bilinear",
            "like": "pillow",
            "scale": 1,
            "mean": 0,
            "std": 1,
            "channel_order": "RGB",
            "layout": "NCHW",
            "dtype": "f4",
        },
    ),
    "Prepared": (map_back, {"boxes": BOXES, "points": [1, 2], "row": 0}),
    "from_config": (
        from_config,
        {"config": {"size": 4}, "processor_type": "vit", "like": "pillow"},
    ),
    "Hugging Face's values": (
        from_hugging_face,
        {
            "image_processor_type": "CLIPImageProcessor",
            "size": 5,
            "crop_size": 4,
            "resample": 2,
            "do_resize": True,
            "image_mean": 0.5,
            "rescale_factor": 1,
        },
    ),
    "timm's values": (
        from_timm,
        {
            "input_size": [3, 4, 4],
            "crop_pct": 0.9,
            "crop_mode": "center",
            "interpolation": "bicubic",
            "std": 1,
        },
    ),
    "registry": (
        use_registry,
        {
            "name": "mine",
            "factory": dict,
            "priority": -1,
            "op": "Op",
            "backend": "mine",
            "kernel": len,
        },
    ),
    "set_backend": (pixlift.set_backend, {"name": "numpy"}),
}


async def attempt(function, arguments, backend):
    pixlift.set_backend(backend)
    with warnings.catch_warnings(action="ignore", category=PixliftWarning):
        result = function(**arguments)
        result = await result if inspect.isawaitable(result) else result
    return bytes_of(result) if hasattr(result, "colorSpace") else result


async def check(function, good, named=None, errors=(TypeError, ValueError)):
    """Change each argument to each value, and then seeded pairs of them."""
    backend, values, chance = pixlift.get_backend(), strange_values(), random.Random(1)
    changes = [{name: value} for name in good for value in values]
    for _ in range(300 * (len(good) > 1)):
        changes.append({name: chance.choice(values) for name in chance.sample(sorted(good), 2)})
    problems, refused = [], 0
    await attempt(function, good, backend)
    for change in changes:
        arguments = good | change
        arrays = [
            v for k, v in arguments.items() if k != "out" and type(v) is np.ndarray and v.size < 999
        ]
        before = [array.tobytes() for array in arrays]
        try:
            result = await attempt(function, arguments, backend)
            if isinstance(result, np.ndarray) and "out" not in change:
                assert_same(result, await attempt(function, arguments, "numpy"))
        except Exception as error:
            refused += 1
            if not (isinstance(error, errors) and re.search(named or "|".join(change), str(error))):
                shown = {
                    name: f"{type(value).__name__} {value if type(value) in (int, float, tuple) else ''}"[
                        :40
                    ]
                    for name, value in change.items()
                }
                problems.append(f"{shown}: {error!r}"[:260])
        assert [array.tobytes() for array in arrays] == before
    pixlift.set_backend(backend)
    assert not problems, "\n".join([f"{len(problems)} calls:", *problems[:14]])
    assert refused > len(changes) / 4


# A value that is fine in itself may be reported by way of the argument that it does not fit.
RELATED = {
    "crop_and_resize": "image|box|crop_size|method|extrapolation_value|out",
    "non_max_suppression": "boxes|scores|threshold|classes",
    "Hugging Face's values": "config|size",
    "timm's values": "config|size",
    "from_config": "config|processor_type|like",
}


@pytest.mark.parametrize("name", CALLS)
async def test_functions_that_run_anywhere(name):
    function, good = CALLS[name]
    await check(function, good, RELATED.get(name))


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_drawing():
    await check(pixlift.to_pixels, {"image": IMAGE, "max_value": 255})
    await check(
        pixlift.draw, {"image": IMAGE, "canvas": js.OffscreenCanvas.new(1, 1), "max_value": 255}
    )


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_reading_files():
    png = bytes.fromhex(fixture("image_files")[0][0]["hex"])
    good = {"file": png, "num_channels": 3, "color_profile": False}
    await check(
        pixlift.read_image,
        good,
        "file|num_channels|color_profile|fetch|decode",
        (TypeError, ValueError, OSError),
    )


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_frames():
    for value in strange_values():
        with pytest.raises(TypeError, match="video_or_stream"):
            pixlift.frames(value)


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_the_onnx_bridge():
    names, graphs = fixture("onnx_graphs")
    good = {
        "model": graphs[str(names.index("mean colour"))].tobytes(),
        "runtime": await evaluate(
            "import(new URL('/onnx/ort.wasm.bundle.min.mjs', location.href))"
        ),
        "providers": ["wasm"],
        "inputs": {"pixel_values": np.ones((1, 3, 224, 224), "f4")},
    }
    await check(
        run_model,
        good,
        "model|runtime|providers|inputs|fetch",
        (TypeError, ValueError, OSError, RuntimeError),
    )


@pytest.mark.browser
@pytest.mark.backends("webgl")
async def test_the_webgl_context():
    good = {
        "height": 2,
        "width": 2,
        "encoding": "rgba8",
        "data": IMAGE,
        "channels": 4,
        "unit": 0,
        "timeout": 5,
    }
    good["shader"] = "void main() { gl_FragColor = vec4(1.0); }"
    await check(
        use_context,
        good,
        "|".join([*good, "source"]),
        (TypeError, ValueError, TimeoutError, pixlift.webgl.ShaderError),
    )
