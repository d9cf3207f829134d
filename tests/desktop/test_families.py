"""What the tasks of transformers' models refuse, their options, and older folders."""

import asyncio
import json

import numpy as np
import pytest

import pixlift
from tests.harness.families import PHOTOS, answers, write_model

THREE = {"id2label": {"0": "a", "1": "b", "2": "c"}}


def ask(folder, task=None, photo=PHOTOS[0], **options):
    async def run():
        model = await pixlift.pipeline(folder, task=task)
        try:
            return await model(photo, **options)
        finally:
            await model.close()

    return asyncio.run(run())


def published(model_type, architecture):
    return {"model_type": model_type, "architectures": [architecture], "pixlift": None}


@pytest.mark.parametrize(
    ("family", "changes", "message"),
    [
        ("detr", published("owlvit", "OwlViTForObjectDetection"), "'owlvit'.*we know detr"),
        ("detr", published("dab-detr", "DabDetrForObjectDetection"), "'dab-detr'.*we know"),
        ("detr", published("detr", "DetrForSegmentation"), "DetrForSegmentation.*none of our"),
        (
            "segformer",
            published("mask2former", "Mask2FormerForUniversalSegmentation"),
            "'mask2former'.*none of our tasks",
        ),
        ("segformer", {"model_type": "eomt"}, "'eomt'.*we know segformer"),
        ("dpt", published("zoedepth", "ZoeDepthForDepthEstimation"), "'zoedepth'.*we know"),
        ("segformer", {"id2label": {"0": "road"}}, r"\['road'\]; expected at least two"),
        # The graph is not what the config says.
        ("vit", THREE, r"'logits' has shape \(1, 7\); expected \(1, 3\)"),
        ("segformer", THREE, r"'logits' has shape \(1, 7, 12, 12\); expected \(1, 3, h, w\)"),
        ("detr", {"model_type": "rt_detr"}, r"\(1, 20, 8\); expected \(1, queries, 7\)"),
        ("rt_detr", {"model_type": "detr"}, r"\(1, 12, 7\); expected \(1, queries, 8\)"),
        ("birefnet", {"model_type": "isnet"}, r"'output_image' goes from -.*a matte, in 0\.\.1"),
        ("segformer", published("modnet", "MODNet"), r"\(1, 7, 12, 12\); expected \(1, 1, h, w\)"),
        ("dpt_segmentation", published("dpt", "DPTForDepthEstimation"), "needs.*predicted_depth"),
        ("vit", published("vit", "ViTModel"), r"outputs \['logits'\].*last_hidden_state"),
    ],
)
def test_what_we_do_not_know_is_refused_by_name(tmp_path, family, changes, message):
    with pytest.raises(ValueError, match=f"pipeline cannot use .*{message}"):
        ask(write_model(family, tmp_path, **changes))


def test_naming_the_task_does_not_make_a_family_known(tmp_path):
    with pytest.raises(ValueError, match=r"'rvm'.*we know modnet"):
        ask(write_model("modnet", tmp_path, model_type="rvm"), "background-removal")


@pytest.mark.parametrize("family", ["detr", "conditional_detr", "rt_detr"])
def test_a_threshold_keeps_what_is_over_it(tmp_path, family):
    folder, scores = write_model(family, tmp_path), np.sort(answers(family)[0][:, 0])[::-1]
    count = int(np.diff(scores).argmin()) + 1
    found = ask(folder, threshold=float(scores[count - 1 : count + 1].mean()))
    np.testing.assert_allclose(found.scores, scores[:count], 0, 1e-4)
    assert ask(folder, threshold=1).boxes.shape == (0, 4)
    most = {"detr": 20, "conditional_detr": 100, "rt_detr": 12}[family]
    assert len(ask(folder, threshold=0)) == most


def test_top_k(tmp_path):
    folder, theirs = write_model("vit", tmp_path), answers("vit")[0]
    assert ask(folder, top_k=2).classes.tolist() == theirs[:2, 1].tolist()
    for top_k in (None, 1000):
        every = ask(folder, top_k=top_k)
        assert (len(every), every.scores.sum()) == (7, pytest.approx(1))


@pytest.mark.parametrize(
    ("family", "older"),
    [
        ("vit", {"size": 32, "do_normalize": True}),
        ("convnext", {"feature_extractor_type": "ConvNextFeatureExtractor", "size": 32}),
        ("yolos", {"feature_extractor_type": "YolosFeatureExtractor", "size": 64, "max_size": 106}),
        ("d_fine", {"size": {"height": 64, "width": 64}}),
    ],
)
def test_an_older_folder_gives_the_same(tmp_path, family, older):
    """Its processor has other keys, or no name. Nothing notes its task, and onnx/ is not there."""
    folder = write_model(family, tmp_path, pixlift=None)
    (folder / "preprocessor_config.json").write_text(json.dumps(older))
    (folder / "onnx/model.onnx").rename(folder / "model.onnx")
    scores = np.sort(answers(family)[0][:, 0])[::-1]
    np.testing.assert_allclose(ask(folder).scores, scores, 0, 1e-4)


def test_a_matte_lies_where_the_model_looked(tmp_path):
    folder, photo = write_model("u2net", tmp_path), PHOTOS[0][:40, :60]
    cropping = {"size": {"shortest_edge": 40}, "do_center_crop": True, "crop_size": 40}
    (folder / "preprocessor_config.json").write_text(json.dumps(cropping))
    middle = np.asarray(ask(folder, photo=photo[:, 10:50]))
    assert middle.std() > 0.01
    np.testing.assert_allclose(
        ask(folder, photo=photo), np.pad(middle, ((0, 0), (10, 10))), 0, 1e-6
    )
