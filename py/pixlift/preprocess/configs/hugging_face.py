"""Following a preprocessor_config.json, as its processor in transformers does."""

from dataclasses import replace
from enum import IntEnum
from typing import Any

import numpy as np

from pixlift.core import Normalisation
from pixlift.core.arguments.arrays import as_divisors, per_channel
from pixlift.core.arguments.scalars import as_flag, as_integer
from pixlift.geometry.like import LIBRARIES, torchvision
from pixlift.geometry.plans import Library
from pixlift.preprocess import fits
from pixlift.preprocess.configs.families import COMMON, FAMILIES, IGNORED, Family, Settings
from pixlift.preprocess.configs.sizes import (
    CONVNEXT_SQUASHES,
    SIZINGS,
    height_and_width,
    shortest_edge_of,
)
from pixlift.preprocess.framing import Framing, rounded_down, towards_zero
from pixlift.preprocess.options import Recipe, as_scale, as_side, in_float32

_METHODS = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")  # by Pillow's numbers
# The keys that only some processors act on.
_STEPS = {key for one in FAMILIES.values() for key in (*one.defaults, *one.unsupported.split())}
_STEPS -= COMMON.keys()


def unknown_keys(family: Family, given: Settings, *, is_stand_in: bool) -> list[str]:
    """The keys that we neither follow nor know to be harmless. One that adds a step is an error.

    `is_stand_in` says that the file was written for another processor than this family's.
    """
    unsupported = family.unsupported.split()
    known = {*COMMON, *family.defaults, *family.ignored.split(), *IGNORED.split(), *unsupported}
    unknown = [key for key in given if key not in known]
    steps = [key for key in unknown if key.startswith("do_") or (is_stand_in and key in _STEPS)]
    for key in (*unsupported, *steps):
        if np.any(given.get(key)) and (key, given[key]) != ("ensure_multiple_of", 1):
            raise ValueError(f"it asks for {key}, which we lack here; remove that to go without")
    return unknown


def _settings(family: Family, given: Settings) -> Settings:
    config = COMMON | family.defaults
    config |= {key: value for key, value in given.items() if key in config}
    # Older files have other names for two keys. The first gives way to the newer, the second wins.
    if "pad_and_return_pixel_mask" in config and "do_pad" not in given:
        config["do_pad"] = config["pad_and_return_pixel_mask"]
    if "rescale" in config and "rescale" in given:
        config["do_rescale"] = given["rescale"]
    if "max_size" in config and given.get("size") is None:
        config["size"] = family.defaults["size"]
        if family.sizing == "maskformer" and config["max_size"] is not None:
            config["size"] = config["size"] | {"longest_edge": config["max_size"]}
    return config | dict.fromkeys(family.ignored.split())


def _is_on(config: Settings, key: str) -> bool:
    return config.get(key) is not None and as_flag(key, config[key])  # null is off, not the default


def recipe_for(family: Family, given: Settings, like: str) -> Recipe:
    config = _settings(family, given)
    like = like if family.has_pil else "torchvision"
    asked = config["num_channels"]
    channels = 3 if asked is None else as_integer("num_channels", asked, 1, 3)
    if channels == 2:
        raise ValueError("num_channels is 2; expected 1 or 3")
    framing = _framing(family, config, like)
    pads_items = framing.pad_rows and not framing.center_crop
    pads = bool(framing.pad_to_size or framing.pad_to_multiple > 1 or pads_items)
    normalisation = _normalisation(family, config, like, channels)._replace(pads_with_zero=pads)
    library, method = _resize(family, config, like)
    return Recipe(framing, library, method, normalisation, channels)


def _resize(family: Family, config: Settings, like: str) -> tuple[Library, str]:
    if not _is_on(config, "do_resize"):
        return LIBRARIES[like], "nearest"
    number = config["resample"]
    index = int(number) if isinstance(number, IntEnum) else number  # as Pillow's constants are
    method = _METHODS[as_integer("resample", index, 0, 5)]
    if like == "torchvision" and method == "nearest":
        return LIBRARIES[like], "nearest_exact"
    # PyTorch's plain bilinear samples where TensorFlow's does.
    libraries = {"antialiased": torchvision.ON_FLOATS, "not antialiased": LIBRARIES["tensorflow"]}
    library = libraries.get(family.floats, LIBRARIES[like])
    if method not in library.methods:
        raise ValueError(
            f"resample is {number}, {method}, which we lack for this processor with like={like!r}"
        )
    return library, method


def _framing(family: Family, config: Settings, like: str) -> Framing:
    resizes, crop = _is_on(config, "do_resize"), None
    fit = SIZINGS[family.sizing](config) if resizes else fits.Fit(fits.keep)
    if resizes and family.sizing == "convnext" and shortest_edge_of(config) < CONVNEXT_SQUASHES:
        crop = shortest_edge_of(config), shortest_edge_of(config)
    if _is_on(config, "do_center_crop"):
        if crop:
            raise ValueError("it crops twice, by crop_pct and by do_center_crop, which we lack")
        crop = height_and_width("crop_size", config["crop_size"])
    crop_start = towards_zero if like == "torchvision" else rounded_down
    framing = Framing(fit, center_crop=crop, crop_start=crop_start)
    if family.padding != "always" and not _is_on(config, "do_pad"):
        return framing
    if family.padding == "centred":
        divisor = config["size_divisor"]
        multiple = 1 if divisor is None else as_side("size_divisor", divisor)
        return replace(framing, pad_to_multiple=multiple, align="center")
    size = None if config["pad_size"] is None else height_and_width("pad_size", config["pad_size"])
    if crop and size and size != crop:
        raise ValueError("it has both do_center_crop and a pad_size, which we lack")
    return replace(framing, pad_rows=True, pad_to_size=None if crop else size)


def _normalisation(family: Family, config: Settings, like: str, channels: int) -> Normalisation:
    def values_of(key: str, check: Any) -> Any:
        values = check(key, config[key])
        if channels == 1 and np.ptp(values):
            raise ValueError(f"{key} is {values.tolist()}, and num_channels is 1")
        return values

    steps: Settings = {"reverse": _is_on(config, "do_flip_channel_order")}
    rescales, normalises = _is_on(config, "do_rescale"), _is_on(config, "do_normalize")
    if rescales:
        scale = as_scale("rescale_factor", config["rescale_factor"])
        steps["scale"] = in_float32(scale) if like == "torchvision" else scale
    if normalises:
        steps["mean"] = values_of("image_mean", per_channel)
        steps["std"] = values_of("image_std", as_divisors)
    if rescales and _is_on(config, "rescale_offset"):
        steps["offset"] = np.ones(3, np.float32)
    elif rescales and normalises and scale and like == "torchvision" and not family.floats:
        # These processors fold the scale into the mean and std, which rounds differently.
        factor = in_float32(1 / scale)
        steps |= {"scale": 1.0, "mean": steps["mean"] * factor, "std": steps["std"] * factor}
    if _is_on(config, "include_top"):
        steps["divisor"] = values_of("image_std", as_divisors)
    return Normalisation(**steps)
