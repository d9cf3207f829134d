"""pipeline on the files that ultralytics exports, against its own answers from the same files."""

import pickle
import sys
import tracemalloc
from contextlib import asynccontextmanager

import numpy as np
import pytest

import pixlift
from tests.harness.js_tools import evaluate
from tests.harness.samples import noise, stored_cases
from tests.harness.scenes import crowd, scene

pytestmark = [
    pytest.mark.one_backend,
    pytest.mark.environments("desktop", "chromium-page", "firefox-worker", "webkit-worker"),
]
ON_DESKTOP = pytest.mark.environments("desktop")

LABELS = ["cat", "baker's dozen", "café", "traffic light", "4", "kite", "bus"]
CASES = stored_cases("yolo")
FILES = {case["variant"]: file.tobytes() for case, file in CASES if case["part"] == "file"}
PHOTO = scene(180, 320)


def answers(variant):
    """Each picture, with the options and ultralytics' arrays."""
    found = {}
    for case, array in CASES:
        if case["variant"] == variant and case["part"] != "file":
            asked = tuple(case["shape"]), tuple(case["options"].items())
            found.setdefault(asked, {})[case["part"]] = array
    assert found
    return [(scene(*shape), dict(options), arrays) for (shape, options), arrays in found.items()]


def _field(tag, content):
    assert len(content) < 128
    return bytes([tag << 3 | 2, len(content)]) + content


@asynccontextmanager
async def loaded(variant, *outputs, without=(), **metadata):
    """Any outputs stand in for the model's. Its metadata may be changed."""
    file, runtime = FILES[variant], None
    for key in [*without, *metadata]:
        file = file.replace(_field(1, key.encode()), _field(1, key.upper().encode()))
    for key, value in metadata.items():
        file += _field(14, _field(1, key.encode()) + _field(2, value.encode()))
    if sys.platform == "emscripten":
        runtime = await evaluate("import(new URL('/onnx/ort.wasm.bundle.min.mjs', location.href))")
    model = await pixlift.pipeline(file, runtime=runtime)

    async def run(feeds, names, reductions):
        return {name: np.float32(output) for name, output in zip(names, outputs, strict=True)}

    if outputs:
        model.session._run = run
    try:
        yield model
    finally:
        await model.close()


def assert_equals(found, expected):
    assert len(found) == len(expected["scores"])
    assert (np.diff(found.scores) <= 0).all()
    # Objects of nearly equal scores may change places.
    gaps = np.abs(expected["boxes"][:, None] - found.boxes).max(axis=2)
    gaps += 1000 * np.abs(expected["scores"][:, None] - found.scores)
    gaps[expected["classes"][:, None] != found.classes] = np.inf
    order = gaps.argmin(axis=1)
    assert sorted(order) == list(range(len(found)))
    found = found[order]
    assert found.labels == [LABELS[number] for number in expected["classes"]]
    np.testing.assert_allclose(found.scores, expected["scores"], rtol=0, atol=1e-4)
    for name in ("masks", "keypoints", "quads"):
        assert (getattr(found, name) is not None) == (name in expected)
    for name in {"boxes", "quads"} & expected.keys():
        np.testing.assert_allclose(getattr(found, name), expected[name], rtol=0, atol=0.05)
    if (points := expected.get("keypoints")) is not None:
        scores = points[..., 2] if points.shape[2] == 3 else 1
        np.testing.assert_allclose(found.keypoints[..., :2], points[..., :2], rtol=0, atol=0.05)
        np.testing.assert_allclose(found.keypoints[..., 2], scores, rtol=0, atol=1e-4)
    for mask, bits in zip(found.masks or [], expected.get("masks", []), strict=True):
        ours, theirs = np.asarray(mask), np.unpackbits(bits, axis=1, count=mask.shape[1]) > 0
        assert (ours & theirs).sum() > 0.97 * (ours | theirs).sum()


