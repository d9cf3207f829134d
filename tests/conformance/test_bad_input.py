"""Wrong types, shapes and values, thrown at every argument of every public function.

Each argument has a good value and a rule, taken from the manual. What the rules allow must give the
result of arithmetic. All else must raise a documented error that names the argument.
"""

import sys
from contextlib import suppress

import numpy as np
import pytest

import pixlift
import pixlift.webgl
from pixlift import Preprocessor
from tests.harness import arithmetic, rules
from tests.harness.contracts import Contract
from tests.harness.js_tools import bytes_of, evaluate, js, shown_on
from tests.harness.kernels import fresh_pixlift
from tests.harness.rules import (
    either,
    flag,
    instance,
    integer,
    need,
    need_room,
    no_other,
    number,
    one_of,
    optional,
    per_channel,
    text,
    where,
)
from tests.harness.samples import fixture, noise, over_white, raw_source
from tests.harness.strange import NOTHING, strange_values

pytestmark = [
    pytest.mark.environments("desktop", "chromium-page", "firefox-worker", "webkit-worker"),
    pytest.mark.usually_in("desktop", "chromium-page"),
    pytest.mark.backends("numpy", "wasm"),
]

IMAGE, BOXES = noise((5, 6, 3)), np.float32([[0.11, 0.21, 0.93, 0.72], [0, 0, 1, 1]])
LARGEST = sys.float_info.max
FINITE = number(-LARGEST, LARGEST)
BYTES_OR_FLOATS = ("uint8", "float32")
CROPPABLE = ("uint8", "uint16", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
OUT = (None, optional(instance(np.ndarray)))
LIKE = ("pillow", one_of("pillow", "opencv"))
NEAREST = ("nearest", one_of("nearest"))
READING = {
    "source": (raw_source(noise((2, 3, 4))), rules.source),
    "num_channels": (3, integer(1, 4)),
    "dtype": ("uint8", one_of(*BYTES_OR_FLOATS)),
    "display_size": (False, flag),
    "out": OUT,
}


def shape_by_shortest_edge(size, longest_edge):
    """Of an image twice as wide as it is high."""
    width = min(2 * size, longest_edge or 2 * size)
    need_room(size, width, 3)
    return 1, 3, max(width // 2, 1), width


def warped_items(image, size, **rows):
    return Preprocessor(size)(image, **rows)


def masks_back(**rows):
    return lambda **given: warped_items(IMAGE, (4, 4), **rows).masks_to_source(**given)


def map_back(boxes, points, row):
    prepared = Preprocessor((4, 4), fit="letterbox")(noise((4, 8, 3)))
    return np.append(prepared.boxes_to_source(boxes, row), prepared.points_to_source(points, row))


def mapped_back(boxes, points, row):
    """The letterbox halves the image, and puts it one row down."""
    corners = np.append(boxes, points).reshape(-1, 2)
    return np.float32(np.clip((corners - (0, 1)) * 2, 0, (8, 4))).ravel()


def from_config(config, **options):
    return Preprocessor.from_config(config, **options)(IMAGE).batch


def as_vit(config, **_):
    return Preprocessor(config.get("size", (224, 224)), mean=0.5, std=0.5)(IMAGE).batch


def as_clip(size, crop_size, resample, image_mean, rescale_factor, **_):
    method = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")[resample]
    fit = "shortest_edge" if type(size) is int else "stretch"
    for sides in (rules.size_or_side(size), crop_size):
        need_room(*sides, 3)
    options = {"method": method, "scale": rescale_factor, "mean": image_mean}
    return Preprocessor(size, fit=fit, center_crop=crop_size, **options)(IMAGE).batch


def as_timm(input_size, crop_pct, interpolation, std, **_):
    """In "squash" mode. An even margin keeps torchvision's centre and ours the same."""
    side, std = int(4 / (crop_pct or 0.875)), (0.229, 0.224, 0.225) if std is None else std
    need(np.all(std))
    options = {"method": interpolation or "bicubic", "mean": 0, "std": std}
    if input_size == [1, 2, 3]:
        size = [max(int(side / (crop_pct or 0.875)), 1) for side in (2, 3)]
        need(not np.ptp(std))
        return Preprocessor(size, center_crop=(2, 3), channel_order="L", **options)(IMAGE).batch
    if side == 1:  # torchvision puts the odd pixel of padding after the image
        return np.roll(Preprocessor((1, 1), center_crop=4, **options)(IMAGE).batch, -1, (2, 3))
    return Preprocessor((side, side), center_crop=4, **options)(IMAGE).batch


async def read_snapshot(**arguments):
    return np.asarray(await pixlift.snapshot(**arguments))


CONTRACTS = {
    "snapshot": Contract(
        read_snapshot,
        lambda source, **_: over_white(source),
        source=READING["source"],
        timeout=(1, number(0)),
    ),
    "from_pixels": Contract(pixlift.from_pixels, arithmetic.from_pixels, **READING),
    "from_pixels_async": Contract(
        pixlift.from_pixels_async, arithmetic.from_pixels, **READING, timeout=(1, number(0))
    ),
    "crop_and_resize": Contract(
        pixlift.crop_and_resize,
        arithmetic.crop_and_resize,
        image=(IMAGE, rules.image((3, 4), CROPPABLE)),
        boxes=(BOXES - 0.05, rules.boxes),
        box_indices=(None, optional(rules.vector)),
        crop_size=((3, 4), rules.size),
        method=("bilinear", one_of("bilinear", "nearest")),
        extrapolation_value=(7, either(number(), instance(float))),
        out=OUT,
    ),
    "resize": Contract(
        pixlift.resize,
        arithmetic.resize_nearest,
        image=(IMAGE, rules.image((2, 3, 4))),
        size=((3, 4), rules.size),
        method=NEAREST,
        like=LIKE,
        sampling=("half_pixel", one_of("half_pixel")),
        out=OUT,
    ),
    "non_max_suppression": Contract(
        pixlift.non_max_suppression,
        arithmetic.non_max_suppression,
        boxes=(BOXES, rules.boxes),
        scores=([1, 2], rules.vector),
        iou_threshold=(0.3, number(0, 1)),
        score_threshold=(0, optional(number())),
        max_boxes=(5, optional(integer(0))),
        classes=([4, 4], optional(rules.vector)),
    ),
    "Preprocessor": Contract(
        lambda image, boxes, **options: Preprocessor(**options)(image, boxes).batch,
        arithmetic.preprocess_nearest,
        image=(IMAGE, rules.image((2, 3), BYTES_OR_FLOATS, (1, 3, 4), as_it_looks=True)),
        boxes=([[1, 1, 4, 6]], optional(lambda value: rules.not_fractions(rules.boxes(value)))),
        size=((4, 4), optional(rules.size)),
        fit=("stretch", one_of("stretch")),
        center_crop=(3, optional(rules.size_or_side)),
        pad_to_multiple=(2, optional(integer(1))),
        pad_value=(9, per_channel),
        method=NEAREST,
        like=LIKE,
        scale=(0.25, FINITE),
        mean=(3, per_channel),
        std=(2, per_channel),
        channel_order=("RGB", one_of("RGB")),
        layout=("NCHW", one_of("NCHW")),
        dtype=("float32", one_of("float32")),
    ),
    "Preprocessor by an edge": Contract(
        lambda **sides: Preprocessor(**sides, fit="shortest_edge")(noise((4, 8, 3))).batch.shape,
        shape_by_shortest_edge,
        size=(3, integer(1, 1 << 30)),
        longest_edge=(None, optional(integer(1, 1 << 30))),
    ),
    "Prepared": Contract(
        map_back,
        mapped_back,
        boxes=(BOXES * 4, lambda value: rules.not_fractions(rules.coordinates(4)(value))),
        points=([1, 2], rules.coordinates(2)),
        row=(0, integer(0, 0)),
    ),
    "from_config": Contract(
        from_config,
        as_vit,
        config=({"size": (4, 4)}, where(lambda value: type(value) is dict)),
        processor_type=("vit", one_of("vit")),
        like=("pillow", one_of("pillow", "pillow12")),
    ),
    "Hugging Face's values": Contract(
        lambda **config: from_config(config | {"image_std": 1}, like="pillow"),
        as_clip,
        also_named="config",
        image_processor_type=("CLIPImageProcessor", no_other),
        size=(5, either(integer(1), rules.size)),
        crop_size=(4, rules.size_or_side),
        resample=(2, integer(0, 5)),
        image_mean=(0.5, per_channel),
        rescale_factor=(1, FINITE),
    ),
    "Hugging Face's switches": Contract(
        lambda **switches: from_config({"size": 4, **switches}, processor_type="vit").shape,
        lambda do_resize: (1, 3, 4, 4) if do_resize else (1, 3, 5, 6),
        do_resize=(True, optional(flag)),
    ),
    "timm's values": Contract(
        lambda **config: from_config(
            {"pretrained_cfg": config | {"mean": 0, "crop_mode": "squash"}}
        ),
        as_timm,
        also_named="config",
        input_size=(
            [3, 4, 4],
            where(lambda value: type(value) is list and value in ([3, 4, 4], [1, 2, 3])),
        ),
        crop_pct=(0.9, optional(number(0.001, 4))),  # above 4, no pixel is left
        interpolation=("bicubic", optional(one_of("bicubic", "nearest"))),
        std=(1, optional(per_channel)),
    ),
    "timm's crop_mode": Contract(
        lambda **mode: from_config({"pretrained_cfg": {"input_size": [3, 4, 4], **mode}}).shape,
        lambda **_: (1, 3, 4, 4),
        crop_mode=("squash", optional(one_of("center", "squash"))),
    ),
    "set_backend": Contract(
        lambda name: pixlift.set_backend(name) or pixlift.get_backend(),
        lambda name: name,
        name=("numpy", one_of("numpy")),
    ),
}


# Other files hold these functions' results to the real libraries.
PICTURE = (IMAGE, rules.image((2, 3), BYTES_OR_FLOATS))
LAYER = (IMAGE, either(PICTURE[1], rules.colour))
POINTS = ([[0, 0], [4, 0], [4, 3], [0, 3]], rules.coordinates(2))
MASK = (noise((3, 4)) > 99, rules.plane)
MASKS_BACK = {
    "masks": (noise((2, 3, 4)), rules.array),
    "row": (0, integer(0, 0)),
    "method": ("bilinear", one_of("bilinear", "nearest")),
    "fill": (0, rules.colour),
    "argmax": (False, flag),
}
CONTRACTS |= {
    "warp": Contract(
        pixlift.warp,
        None,
        image=(IMAGE, rules.image((2, 3))),
        matrix=(np.eye(3), rules.matrices),
        size=((3, 4), rules.size),
        method=("bilinear", one_of("bilinear", "nearest")),
        border=("constant", one_of("constant")),
        border_value=(7, rules.colour),
        inverse=(False, flag),
    ),
    "estimate_transform": Contract(
        pixlift.estimate_transform,
        None,
        source_points=POINTS,
        target_points=POINTS,
        kind=("similarity", one_of("similarity")),
    ),
    "quads": Contract(
        warped_items,
        None,
        image=PICTURE,
        size=((4, 4), optional(rules.size)),
        quads=(np.float64([POINTS[0]]), optional(rules.coordinates(2))),
        turn_tall=(0.5, optional(number(0))),
    ),
    "matrices": Contract(
        warped_items,
        None,
        image=PICTURE,
        size=((4, 4), optional(rules.size)),
        matrices=(np.eye(3), optional(rules.matrices)),
    ),
    "masks_to_source": Contract(masks_back(), None, **MASKS_BACK),
    "masks_to_source, warped": Contract(masks_back(quads=[POINTS[0]]), None, **MASKS_BACK),
    "find_regions": Contract(
        pixlift.find_regions,
        None,
        mask=MASK,
        values=(None, optional(rules.plane)),
        min_area=(1, integer(0)),
        grow=(1, number(0, 1 << 21)),
    ),
    "blur": Contract(
        pixlift.blur,
        None,
        image=PICTURE,
        sigma=(1, number(0, 1 << 21)),
        boxes=(BOXES * 4, optional(rules.boxes)),
    ),
    "blend": Contract(pixlift.blend, None, foreground=LAYER, background=LAYER, mask=MASK),
    "encode_image": Contract(
        pixlift.encode_image,
        None,
        image=(IMAGE, rules.image((2, 3), channels=(1, 3, 4))),
        format=("png", one_of("png")),
        quality=(None, optional(no_other)),
        max_value=(None, optional(number(sys.float_info.min, LARGEST))),
    ),
}


@pytest.mark.parametrize("name", [name for name in CONTRACTS if CONTRACTS[name].expected])
async def test_functions_that_run_anywhere(name):
    await CONTRACTS[name].check()


async def test_registering():
    def use_registry(name, factory, priority, op, backend, kernel):
        fresh.register_backend(name, factory, priority=priority)
        fresh.register_kernel(op, backend, kernel)
        found = fresh.get_kernel(op, backend)
        fresh.unregister_kernel(op, backend)
        return found is kernel, fresh.get_kernel(op, backend)

    with fresh_pixlift() as fresh:
        await Contract(
            use_registry,
            lambda **_: (True, None),
            name=("mine", text),
            factory=(dict, where(callable)),
            priority=(-1, either(number(), instance(int))),
            op=("Op", text),
            backend=("mine", text),
            kernel=(len, where(callable)),
        ).check()


@pytest.mark.environments("desktop", "chromium-page")
@pytest.mark.parametrize("name", [name for name in CONTRACTS if not CONTRACTS[name].expected])
async def test_warps_masks_and_files(name):
    await CONTRACTS[name].check()


@pytest.mark.environments("chromium-page")
@pytest.mark.backends("wasm")
async def test_annotating():
    items = optional(where(lambda value: hasattr(value, "__iter__") or value is NOTHING))
    await Contract(
        pixlift.annotate,
        None,
        canvas=(js.OffscreenCanvas.new(9, 9), no_other),
        boxes=(BOXES * 4, optional(rules.coordinates(4))),
        polygons=(None, items),
        points=(None, optional(rules.coordinates(2))),
        labels=(None, items),
        classes=([1, 2], items),
        mask=(None, optional(rules.plane)),
    ).check()


@pytest.mark.environments("desktop")
@pytest.mark.parametrize(
    ("function", "problem"),
    [
        (lambda count: 1, "wrongly accepted"),
        (lambda count: pixlift.from_pixels(READING["source"][0], 5), "wrongly refused"),
        (lambda count: pixlift.from_pixels(READING["source"][0], count).size, "gave 6, not 1"),
        (lambda count: {1: 1}[count], "badly refused"),
    ],
    ids=["accepted", "refused", "result", "error"],
)
async def test_a_broken_contract_is_seen(function, problem):
    with pytest.raises(AssertionError, match=problem):
        await Contract(function, lambda count: count, count=(1, integer(1, 4))).check()


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_drawing():
    def draw(image, canvas, max_value):
        pixlift.draw(image, canvas, max_value=max_value)
        return shown_on(canvas)

    shared = {
        "image": (IMAGE, rules.image((2, 3), channels=(1, 3, 4), as_it_looks=True)),
        "max_value": (255, optional(number(sys.float_info.min, LARGEST))),
    }
    await Contract(
        lambda **given: bytes_of(pixlift.to_pixels(**given)), arithmetic.to_pixels, **shared
    ).check()
    canvas = (js.OffscreenCanvas.new(1, 1), no_other)
    await Contract(draw, arithmetic.to_pixels, **shared, canvas=canvas).check()


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_reading_files():
    cases, pillows = fixture("image_files")
    await Contract(
        pixlift.read_image,
        lambda num_channels, **_: pillows["0"][..., :num_channels],
        also_named="fetch|decode",
        errors=[OSError],
        file=(bytes.fromhex(cases[0]["hex"]), no_other),
        num_channels=(3, integer(1, 4)),
        color_profile=(False, flag),
    ).check()


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_frames():
    for strange in strange_values():
        with pytest.raises(TypeError, match="video_or_stream"):
            pixlift.frames(strange.value)


@pytest.mark.browser
@pytest.mark.backends("wasm")
async def test_the_onnx_bridge():
    async def run_model(model, runtime, providers, inputs):
        session = await pixlift.onnx.Session.load(model, runtime=runtime, providers=providers)
        try:
            return (await session.run(inputs))["logits"]
        finally:
            await session.close()

    names, graphs = fixture("onnx_graphs")
    colour = np.float32([[1, 2, 3]])
    runtime = await evaluate("import(new URL('/onnx/ort.wasm.bundle.min.mjs', location.href))")
    await Contract(
        run_model,
        lambda **_: colour,
        also_named="fetch",
        errors=[OSError, RuntimeError],
        model=(graphs[str(names.index("mean colour"))].tobytes(), no_other),
        runtime=(runtime, no_other),
        # No preference leaves the choice to the runtime.
        providers=(
            ["wasm"],
            where(lambda value: value is None or (type(value) is list and not value)),
        ),
        inputs=({"pixel_values": np.tile(colour[..., None, None], (224, 224))}, no_other),
    ).check()


@pytest.mark.browser
@pytest.mark.backends("webgl")
async def test_the_webgl_context():
    async def paint(height, width, encoding, channels, unit, shader, timeout):
        context.float_encoding(channels)
        with context.texture(height, width, encoding) as target:
            target.bind(unit)
            context.run(shader, target)
            with suppress(TimeoutError):  # which a short timeout may rightly give
                await target.read_async(timeout)
            return target.read()

    def round_trip(data):
        with context.upload(data) as texture:
            return texture.read()[..., :1]

    def first_channel(data):
        return np.atleast_3d(data)[..., :1].astype("u1" if data.dtype == "u1" else "f4")

    def pixels(value):
        return rules.image((2, 3), channels=(1, 2, 3, 4))(instance(np.ndarray | dict)(value))

    with pixlift.webgl.Context() as context:
        await Contract(
            paint,
            lambda height, width, **_: np.full((height, width, 4), 255, "u1"),
            errors=[pixlift.webgl.ShaderError],
            height=(2, integer(1, context.max_texture_size)),
            width=(3, integer(1, context.max_texture_size)),
            encoding=("rgba8", one_of("rgba8")),
            channels=(4, either(integer(1, 1), integer(4, 4))),
            unit=(0, integer(0, context.texture_units - 1)),
            shader=("void main() { gl_FragColor = vec4(1.0); }", no_other),
            timeout=(5, number(0)),
        ).check()
        await Contract(round_trip, first_channel, also_named="source", data=(IMAGE, pixels)).check()
