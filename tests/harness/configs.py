"""The settings that every family of processors is tried on, by the oracle and by the tests."""

import numpy as np

from tests.harness.samples import digest, noise

SHAPES = [(151, 227, 3), (233, 97, 3)]
_ONE, _TALL, _TWO = [(61, 83, 3)], [(90, 43, 3)], [(61, 83, 3), (77, 50, 3)]
_SQUARE, _EDGES = (
    {"size": {"height": 40, "width": 40}},
    {"size": {"shortest_edge": 37, "longest_edge": 66}},
)
_SMALL = {"crop_size": {"height": 31, "width": 34}, "pad_size": None}
_PADDED = {"do_pad": True, "do_center_crop": False}
SETTINGS = [
    (_SMALL | change, shapes)
    for change, shapes in (
        ({"size": 44}, _ONE),
        ({"size": 36, "max_size": 50, "resample": 0}, _TALL),
        ({"size": [33, 47], "resample": 1}, _ONE),
        ({"size": {"shortest_edge": 26}, "do_center_crop": True, "resample": 2}, _TALL),
        ({"size": {"longest_edge": 57}, "resample": 3} | _PADDED | {"pad_size": 60}, _TWO),
        (_EDGES, _TALL),
        (_EDGES | _PADDED, _TWO),
        (
            {"size": {"max_height": 50, "max_width": 45}}
            | _PADDED
            | {"pad_size": {"height": 64, "width": 70}},
            _TWO,
        ),
        (_SQUARE | {"do_center_crop": True, "do_normalize": False}, _TWO),
        (_SQUARE | {"do_rescale": False, "do_center_crop": None, "resample": 4}, _ONE),
        (
            _SQUARE
            | {
                "do_normalize": True,
                "image_mean": [0.1, 0.2, 0.3],
                "image_std": 0.7,
                "rescale_factor": 0.01,
            },
            _ONE,
        ),
        (_SQUARE | {"do_convert_rgb": True}, [(61, 83, 4)]),
        ({"do_resize": False, "do_normalize": None}, _ONE),
    )
]

_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
# In the manner of each family's published models, whose files use its own keys and older names.
PUBLISHED = [
    (
        "DPT",
        _IMAGENET
        | {
            "size": {"height": 518, "width": 518},
            "keep_aspect_ratio": True,
            "ensure_multiple_of": 14,
            "do_pad": False,
            "size_divisor": None,
        },
    ),
    ("DPT", {"size": 105, "ensure_multiple_of": 14, "resample": 2}),
    (
        "DPT",
        _IMAGENET | {"do_resize": False, "do_rescale": False, "do_pad": True, "size_divisor": 14},
    ),
    (
        "PromptDepthAnything",
        {"size": {"height": 98, "width": 98}, "keep_aspect_ratio": True, "ensure_multiple_of": 14},
    ),
    (
        "Beit",
        {
            "size": 224,
            "crop_size": 224,
            "do_center_crop": False,
            "resample": 2,
            "reduce_labels": False,
        },
    ),
    ("ConvNext", {"size": 30, "crop_pct": 0.9}),
    ("ConvNext", {"size": 400, "crop_pct": None}),
    ("ConditionalDetr", {"size": 80, "max_size": 133, "format": "coco_detection"}),
    (
        "EfficientNet",
        {
            "size": {"height": 60, "width": 60},
            "resample": 0,
            "image_std": [0.47853944, 0.4732864, 0.47434163],
        },
    ),
    (
        "EfficientNet",
        {
            "size": 72,
            "do_center_crop": True,
            "crop_size": 57,
            "rescale_offset": True,
            "rescale_factor": 1 / 127.5,
            "include_top": False,
            "do_normalize": False,
        },
    ),
    ("EfficientNet", {"size": 50, "rescale_offset": True}),
    ("GLPN", {"size_divisor": 16, "resample": 2}),
    (
        "Mask2Former",
        {
            "size": {"height": 100, "width": 100},
            "size_divisor": 32,
            "_max_size": 1333,
            "ignore_index": 255,
            "num_labels": 150,
            "reduce_labels": False,
        },
    ),
    ("MaskFormer", {"size": 64, "max_size": 256, "size_divisibility": 32, "ignore_index": 65535}),
    ("MaskFormer", {"size": {"shortest_edge": 50, "longest_edge": 90}, "size_divisor": 0}),
    ("MobileViT", {"size": 288, "crop_size": 256, "resample": 2, "do_flip_channels": True}),
    ("MobileViT", {"size": 40, "crop_size": 33, "do_flip_channel_order": False}),
    ("OwlViT", {"size": [96, 96], "crop_size": 96, "do_center_crop": False, "rescale": True}),
    ("PoolFormer", {"size": 224, "crop_pct": 0.95}),
    ("RfDetr", {"size": {"height": 384, "width": 384}, "do_pad": False}),
    (
        "RTDetr",
        {
            "size": {"max_height": 96, "max_width": 96},
            "do_pad": True,
            "pad_size": {"height": 96, "width": 96},
        },
    ),
    ("Segformer", {"size": 128, "reduce_labels": True}),
    ("Yolos", {"size": {"shortest_edge": 97, "longest_edge": 200}}),
    ("Yolos", {"size": 512, "max_size": 864}),
]


def config_of(name, change):
    return {"image_processor_type": f"{name}ImageProcessor", **change}


def images_of(shapes):
    return [noise(shape, seed=seed) for seed, shape in enumerate(shapes)]


def summary(batch, mask):
    """A batch in a few numbers: its checksum, and for those of floats, some of its values."""
    values = batch.ravel()[np.linspace(0, batch.size - 1, 13).astype(int)]
    return {
        "shape": list(batch.shape),
        "digest": digest(batch)[:6].tobytes().hex(),
        "values": [round(value, 4) for value in (*values.tolist(), float(batch.mean(dtype="f8")))],
        "mask": None if mask is None else digest(np.asarray(mask))[:6].tobytes().hex(),
    }
