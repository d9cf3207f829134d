"""What `pipeline` does whatever the task: loading, options, `each` and pickling."""

import asyncio
import itertools
import multiprocessing
import os
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor
from contextlib import aclosing
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import pixlift
from tests.desktop.pipeline_jobs import label_of
from tests.harness.model_folders import COLOURS, folder_files, graph, write_folder

RED, GREEN, BLUE = (np.full((5, 7, 3), colour, np.uint8) for colour in np.eye(3) * 255)
# The model's logits are the channels' means, in -1..1.
SURE = np.e / (np.e + 2 / np.e)


def loaded(source, **options):
    return asyncio.run(pixlift.pipeline(source, **options))


def labels_of(model, images):
    async def collect():
        return [found.labels[0] async for found in model.each(images, top_k=1)]

    return asyncio.run(collect())


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "colours", folder_files("mean colour"))


@pytest.fixture
def model(folder):
    return loaded(folder, threads=2)


def test_a_session_gets_the_prepared_itself_unless_its_input_needs_another_array(model):
    prepared = pixlift.Preprocessor((6, 8), fit="letterbox", align="center")(BLUE[:2, :4])

    def feeds(dtype, count, *mask_size):
        picture, mask = (np.dtype(dtype), (count, 3, 6, 8)), (np.dtype(bool), (count, *mask_size))
        session = SimpleNamespace(inputs={"picture": picture, "pixel_mask": mask})
        return model._loaded.task.feeds(prepared, session).values()

    picture, mask = feeds("float32", "batch", "height", "width")
    assert picture is prepared
    assert mask.tolist() == [[[0 < row < 5] * 8 for row in range(6)]]
    picture, mask = feeds("float16", 2, 3, 2)
    assert (picture.dtype, mask.dtype) == (np.float16, bool)
    assert np.array_equal(picture, np.float16(prepared.batch).repeat(2, axis=0))
    assert mask.tolist() == [[[False] * 2, [True] * 2, [True] * 2]] * 2


def test_a_call_takes_an_image_or_a_file_and_a_session_takes_what_is_prepared(model, tmp_path):
    Image.fromarray(BLUE).save(path := tmp_path / "blue.png")
    assert (model.task, model.labels) == ("image-classification", COLOURS)
    for image in (BLUE, pixlift.Frame(BLUE), Image.open(path), path, str(path), path.read_bytes()):
        found = asyncio.run(model(image, top_k=2))
        assert (found.labels, found.classes.tolist(), len(found)) == (["blue", "red"], [2, 0], 2)
        assert found.scores == pytest.approx([SURE, (1 - SURE) / 2], abs=1e-4)
    outputs = asyncio.run(model.session.run({"pixel_values": model.prepare(GREEN)}))
    np.testing.assert_allclose(outputs["logits"], [[-1, 1, -1]], atol=1e-4)


def test_bad_calls_are_named_and_the_model_lives(model):
    for call, words in (
        (lambda: model(RED, threshold=0.5), "threshold is not an option .* expected top_k"),
        (lambda: model(RED, top_k=0), "top_k is 0"),
        (lambda: model(None), "image is of type NoneType"),
        (lambda: model.each(RED), "For one, await model"),
        (lambda: model.each("photos/"), "For one, await model"),
    ):
        with pytest.raises((TypeError, ValueError), match=words):
            asyncio.run(call())
    assert labels_of(model, np.stack([RED, BLUE])) == ["red", "blue"]
    for _ in range(2):
        asyncio.run(model.close())
    with pytest.raises(ValueError, match="has been closed"):
        asyncio.run(model(RED))


@pytest.mark.parametrize(
    ("lost", "changes", "options", "words"),
    [
        ("config.json", {}, {}, "colours has no config.json"),
        ("preprocessor_config.json", {}, {}, "has no preprocessor_config.json"),
        ("onnx/model.onnx", {}, {}, "has no model in fp32.*pixlift export"),
        (None, {}, {"precision": "int8"}, "has no model in int8"),
        (None, {}, {"precision": "q4"}, "precision is 'q4'"),
        (None, {}, {"task": "ocr"}, "task is 'ocr'"),
        (None, {}, {"task": "image-feature-extraction"}, r"has the outputs \['logits'\]"),
        (None, {}, {"thread": 1}, "thread"),
        (None, {"architectures": ["ViTForMaskedImageModeling"]}, {}, "ViTForMaskedImageModeling"),
    ],
)
def test_a_folder_that_cannot_be_used_says_why(tmp_path, lost, changes, options, words):
    files = folder_files("mean colour", **changes)
    files.pop(lost, None)
    with pytest.raises((OSError, TypeError, ValueError), match=words):
        loaded(write_folder(tmp_path / "colours", files), **options)