@pytest.mark.parametrize("variant", [name for name in FILES if not name.startswith("classify")])
async def test_objects_equal_ultralytics(variant):
    async with loaded(variant) as model:
        assert model.task == "object-detection"
        for photo, options, expected in answers(variant):
            assert_equals(await model(photo, **options), expected)


@pytest.mark.parametrize("variant", [name for name in FILES if name.startswith("classify")])
async def test_classes_equal_ultralytics(variant):
    async with loaded(variant) as model:
        assert (model.task, model.labels) == ("image-classification", LABELS)
        for photo, _, expected in answers(variant):
            found, likeliest = await model(photo), np.argsort(-expected["scores"])[:5]
            assert found.labels == [LABELS[number] for number in likeliest]
            np.testing.assert_allclose(found.scores, expected["scores"][likeliest], atol=1e-6)


@pytest.mark.parametrize(("variant", "extras"), [("detect", 0), ("obb", 1)])
async def test_a_crowd_is_suppressed_as_in_ultralytics(variant, extras):
    [(photo, _, expected)] = answers(f"crowd of {variant}")
    async with loaded(variant, crowd(3, extras)) as model:
        assert_equals(found := await model(photo), expected)
        assert len(found) == 300


@pytest.mark.environments("desktop", "chromium-page")
async def test_nothing_is_found_past_the_threshold_or_in_numbers_that_are_not_finite():
    for variant, part, shape in [
        ("detect rtdetr", "boxes", (0, 4)),
        ("segment", "masks", (0,)),
        ("pose", "keypoints", (0, 3, 3)),
        ("obb", "quads", (0, 4, 2)),
        ("obb suppressed", "quads", (0, 4, 2)),
    ]:
        async with loaded(variant) as model:
            assert np.shape(getattr(await model(PHOTO, threshold=1), part)) == shape
            shapes = [shape for _, shape in model.session.outputs.values()]
        for value in (np.nan, np.inf):
            async with loaded(variant, *(np.full(shape, value) for shape in shapes)) as model:
                assert not len(await model(PHOTO))


def instances(boxes, weights):
    """The output of "segment suppressed" for these boxes, each with its prototypes' weights."""
    return np.hstack([boxes, np.tile([0.9, 1], (len(boxes), 1)), weights])[None]


async def test_an_object_is_kept_if_its_mask_has_a_pixel():
    prototypes = np.zeros((1, 3, 24, 32))
    prototypes[0, 0], prototypes[0, 2] = 1, -1
    # Halfway between cells 0 and 1 lies pixel 4, so this reaches pixels 0 to 3 of each axis.
    prototypes[0, 1, 0, 0] = 1.5
    boxes = [[0, 0, 128, 96], [4, 4, 128, 96], [9.2, 0, 9.8, 96], [9.2, 3, 10.1, 5], [0, 0, 9, 9]]
    weights = [[0, 1, 1], [0, 1, 1], [1, 0, 0], [1, 0, 0], [0, 0, 1]]
    async with loaded("segment suppressed", instances(boxes, weights), prototypes) as model:
        found = await model(scene(96, 128))
    assert found.boxes.tolist() == np.float32([boxes[0], boxes[3]]).tolist()
    corner, sliver = (np.argwhere(np.asarray(mask)).tolist() for mask in found.masks)
    assert (corner[0], corner[-1], sliver) == ([0, 0], [2, 2], [[3, 10], [4, 10]])


@pytest.mark.environments("desktop", "chromium-page")
@pytest.mark.parametrize(("count", "side", "megabytes"), [(100, 640, 8), (3, 100, 0.1)])
async def test_masks_at_1080p_are_small(count, side, megabytes):
    output = instances([[0, 0, side, side]] * count, noise((count, 32), "float32") - 128)
    prototypes, photo = noise((1, 32, 96, 160), "float32") - 128, np.zeros((1080, 1920, 3), "u1")
    async with loaded("segment dynamic", output, prototypes, end2end="True") as model:
        await model(photo, max_boxes=1)
        tracemalloc.start()
        try:
            found = await model(photo)
            held, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    packed = pickle.dumps(found)
    assert len(found) == count
    assert max(held, len(packed)) < megabytes * 1e6
    # The last of many is worked out from the prototypes, as only the first few keep their logits.
    async with loaded("segment dynamic", output[:, -1:], prototypes, end2end="True") as model:
        [alone] = (await model(photo)).masks
    assert np.array_equal(pickle.loads(packed).masks[-1], alone)


