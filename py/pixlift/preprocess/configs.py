"""Hugging Face's preprocessor_config.json and timm's config.json, as Preprocessor's arguments.

A file leaves out whatever its processor's class supplies, so the class must be known. The defaults
and rules here are those of the PIL-based processors in transformers 5.27, and of timm 1.0.
"""

import math
import re
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from pixlift.arguments.scalars import as_flag, as_integer, as_number_within, as_size
from pixlift.browser.runtime import brief
from pixlift.limits import MOST_BYTES

Arguments = dict[str, Any]

_WAY_OUT = "build it yourself with Preprocessor(size, ...)"
_METHODS = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")  # by Pillow's numbers

_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}
_COMMON = {
    **dict.fromkeys(("do_resize", "do_rescale", "do_normalize"), True),
    "do_center_crop": False,
    "default_to_square": False,
    "resample": 3,
    "rescale_factor": 1 / 255,
    "image_mean": 0.5,
    "image_std": 0.5,
}
_CROP_224 = {"do_center_crop": True, "crop_size": 224}
_CLIP = _CROP_224 | {
    "size": {"shortest_edge": 224},
    "image_mean": (0.48145466, 0.4578275, 0.40821073),
    "image_std": (0.26862954, 0.26130258, 0.27577711),
}
_MOBILENET = _CROP_224 | {"size": {"shortest_edge": 256}, "resample": 2}
_DEFAULTS: dict[str, Arguments] = {
    "bit": _CLIP,
    "clip": _CLIP,
    "convnext": {"size": {"shortest_edge": 384}, "crop_pct": 224 / 256},
    "deit": _CROP_224 | {"size": (256, 256), "default_to_square": True},
    "detr": _IMAGENET | {"size": {"shortest_edge": 800, "longest_edge": 1333}, "resample": 2},
    "mobilenetv1": _MOBILENET,
    "mobilenetv2": _MOBILENET,
    "siglip": {"size": (224, 224)},
    "vit": {"size": (224, 224), "default_to_square": True, "resample": 2},
}
_ALIASES = {
    "dinov2": "bit",
    "resnet": "convnext",
    "mobilenet": "mobilenetv2",
    "timmwrapper": "timm",
}
# The steps that we take, and those that leave the pixel values of one RGB image as they are.
_KNOWN_STEPS = {
    *("do_resize", "do_center_crop", "do_rescale", "do_normalize"),
    *("do_pad", "do_convert_rgb", "do_convert_annotations", "do_reduce_labels"),
}


def read_config(config: Any, processor_type: Any) -> tuple[Arguments, Arguments]:
    """Preprocessor's arguments, and changes to its Layout that no argument expresses."""
    if not isinstance(config, Mapping):
        raise TypeError(f"config is {brief(config)}; expected a dict, as from json.load")
    if not isinstance(processor_type, str | None):
        raise TypeError(f"processor_type is {brief(processor_type)}; expected a name")
    given = {str(key): value for key, value in config.items()}
    family = _family(_present(given), processor_type)
    try:
        return _timm(given) if family == "timm" else _hugging_face(family, given)
    except (TypeError, ValueError) as error:
        raise ValueError(f"config cannot be followed: {error}. Or {_WAY_OUT}") from None


def _is(value: object, expected: object) -> bool:
    return type(value) is type(expected) and value == expected


def _present(config: Mapping[Any, Any]) -> Arguments:
    return {str(key): value for key, value in config.items() if value is not None}


def _family(config: Arguments, processor_type: str | None) -> str:
    known = f"one of {', '.join(sorted([*_DEFAULTS, 'dinov2', 'resnet', 'timm']))}"
    name = processor_type or config.get(
        "image_processor_type", config.get("feature_extractor_type")
    )
    if name is None and ("pretrained_cfg" in config or {"architecture", "input_size"} <= {*config}):
        return "timm"
    if not isinstance(name, str):
        raise ValueError(
            f"config does not say which processor it is for; pass processor_type=, as {known}. "
            "The model_type in the model's config.json tells which"
        )
    family = re.sub(r"(imageprocessor|featureextractor)(fast|pil)?$|_", "", name.lower())
    family = _ALIASES.get(family, family)
    if family not in (*_DEFAULTS, "timm") or ("auto_map" in config and not processor_type):
        asked = "processor_type is" if processor_type else "config is for"
        raise ValueError(
            f"{asked} {brief(name)}, whose code we lack. If it works as {known} does, pass that as "
            f"processor_type=; or {_WAY_OUT}"
        )
    return family