def test_a_file_that_cannot_be_used_says_why(folder):
    with pytest.raises(ValueError, match=r"yolo export model='my best\.pt' format=onnx"):
        loaded("my best.pt")
    with pytest.raises(ValueError, match="pass its folder"):
        loaded(folder / "onnx/model.onnx")
    with pytest.raises(ValueError, match="is one file"):
        loaded(graph("detector"), precision="fp16")


@pytest.mark.parametrize(
    ("passed", "asked", "chosen"),
    [
        (None, "auto", "model.onnx"),
        (["fp32", "fp16"], "auto", "model.onnx"),
        (["fp32", "fp16", "int8"], "auto", "model_int8.onnx"),
        (["fp32", "int8"], "fp32", "model.onnx"),
        (["fp16"], "auto", "model_fp16.onnx"),
        (None, "int8", "model_quantized.onnx"),
    ],
)
def test_auto_is_the_fastest_precision_that_passed_its_check(tmp_path, passed, asked, chosen):
    """Only the file that should be chosen holds a model."""
    files = folder_files("mean colour", **{"pixlift": {"precisions": passed}} if passed else {})
    others = ["model.onnx", "model_fp16.onnx", "model_int8.onnx" if passed else "model_q4.onnx"]
    files |= {f"onnx/{name}": b"no model" for name in others}
    files[f"onnx/{chosen}"] = graph("mean colour")
    assert labels_of(loaded(write_folder(tmp_path, files), precision=asked), [RED]) == ["red"]


def test_each_keeps_the_order_of_images_that_share_one_buffer(model, tmp_path):
    Image.fromarray(GREEN).save(tmp_path / "green.png")

    def images():
        buffer = RED.copy()
        for colour in [RED, BLUE] * 6:
            buffer[:] = colour
            yield buffer
            yield tmp_path / "green.png"

    assert labels_of(model, images()) == ["red", "green", "blue", "green"] * 6
    assert labels_of(model, []) == []


def test_each_takes_only_a_few_ahead_and_stops_with_its_loop(model):
    taken = itertools.count(1)

    async def run():
        async with aclosing(model.each(RED for _ in taken)) as answers:
            for _ in range(20):
                await anext(answers)
            await asyncio.sleep(0.2)
        return len(asyncio.all_tasks())

    assert asyncio.run(run()) == 1
    assert 20 < next(taken) <= 25


def test_each_answers_while_the_next_image_has_not_come(model):
    async def run():
        answered, labels = asyncio.Queue(), []

        async def camera():
            for image in (RED, GREEN, BLUE):
                yield image
                await answered.get()

        async for found in model.each(camera()):
            answered.put_nowait(labels.append(found.labels[0]))
        return labels

    assert asyncio.run(asyncio.wait_for(run(), 20)) == COLOURS


@pytest.mark.parametrize("bad", [b"no image", "missing.png", None, ZeroDivisionError])
def test_each_fails_in_the_place_of_a_bad_image(model, bad):
    def images():
        yield from (RED, GREEN)
        yield 1 / 0 if bad is ZeroDivisionError else bad
        yield BLUE

    async def run(labels):
        async for found in model.each(images()):
            labels.append(found.labels[0])

    with pytest.raises(Exception, match=r"images\[2\]"):
        asyncio.run(run(labels := []))
    assert labels == ["red", "green"]


@pytest.mark.parametrize("method", ["spawn", "fork"])
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_process_pool_runs_it_from_another_directory(folder, monkeypatch, method):
    monkeypatch.chdir(folder.parent)
    model = loaded("colours", on_progress=lambda *_: None)
    assert len(pickle.dumps(model)) < 500
    assert graph("mean colour") not in pickle.dumps(model)
    context = multiprocessing.get_context(method)
    with ProcessPoolExecutor(1, context, os.chdir, ("/",)) as pool:
        assert list(pool.map(partial(label_of, model), [RED, GREEN, BLUE])) == COLOURS


def test_copies_share_one_load_and_fail_only_when_they_are_used(model, folder):
    first, second, third = (pickle.loads(pickle.dumps(model)) for _ in range(3))
    assert first.labels == COLOURS
    shutil.rmtree(folder)
    assert label_of(pickle.loads(pickle.dumps(second)), RED) == label_of(second, RED) == "red"
    asyncio.run(first.close())
    assert label_of(second, BLUE) == "blue"
    with pytest.raises(OSError, match="colours"):
        label_of(third, RED)
