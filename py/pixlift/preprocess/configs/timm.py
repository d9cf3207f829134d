"""Following timm's config.json, as the evaluation transform of timm 1.0 does on a Pillow image."""

import math
from collections.abc import Mapping

import numpy as np

from pixlift.core import Normalisation, brief
from pixlift.core.arguments.arrays import as_colour, as_divisors, per_channel
from pixlift.core.arguments.scalars import as_choice, as_integer, as_number_within
from pixlift.geometry.like import LIBRARIES
from pixlift.preprocess import fits
from pixlift.preprocess.configs.families import IMAGENET, Settings
from pixlift.preprocess.framing import Framing, as_in_torchvision
from pixlift.preprocess.options import Recipe, as_canvas

_DEFAULTS: Settings = {
    "input_size": None,
    "crop_pct": 0.875,
    "crop_mode": "center",
    "interpolation": "bicubic",
    "mean": IMAGENET["image_mean"],
    "std": IMAGENET["image_std"],
}
_IGNORED = """
architecture associated_papers classifier custom_load description file first_conv fixed_input_size
global_pool hf_hub_filename hf_hub_id label_descriptions label_names label_offset license
min_input_size model_args notes num_classes num_features origin_url paper_ids paper_name pool_size
source state_dict tag test_crop_pct test_input_size url image_processor_type
"""
# The last three are ways to crop in training, and evaluate as the first does.
_CROP_MODES = ("center", "squash", "border", "rrc", "rkrc", "rkrr")


def settings_in(given: Settings) -> Settings:
    inner = given.get("pretrained_cfg", given)
    if not isinstance(inner, Mapping):
        raise ValueError("pretrained_cfg is not a dict")
    return {str(key): value for key, value in inner.items() if value is not None}


def unknown_keys(settings: Settings) -> list[str]:
    return [key for key in settings if key not in (*_DEFAULTS, *_IGNORED.split())]


def recipe_for(settings: Settings, like: str) -> Recipe:
    config, library = _DEFAULTS | settings, LIBRARIES["pillow" if like == "torchvision" else like]
    shape = config["input_size"]
    is_triple = isinstance(shape, list | tuple) and len(shape) == 3
    if not is_triple or as_integer("input_size's channels", shape[0], 1, 3) == 2:
        raise ValueError(f"input_size is {brief(shape)}; expected [1 or 3, height, width]")
    crop = as_canvas("input_size", shape[1:])
    crop_pct = as_number_within("crop_pct", config["crop_pct"], 1e-3, 1e3)
    height, width = (max(math.floor(side / crop_pct), 1) for side in crop)
    mode = as_choice("crop_mode", config["crop_mode"], _CROP_MODES)
    centre = fits.torchvision_shortest_edge if height == width else fits.timm_cover
    rule = {"squash": fits.stretch, "border": fits.timm_within}.get(mode, centre)
    normalisation = Normalisation(
        1 / 255, mean=per_channel("mean", config["mean"]), std=as_divisors("std", config["std"])
    )
    if shape[0] == 1 and (np.ptp(normalisation.mean) or np.ptp(normalisation.std)):
        raise ValueError("input_size has one channel, and mean or std has three values")
    if mode == "border":
        fill = np.rint(255 * np.asarray(config["mean"], np.float64))
        normalisation = normalisation._replace(pad=as_colour("mean, as the border's colour,", fill))
    fit = fits.Fit(rule, (height, width))
    framing = Framing(fit, center_crop=crop, crop_start=as_in_torchvision)
    method = as_choice("interpolation", config["interpolation"], library.methods)
    return Recipe(framing, library, method, normalisation, int(shape[0]))
