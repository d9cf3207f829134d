"""Telling what a config file is, and which processor it is for."""

import re
from collections.abc import Mapping
from typing import Any

from pixlift.core import brief, warn
from pixlift.preprocess.configs import hugging_face, timm
from pixlift.preprocess.configs.families import (
    COMMON,
    FAMILIES,
    GENERIC,
    UNSUPPORTED,
    Family,
    Settings,
)
from pixlift.preprocess.options import Recipe

_ADVICE = "build it yourself with Preprocessor(size, ...)"
_CLASS_KEYS = ("image_processor_type", "feature_extractor_type")
_AUTO_CLASSES = {"AutoImageProcessor", "AutoFeatureExtractor"}
_TIMM = ("timm", "timmwrapper")


def _canonical(name: str) -> str:
    """The same for a class, such as ViTImageProcessorFast, and its model type, such as vit."""
    return re.sub(r"(imageprocessor|featureextractor)(fast|pil)?$|[_-]", "", name.lower())


_BY_NAME = {
    _canonical(alias): family
    for name, family in (*FAMILIES.items(), ("ImageFeatureExtractor", GENERIC))
    for alias in (name, *family.model_types.split())
}
_UNSUPPORTED = {*map(_canonical, UNSUPPORTED.split())}


def read_config(config: Any, processor_type: Any, like: str) -> Recipe:
    if not isinstance(config, Mapping):
        raise TypeError(f"config is {brief(config)}; expected a dict, as from json.load")
    if not isinstance(processor_type, str | None):
        raise TypeError(f"processor_type is {brief(processor_type)}; expected a name")
    if isinstance(config.get("image_processor"), Mapping):
        config = config["image_processor"]
    given = {str(key): value for key, value in config.items()}
    named = _named_in(given)
    is_timms = "pretrained_cfg" in given or {"architecture", "input_size"} <= {*given}
    name = processor_type or ("timm" if is_timms else named)
    family = None if name and _canonical(name) in _TIMM else _family(given, named, processor_type)
    try:
        if family is None:
            settings = timm.settings_in(given)
            recipe, unknown = timm.recipe_for(settings, like), timm.unknown_keys(settings)
        else:
            own = _BY_NAME.get(_canonical(named or ""))
            unknown = hugging_face.unknown_keys(family, given, is_stand_in=own is not family)
            recipe = hugging_face.recipe_for(family, given, like)
            own_recipe = own and _has_own_steps(own) and hugging_face.recipe_for(own, given, like)
            if own_recipe and repr(own_recipe) != repr(recipe):
                raise ValueError(
                    f"it is for {named}, which gives another result than "
                    f"processor_type={processor_type!r}; leave that out"
                )
    except (TypeError, ValueError) as error:
        raise ValueError(f"config cannot be followed: {error}. Or {_ADVICE}") from None
    if unknown:
        warn(
            f"config has {', '.join(map(brief, unknown))}, "
            "which we neither follow nor know to be harmless"
        )
    return recipe


def _has_own_steps(family: Family) -> bool:
    return bool(family.sizing != "plain" or family.floats or family.defaults.keys() - COMMON.keys())


def _named_in(config: Settings) -> str | None:
    for key in (*_CLASS_KEYS, "model_type"):
        if (name := config.get(key)) is not None:
            if not isinstance(name, str):
                raise ValueError(f"config's {key} is {brief(name)}; expected a name")
            return name
    return None


def _family(config: Settings, named: str | None, processor_type: str | None) -> Family:
    has_settings = config.keys() & {*COMMON, *_CLASS_KEYS, "size_divisor"} - {"num_channels"}
    if config.keys() & {"model_type", "architectures", "hidden_size"} and not has_settings:
        raise ValueError(
            "config is a model's config.json; pass the preprocessor_config.json that lies beside it"
        )
    for name in filter(None, (named, processor_type)):
        if _canonical(name) in _UNSUPPORTED:
            raise ValueError(f"config is for {name}, whose steps we lack; {_ADVICE}")
    if not (name := processor_type or named or ""):
        raise ValueError(
            "config does not say which processor it is for; pass processor_type=, as the "
            "model_type in the model's config.json, such as 'vit'"
        )
    auto_map = config.get("auto_map")
    has_own_code = isinstance(auto_map, Mapping) and auto_map.keys() & _AUTO_CLASSES
    if _canonical(name) not in _BY_NAME or (has_own_code and not processor_type):
        asked = "processor_type is" if processor_type else "config is for"
        raise ValueError(
            f"{asked} {brief(name)}, whose code we lack. If you have checked that it works just as "
            f"a family in the manual does, pass that as processor_type=; or {_ADVICE}"
        )
    return _BY_NAME[_canonical(name)]
