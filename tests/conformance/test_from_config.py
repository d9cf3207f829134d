import re

import numpy as np
import pytest

from pixlift import PixliftWarning, Preprocessor, resize
from pixlift.preprocess.configs.families import FAMILIES
from tests.harness.configs import SETTINGS, config_of, images_of, summary
from tests.harness.samples import assert_same, fixture, noise

pytestmark = [
    pytest.mark.backends("numpy", "wasm"),
    pytest.mark.environments("desktop", "chromium-page", "webkit-worker"),
    pytest.mark.usually_in("chromium-page"),
]

TABLE = {case["name"]: case["runs"] for case in fixture("processors")[0]}
VIT, DPT = config_of("ViT", {}), config_of("DPT", {"keep_aspect_ratio": True, "size": 56})
IMAGE = noise((30, 47, 3))
# The settings, by their numbers in SETTINGS, that a processor takes and we refuse, with the reason.
REFUSED = {
    ("ConvNext", 3): "it crops twice",
    ("DPT", 8): "it asks for do_center_crop",
    ("Llava", 6): "it asks for do_pad",
    ("Llava", 7): "it asks for do_pad",
}


def check_run(name, run, like):
    """Whether there was a result to compare. Any refusal but those of REFUSED fails the test."""
    if (theirs := run["results"][like]) is None:  # the processor itself raises
        assert "setting" in run
        return False
    if "setting" in run:
        change, shapes = SETTINGS[run["setting"]]
        config = config_of(name, change)
    else:
        config, shapes = run["config"], run["shapes"]
    if name != "timm" and "max_size" not in FAMILIES[name].defaults:
        config = {key: value for key, value in config.items() if key != "max_size"}
    options = {} if like == "torchvision" else {"like": like}  # the default, here as there
    options["processor_type"] = run.get("processor_type")
    if reason := REFUSED.get((name, run.get("setting"))):
        with pytest.raises(ValueError, match=reason):
            Preprocessor.from_config(config, **options)
        return False
    prepared = Preprocessor.from_config(config, **options).many(images_of(shapes))
    ours = summary(prepared.batch, prepared.pixel_mask if theirs["mask"] else None)
    assert (ours["shape"], ours["mask"]) == (theirs["shape"], theirs["mask"]), (like, config)
    if name != "timm" and FAMILIES[name].floats:
        tolerance = 1e-3 * max(1, np.abs(theirs["values"]).max() / 3)
        np.testing.assert_allclose(
            ours["values"], theirs["values"], 0, tolerance, err_msg=str(config)
        )
    else:
        assert ours["digest"] == theirs["digest"], (like, config, ours["values"], theirs["values"])
    return True


def check_family(name):
    for like in ("pillow", "torchvision"):
        assert sum(check_run(name, run, like) for run in TABLE[name]) >= 4


@pytest.mark.backends("wasm")
@pytest.mark.parametrize("name", [*FAMILIES, "timm"])
def test_a_family_equals_its_processor(name):
    check_family(name)


@pytest.mark.full
@pytest.mark.environments("desktop")
@pytest.mark.parametrize("name", [*FAMILIES, "timm"])
def test_a_family_on_the_desktop(name):
    check_family(name)


def test_every_other_processor_is_refused_even_as_another():
    others = TABLE.keys() - FAMILIES.keys() - {"timm"}
    assert len(others) > 80
    for name in others:
        for processor_type in (None, "vit") if name != "TimmWrapper" else (None,):
            with pytest.raises(ValueError, match=f"{name}|input_size"):
                Preprocessor.from_config(config_of(name, {}), processor_type=processor_type)


@pytest.mark.backends("wasm")
@pytest.mark.environments("chromium-page")
def test_a_model_type_finds_its_processor_as_in_transformers():
    image = noise((40, 67, 3))
    for name in FAMILIES:
        expected = Preprocessor.from_config(config_of(name, {}))(image).batch
        for model_type in TABLE[name][0]["model_types"]:
            assert_same(
                Preprocessor.from_config({}, processor_type=model_type)(image).batch, expected
            )


def test_nested_settings_a_model_type_and_an_auto_map_for_something_else():
    expected = resize(IMAGE, (8, 8), like="torchvision").transpose(2, 0, 1)[None].astype("f4")
    plain = {"size": 8, "do_rescale": False, "do_normalize": False}
    for config in (
        {"image_processor": VIT | plain, "processor_class": "Any", "patch_size": 14},
        plain | {"model_type": "swinv2"},
        VIT | plain | {"auto_map": {"AutoProcessor": "own.Code"}},
    ):
        assert_same(Preprocessor.from_config(config)(IMAGE).batch, expected)