@pytest.mark.environments("desktop", "chromium-page")
@pytest.mark.parametrize("size", [(150, 333), (333, 201)])
async def test_a_mask_is_drawn_where_it_lies(size):
    ys, xs = np.mgrid[:24, :32]
    prototypes = (6 - np.hypot(ys - 10, xs - 15))[None, None]
    output, black = instances([[40, 20, 100, 55]], [[1]]), np.zeros(size, np.uint8)
    async with loaded("segment suppressed", output, prototypes) as model:
        [mask] = (await model(black)).masks
    drawn = np.asarray(pixlift.Frame(black).annotate(mask)).any(axis=2)
    assert np.sum(drawn != mask) < 0.01 * np.sum(mask)


@ON_DESKTOP
async def test_the_manuals_order_of_corners_straightens_an_oriented_box():
    photo = scene(96, 128)
    async with loaded("obb suppressed", [[[40, 30, 20, 10, 0.9, 0, 0]]]) as model:
        quads = (await model(photo)).quads[:, [2, 1, 0, 3]]
    crops = pixlift.Preprocessor(None, dtype=np.uint8, layout="NHWC")(photo, quads=quads).batch
    assert np.array_equal(crops[0], photo[25:35, 30:50])


@ON_DESKTOP
async def test_files_from_older_versions_are_told_by_their_descriptions():
    older = {"without": ["head", "end2end", "args", "channels"]}
    photo, _, expected = answers("detect v10")[0]
    async with loaded("detect v10", **older, description="Ultralytics YOLOv10n model") as model:
        assert_equals(await model(photo), expected)
    with pytest.raises(ValueError, match="RT-DETR from an older ultralytics"):
        async with loaded("detect rtdetr", **older, description="Ultralytics rtdetr-l model"):
            pass


@ON_DESKTOP
@pytest.mark.parametrize(
    ("variant", "changes", "cause"),
    [
        ("detect", {"without": ["task"]}, r"lacks the metadata that ultralytics writes \(task\)"),
        ("detect", {"task": "depth"}, "the task 'depth'; expected detect, segment"),
        ("detect", {"names": "dict(enumerate('abc'))"}, "names is .*enumerate"),
        ("detect", {"names": "{1: 'a', 2: 'b', 3: 'c'}"}, "names is"),
        ("detect", {"names": "{0: 'a', 1: 'b'}"}, r"\(1, 7, 252\); expected \(1, 6, anchors\)"),
        ("detect", {"end2end": "True"}, r"expected \(1, objects, 6\)"),
        ("detect", {"task": "segment"}, "needs .*output1"),
        ("detect", {"task": "classify"}, r"expected \(1, 3\)"),
        ("detect dynamic", {"stride": "0"}, "stride is '0'; expected a positive integer"),
        ("detect suppressed", {"names": "{0: 'a'}"}, "the class [12]; expected 0 to 0"),
        ("segment", {"task": "detect"}, r"expected \(1, 7, anchors\)"),
        ("pose", {"without": ["kpt_shape"]}, "kpt_shape is missing"),
        ("pose", {"kpt_shape": "[9, 1]"}, "kpt_shape is"),
    ],
)
async def test_what_the_metadata_does_not_describe_is_refused(variant, changes, cause):
    with pytest.raises(ValueError, match=f"pipeline cannot use the model: .*{cause}"):
        async with loaded(variant, **changes) as model:
            await model(PHOTO)
