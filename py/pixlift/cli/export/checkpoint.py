"""Loading a model and its processor with transformers, which also wraps timm's."""

import copy
import json
import pickle
import re
from pathlib import Path
from typing import Any, NamedTuple

import timm
import torch
import transformers
import transformers.dynamic_module_utils
from PIL import Image

from pixlift.cli import CommandError
from pixlift.cli.export.folder import CONFIG, PREPROCESSOR
from pixlift.cli.export.tasks import FEATURES, TASKS
from pixlift.core import brief
from pixlift.tasks import folders
from pixlift.tasks.task import UnknownModelError

# Only training reads these.
_UNUSED_WEIGHTS = re.compile(r"num_batches_tracked$|mask_token$|^auxiliary_head\.")
_POOLER = "pooler."
# These take text too. Their picture's half gives the embedding that a text's is compared with.
_WITH_TEXT = ("clip", "siglip")
# wasm has 4 GiB, and the runtime holds the weights twice while it loads.
_MOST_BYTES = 2e9


class Source(NamedTuple):
    """What is known of a checkpoint before its weights are fetched."""

    name: str
    options: dict[str, Any]  # for each from_pretrained
    task: str
    config: Any
    processor: Any

    def configs(self, precisions: list[str]) -> dict[str, dict[str, Any]]:
        """The content of each config file of its export."""
        config = json.loads(self.config.to_json_string())
        if self.task != FEATURES:  # transformers leaves out default labels, and timm's
            config["id2label"] = self.config.id2label
        for repeated in ("label2id", "label_names"):
            config.pop(repeated, None)
        config["pixlift"] = {"task": self.task, "precisions": precisions}
        files = {CONFIG: config}
        if "pretrained_cfg" not in config:
            files[PREPROCESSOR] = json.loads(self.processor.to_json_string())
        return {name: _without_paths(content) for name, content in files.items()}


def _without_paths(config: Any) -> Any:
    """An export is published, and these keys may name folders of the machine that trained it."""
    if not isinstance(config, dict):
        return config
    private = ("_name_or_path", "file", "checkpoint_path")
    return {key: _without_paths(value) for key, value in config.items() if key not in private}


def find(name: str, task: str | None) -> Source:
    name, revision = _located(name)
    options = {"revision": revision, "trust_remote_code": False}
    # Or it would offer to run the code of a backbone, which may be in another repository.
    transformers.dynamic_module_utils.TIME_OUT_REMOTE_CODE = 0
    stored, _ = transformers.PreTrainedConfig.get_config_dict(name, revision=revision)
    if not stored:
        raise CommandError(f"{name} has no config.json, so it is not transformers' or timm's")
    if "pixlift" in stored and Path(name, "onnx").is_dir():
        raise CommandError(f"{name} is an export already; name the checkpoint that it came from")
    family = stored.get("model_type")
    if family not in transformers.CONFIG_MAPPING:
        why = "pixlift runs no code from a repository" if "auto_map" in stored else "it is unknown"
        raise CommandError(
            f"{name} is of the family {family!r}, which transformers {transformers.__version__} "
            f"lacks, and {why}"
        )
    if stored.get("quantization_config"):
        raise CommandError(f"{name} is quantised already; export the checkpoint that it came from")
    config = transformers.AutoConfig.from_pretrained(name, **options)
    if (task := task or _task_of(name, stored)) not in TASKS:
        raise CommandError(
            f"the task is {task}, and transformers has models only for {', '.join(TASKS)}"
        )
    classes = TASKS[task].loader._model_mapping.get(type(config), ())
    inputs = {one.main_input_name for one in (classes if type(classes) is tuple else [classes])}
    if inputs != {"pixel_values"} and not (task == FEATURES and family in _WITH_TEXT):
        raise CommandError(
            f"{name} is of the family {family!r}, which has no model for {task} of a picture alone"
        )
    processor = transformers.AutoImageProcessor.from_pretrained(name, **options)
    source = Source(name, options, task, config, processor)
    configs = source.configs([])
    try:
        folders.task_for(task, configs[CONFIG], configs.get(PREPROCESSOR))
    except ValueError as error:
        raise CommandError(f"pipeline cannot use {name}: {error}") from None
    return source