@pytest.mark.parametrize(
    ("settings", "old", "new"),
    [
        ({"size": {"shortest_edge": 512}, "size_divisibility": 32}, (683, 1000), (512, 736)),
        ({"size": {"shortest_edge": 20}, "size_divisibility": 32}, (70, 20), (64, 32)),
        ({"size": {"height": 21, "width": 30}, "do_pad": False}, (40, 40), (21, 30)),
        ({"size_divisibility": 8}, (30, 47), (24, 40)),
    ],
)
def test_the_processor_of_matting_models_rounds_each_side_down(settings, old, new):
    config, image = {"feature_extractor_type": "ImageFeatureExtractor"} | settings, noise((*old, 3))
    expected = resize(image, new, "bilinear", like="torchvision").transpose(2, 0, 1)[None] / 255
    np.testing.assert_allclose(Preprocessor.from_config(config)(image).batch, expected, 0, 1e-6)


def test_one_channel():
    config = VIT | {"size": 8, "num_channels": 1, "image_mean": [0.25], "image_std": [0.5]}
    expected = Preprocessor((8, 8), channel_order="L", mean=0.25, std=0.5)(IMAGE).batch
    assert expected.shape == (1, 1, 8, 8)
    assert_same(Preprocessor.from_config(config, like="pillow")(IMAGE).batch, expected)


def test_a_key_that_we_do_not_know_is_named():
    timm = {"pretrained_cfg": {"input_size": [3, 8, 8], "sharpen": 2}}
    for config in (VIT | {"sharpen": 2}, timm):
        with pytest.warns(PixliftWarning, match="config has 'sharpen', which"):
            Preprocessor.from_config(config)


@pytest.mark.parametrize(
    ("config", "processor_type", "message"),
    [
        ({"size": 224}, None, "does not say which processor.*processor_type="),
        (config_of("Own", {}), None, r"OwnImageProcessor.*Preprocessor\(size"),
        (VIT | {"auto_map": {"AutoImageProcessor": "own.Code"}}, None, "whose code we lack"),
        (VIT | {"do_flip_channel_order": True}, None, "do_flip_channel_order, which we lack"),
        ({"size": 8, "do_pad": True}, "ImageFeatureExtractor", "do_pad, which we lack"),
        (DPT, "vit", "keep_aspect_ratio, which we lack"),
        ({"size": 56, "ensure_multiple_of": 14}, "vit", "ensure_multiple_of, which we lack"),
        (config_of("Yolos", {}), "detr", "YolosImageProcessor, which gives another result"),
        (config_of("Gemma3", {"do_pan_and_scan": True}), None, "do_pan_and_scan"),
        (
            {"model_type": "vit", "architectures": ["ViTModel"], "num_channels": 3},
            None,
            "a model's config.json",
        ),
        ({"model_type": "vit", "hidden_size": 768}, "vit", "a model's config.json"),
        (VIT | {"image_std": [1, 2]}, None, "image_std has shape"),
        ({"pretrained_cfg": {"input_size": [3, 8, 8], "crop_mode": "ring"}}, None, "crop_mode"),
        ({"pretrained_cfg": {"input_size": [2, 8, 8]}}, None, "input_size"),
    ],
)
def test_it_never_guesses(config, processor_type, message):
    with pytest.raises(ValueError, match=message):
        Preprocessor.from_config(config, processor_type=processor_type)


@pytest.mark.parametrize("value", ["8", [[1]], {"a": 1}, -1.5e300])
def test_a_wrong_type_names_its_key(value):
    config = DPT | {"do_pad": True, "size_divisor": 2}
    keys = "do_resize do_rescale do_normalize do_pad size resample image_mean image_std keep_aspect_ratio ensure_multiple_of size_divisor num_channels"
    for key in keys.split():
        with pytest.raises(ValueError, match=re.escape(f"followed: {key}")):
            Preprocessor.from_config(config | {key: value})


def test_from_config_like_pillow_12():
    tall, config = noise((90, 12, 3)), {"size": 8, "do_rescale": False, "do_normalize": False}
    batch = Preprocessor.from_config(config, processor_type="vit", like="pillow12")(tall).batch
    assert_same(batch[0].transpose(1, 2, 0), resize(tall, (8, 8), like="pillow12").astype("f4"))
    assert (resize(tall, (8, 8), like="pillow12") != resize(tall, (8, 8))).any()