def _hugging_face(family: str, given: Arguments) -> tuple[Arguments, Arguments]:
    config = _COMMON | _DEFAULTS[family] | given
    for key, value in given.items():
        is_unknown_step = key.startswith("do_") and key not in _KNOWN_STEPS
        if (is_unknown_step or key in ("pad_size", "use_square_size")) and value:
            raise ValueError(f"it asks for {key}, which we lack; remove that to go without")

    def does(step: str) -> bool:
        value = config[f"do_{step}"]
        return value is not None and as_flag(f"do_{step}", value)  # null is off, not the default

    arguments = {"size": (1, 1), "scale": config["rescale_factor"] if does("rescale") else 1}
    if does("normalize"):
        arguments |= {"mean": config["image_mean"], "std": config["image_std"]}
    if does("resize"):
        arguments |= _resizing(family, config)
        arguments["method"] = _METHODS[as_integer("resample", config["resample"], 0, 5)]
    if does("center_crop") and family != "detr":  # which never crops
        if "center_crop" in arguments:
            raise ValueError("it crops twice, by crop_pct and by do_center_crop, which we lack")
        arguments["center_crop"] = _height_and_width("crop_size", config.get("crop_size"))
    return arguments, {} if does("resize") else {"fit": "keep"}


def _height_and_width(name: str, size: Any) -> tuple[int, int]:
    if isinstance(size, Mapping):
        if {*_present(size)} != {"height", "width"}:
            raise ValueError(f"{name} is {brief(size)}, a form that we lack; give height and width")
        size = size["height"], size["width"]
    return as_size(name, (size, size) if isinstance(size, Integral) else size)


def _resizing(family: str, config: Arguments) -> Arguments:
    size = config["size"]
    if isinstance(size, Integral) and not config["default_to_square"]:
        longest = config.get("max_size", 1333) if family == "detr" else None
        size = {"shortest_edge": size, "longest_edge": longest}
    keys = {*_present(size)} if isinstance(size, Mapping) else set()
    if keys not in ({"shortest_edge"}, {"shortest_edge", "longest_edge"}):
        if family == "convnext":
            raise ValueError(f"size is {brief(size)}, where this processor needs a shortest_edge")
        return {"size": _height_and_width("size", size)}
    edge = as_integer("shortest_edge", size["shortest_edge"], 1, MOST_BYTES)
    if family != "convnext":
        return {"size": edge, "fit": "shortest_edge", "longest_edge": size.get("longest_edge")}
    if edge >= 384:
        return {"size": (edge, edge)}
    enlarged = int(edge / as_number_within("crop_pct", config["crop_pct"], 1e-3, 1e3))
    return {"size": enlarged, "fit": "shortest_edge", "center_crop": edge}


def _timm(given: Arguments) -> tuple[Arguments, Arguments]:
    inner = given.get("pretrained_cfg", given)
    if not isinstance(inner, Mapping):
        raise ValueError("pretrained_cfg is not a dict")
    config = _present(inner)
    shape = config.get("input_size")
    if not isinstance(shape, list | tuple) or len(shape) != 3 or not _is(shape[0], 3):
        raise ValueError(f"input_size is {brief(shape)}; expected [3, height, width]")
    crop = as_size("input_size", shape[1:])
    share = as_number_within("crop_pct", config.get("crop_pct", 0.875), 1e-3, 1e3)
    height, width = (math.floor(side / share) for side in crop)
    mode = config.get("crop_mode", "center")
    if not (_is(mode, "squash") or (_is(mode, "center") and height == width)):
        raise ValueError(f"crop_mode is {brief(mode)}; we have 'squash', and 'center' for squares")
    arguments = {
        **(
            {"size": (height, width)}
            if mode == "squash"
            else {"size": height, "fit": "shortest_edge"}
        ),
        "center_crop": crop,
        "method": config.get("interpolation", "bicubic"),
        "mean": config.get("mean", _IMAGENET["image_mean"]),
        "std": config.get("std", _IMAGENET["image_std"]),
    }
    return arguments, {"torchvision_crop": True}
