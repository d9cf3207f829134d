"""`pipeline` against each family's own library, on the models of tests/oracle/checkpoints.py."""

import sys

import numpy as np
import pytest

import pixlift
from pixlift.tasks.depth import _bicubic
from tests.harness.families import PHOTOS, answers, folder_of, tasks, thinned
from tests.harness.js_tools import evaluate
from tests.harness.kernels import using_kernel
from tests.harness.samples import noise, stored_cases

pytestmark = [
    pytest.mark.one_backend,
    pytest.mark.environments("desktop", "chromium-page", "firefox-worker", "webkit-worker"),
]

TASKS = tasks()
LABELS = ["cat", "dog", "person", "car", "tree", "sky", "table"]


async def load(family):
    runtime = None
    if sys.platform == "emscripten":
        runtime = await evaluate("import(new URL('/onnx/ort.wasm.bundle.min.mjs', location.href))")
    return await pixlift.pipeline(folder_of(family), runtime=runtime)


def check_classes(found, theirs, photo, labels):
    assert found.classes.tolist() == theirs[:, 1].tolist()
    assert found.labels == [labels[number] for number in found.classes]
    np.testing.assert_allclose(found.scores, theirs[:, 0], 0, 1e-4)


def check_detections(found, theirs, photo, labels):
    """Scores that are all but equal may come in either order, so each is looked for."""
    assert len(found) == len(theirs) > 0
    assert (np.diff(found.scores) <= 0).all()
    assert found.labels == [LABELS[number] for number in found.classes]
    ours = np.column_stack([found.scores, found.classes, found.boxes])
    is_same = (abs(ours[:, None] - theirs) <= [1e-4, 0, *[0.05] * 4]).all(axis=2)
    assert is_same.any(axis=0).all()
    assert is_same.any(axis=1).all()


def check_labels(found, theirs, photo, labels):
    assert (found.shape, found.dtype, found.labels) == (photo.shape[:2], np.int32, LABELS)
    assert (np.asarray(found) == theirs).mean() >= 0.999


def check_plane(found, theirs, photo, labels):
    plane = np.asarray(found)
    assert (found.shape, plane.shape, plane.dtype) == (photo.shape[:2], photo.shape[:2], np.float32)
    np.testing.assert_allclose(thinned(plane), theirs, 0, 1e-3 * np.ptp(theirs))


def check_vector(found, theirs, photo, labels):
    assert (found.shape, found.dtype) == (theirs.shape, np.float32)
    # This holds the cosine over 0.99999, and the length too.
    assert np.linalg.norm(found - theirs) < 1e-3 * np.linalg.norm(theirs)


CHECKS = {
    "image-classification": check_classes,
    "object-detection": check_detections,
    "image-segmentation": check_labels,
    "depth-estimation": check_plane,
    "background-removal": check_plane,
    "image-feature-extraction": check_vector,
}


@pytest.mark.parametrize("family", TASKS)
async def test_a_family_gives_its_own_librarys_answers(family):
    model = await load(family)
    assert model.task == TASKS[family]
    for photo, theirs in zip(PHOTOS, answers(family), strict=True):
        CHECKS[model.task](await model(photo), theirs, photo, model.labels)
    await model.close()


def test_depth_is_stretched_as_in_pytorch_when_it_shrinks_or_has_few_pixels():
    stored = [(case, plane) for case, plane in stored_cases("families") if not case["family"]]
    assert stored
    # A user's Resize kernel would not know this method, so it must not be asked.
    with using_kernel(
        "Resize", pixlift.get_backend(), lambda *_, **__: pytest.fail("it was asked")
    ):
        for case, theirs in stored:
            ours = _bicubic(noise(case["stretched_from"], "float32"), theirs.shape)
            np.testing.assert_allclose(ours, theirs, 0, 1e-3)