def _located(name: str) -> tuple[str, str | None]:
    """A folder or a repository of the hub, and its revision."""
    if Path(name).is_dir():
        return name, None
    if timm.is_model(name) and "/" not in name:
        known = timm.models.get_pretrained_cfg(name)
        name = known.hf_hub_id if known and known.hf_hub_id else name
    repository, _, revision = name.removeprefix("hf://").partition("@")
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", repository):
        raise CommandError(
            f"{name} is neither a folder, nor a name such as microsoft/resnet-50, nor one of timm's"
        )
    return repository, revision or None


def _task_of(name: str, stored: dict[str, Any]) -> str:
    try:
        return folders.task_named_by(stored)
    except UnknownModelError:
        kind = stored.get("architectures") or stored["model_type"]
        raise CommandError(
            f"{name} is {brief(kind)}, which names none of our tasks. If it is for one, pass "
            f"--task, as one of {', '.join(TASKS)}"
        ) from None


def load(source: Source) -> tuple[Any, tuple[str, ...]]:
    """The model, with every weight from the checkpoint, and the names of the outputs to keep."""
    # Of the bars, only those of downloads stay.
    transformers.logging.set_tqdm_hook(
        lambda bar, given, named: bar(*given, **named | {"disable": True})
    )
    try:
        model, report = TASKS[source.task].loader.from_pretrained(
            source.name,
            **source.options,
            config=_for_loading(source.config),
            weights_only=True,
            dtype=torch.float32,
            attn_implementation="eager",  # a config may name another, which is fetched as code
            ignore_mismatched_sizes=True,  # so that they are reported
            output_loading_info=True,
        )
    except pickle.UnpicklingError:
        raise CommandError(
            f"the weights of {source.name} are a pickle of more than tensors, which could run "
            "code. If you trust it, load it yourself, and save it with save_pretrained"
        ) from None
    absent = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    missing = sorted(key for key in absent if not _UNUSED_WEIGHTS.search(key))
    if (size := model.get_memory_footprint()) > _MOST_BYTES:
        raise CommandError(
            f"{source.name} has {size / 1e9:.1f} GB of weights, and a browser's runtime has room "
            f"for {_MOST_BYTES / 1e9:.0f} GB at most"
        )
    model.eval().requires_grad_(False)
    if source.task == FEATURES and source.config.model_type in _WITH_TEXT:
        model.forward = model.get_image_features
    outputs = TASKS[source.task].outputs
    if source.task == FEATURES and not _is_pooled(model, source.processor, missing):
        missing, outputs = [k for k in missing if not k.startswith(_POOLER)], ("last_hidden_state",)
    if missing:
        more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
        raise CommandError(
            f"{source.name} lacks weights that {source.task} needs, in the shapes that its config "
            f"gives, so its answers would be random: {', '.join(missing[:3])}{more}. "
            "Use a checkpoint that was trained for this task"
        )
    return model, outputs


def _for_loading(config: Any) -> Any:
    """A copy. With it, transformers' wrapper builds the model that timm itself would."""
    config = copy.deepcopy(config)
    if config.model_type == "timm_wrapper":
        size = {"input_size": tuple(config.pretrained_cfg["input_size"])}
        config.model_args = {"pretrained_cfg_overlay": size} | (config.model_args or {})
        config.model_args.pop("num_classes", None)  # the wrapper passes it too
    return config


def _is_pooled(model: Any, processor: Any, missing: list[str]) -> bool:
    """A classifier's checkpoint may lack the pooler of its family, which would then be random."""
    if any(key.startswith(_POOLER) for key in missing):
        return False
    pixel_values = processor(Image.new("RGB", (256, 256)), return_tensors="pt")["pixel_values"]
    return "pooler_output" in model(pixel_values=pixel_values, return_dict=True)
