"""A very small seeded checkpoint of each family that `pipeline` knows, with its image processor.

python -m tests.oracle.checkpoints FOLDER [NAME ...]
"""

import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import timm
import torch
import transformers as hf
from PIL import Image

from tests.harness.families import scene

LABELS = ["cat", "dog", "person", "car", "tree", "sky", "table"]
CLASSIFY, DETECT, SEGMENT = "image-classification", "object-detection", "image-segmentation"
DEPTH, EMBED = "depth-estimation", "image-feature-extraction"


class Checkpoint(NamedTuple):
    task: str
    model: str  # a class of transformers
    settings: Callable[[], dict[str, Any]]  # for its config
    processor: Any
    head: str = ""  # the layer that gives the scores
    labels: list[str] = LABELS


def square(side):
    return {"height": side, "width": side}


def transformer(layers=1, **more):
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "image_size": 32, "patch_size": 8}
    return sizes | {"num_hidden_layers": layers} | more


def vit(layers=1, **more):
    return transformer(layers, intermediate_size=16, **more)


def resnet(*stages):
    sizes = {"embedding_size": 4, "hidden_sizes": [4, 8, 8, 8], "depths": [1] * 4}
    return sizes | {"layer_type": "basic"} | ({"out_indices": list(stages)} if stages else {})


def convnext(**more):
    return {"num_stages": 2, "hidden_sizes": [8, 12], "depths": [1, 1]} | more


def mix_transformer():
    stages = {"depths": [1, 1], "sr_ratios": [2, 1], "hidden_sizes": [8, 12], "strides": [4, 2]}
    blocks = {"patch_sizes": [7, 3], "num_attention_heads": [1, 2], "mlp_ratios": [1, 1]}
    return stages | blocks | {"num_encoder_blocks": 2, "decoder_hidden_size": 8}


def dpt():
    neck = {"neck_hidden_sizes": [4, 8], "reassemble_factors": [2, 1], "fusion_hidden_size": 8}
    return vit(2, backbone_out_indices=[0, 1], use_auxiliary_head=False) | neck


def detr(backbone, queries, **more):
    sizes = {"d_model": 16, "num_queries": queries, "backbone_config": backbone}
    for part, layers in (("encoder", 1), ("decoder", 2)):
        sizes |= {f"{part}_layers": layers, f"{part}_ffn_dim": 16, f"{part}_attention_heads": 2}
    return sizes | more


def rt_detr(backbone, **more):
    levels = {"encoder_in_channels": [8] * 3, "decoder_in_channels": [16] * 3}
    return detr(backbone, 12, encoder_hidden_dim=16, hidden_expansion=0.5, **levels, **more)


def hgnet():
    widths = {f"stage_{end}_channels": [8] * 4 for end in ("in", "mid", "out")}
    counts = {"stage_num_blocks": [1] * 4, "stage_numb_of_layers": [1] * 4, "depths": [1] * 4}
    return hf.HGNetV2Config(
        stem_channels=[3, 4, 8], hidden_sizes=[8] * 4, out_indices=[2, 3, 4], **widths, **counts
    )


def rf_detr():
    backbone = transformer(2, image_size=64, mlp_ratio=1, num_windows=2, out_indices=[1, 2])
    heads = {f"decoder_{kind}_attention_heads": 2 for kind in ("self", "cross")}
    sizes = {"d_model": 16, "decoder_ffn_dim": 16, "decoder_layers": 1, "c2f_num_blocks": 1}
    more = {"num_queries": 12, "group_detr": 2}
    return heads | sizes | more | {"backbone_config": hf.RfDetrDinov2Config(**backbone)}


def depth_anything():
    backbone = transformer(2, image_size=56, patch_size=14, mlp_ratio=1, out_indices=[1, 2])
    return {
        "backbone_config": hf.Dinov2Config(**backbone, reshape_hidden_states=False),
        "reassemble_hidden_size": 16,
        "reassemble_factors": [2, 1],
        "neck_hidden_sizes": [4, 8],
        "fusion_hidden_size": 8,
        "head_hidden_size": 8,
    }


VIT = hf.ViTImageProcessor(size=square(32))
CROPPED = hf.ConvNextImageProcessor(size={"shortest_edge": 32}, crop_pct=0.875)
EDGES = {"shortest_edge": 64, "longest_edge": 106}
RT_DETR = hf.RTDetrImageProcessor(size=square(64))
SEGFORMER = hf.SegformerImageProcessor(size=square(48))
DPT = hf.DPTImageProcessor(size=square(32))

# The sigmoid detectors have more pairs of query and class over their threshold than they keep.
CHECKPOINTS = {
    "vit": Checkpoint(CLASSIFY, "ViTForImageClassification", vit, VIT, "classifier"),
    "convnext": Checkpoint(
        CLASSIFY, "ConvNextForImageClassification", convnext, CROPPED, "classifier"
    ),
    "swin": Checkpoint(
        CLASSIFY,
        "SwinForImageClassification",
        lambda: (
            {"image_size": 32, "embed_dim": 8, "depths": [2, 1], "num_heads": [1, 2]}
            | {"window_size": 4, "mlp_ratio": 1.0}
        ),
        hf.ViTImageProcessor(size=square(32), resample=3),
        "classifier",
    ),
    "multi_label": Checkpoint(
        CLASSIFY,
        "ResNetForImageClassification",
        lambda: resnet() | {"problem_type": "multi_label_classification"},
        CROPPED,
        "classifier.1",
    ),
    "one_label": Checkpoint(
        CLASSIFY, "ResNetForImageClassification", resnet, CROPPED, "classifier.1", ["cat"]
    ),
    "regression": Checkpoint(
        CLASSIFY,
        "ResNetForImageClassification",
        lambda: resnet() | {"problem_type": "regression"},
        CROPPED,
        "classifier.1",
        ["age"],
    ),
    "detr": Checkpoint(
        DETECT,
        "DetrForObjectDetection",
        lambda: detr(hf.ResNetConfig(**resnet(3)), 20),
        hf.DetrImageProcessor(size=EDGES),
        "class_labels_classifier",
    ),
    "table_transformer": Checkpoint(
        DETECT,
        "TableTransformerForObjectDetection",
        lambda: detr(hf.ResNetConfig(**resnet(3)), 15),
        hf.DetrImageProcessor(size={"shortest_edge": 80, "longest_edge": 80}),
        "class_labels_classifier",
    ),
    "yolos": Checkpoint(
        DETECT,
        "YolosForObjectDetection",
        lambda: vit(2, image_size=[64, 96], patch_size=16, num_detection_tokens=20),
        hf.YolosImageProcessor(size=EDGES),
        "class_labels_classifier.layers.2",
    ),
    "conditional_detr": Checkpoint(
        DETECT,
        "ConditionalDetrForObjectDetection",
        lambda: detr(hf.ResNetConfig(**resnet(3)), 24),
        hf.ConditionalDetrImageProcessor(size=EDGES),
        "class_labels_classifier",
    ),
    "deformable_detr": Checkpoint(
        DETECT,
        "DeformableDetrForObjectDetection",
        lambda: detr(hf.ResNetConfig(**resnet(2, 3)), 24, num_feature_levels=2, d_model=32),
        hf.DeformableDetrImageProcessor(size=EDGES),
        "class_embed.1",
    ),
    "rt_detr": Checkpoint(
        DETECT,
        "RTDetrForObjectDetection",
        lambda: rt_detr(hf.RTDetrResNetConfig(**resnet(2, 3, 4))),
        RT_DETR,
        "model.decoder.class_embed.1",
    ),
    "rt_detr_v2": Checkpoint(
        DETECT,
        "RTDetrV2ForObjectDetection",
        lambda: rt_detr(hf.RTDetrResNetConfig(**resnet(2, 3, 4))),
        RT_DETR,
        "model.decoder.class_embed.1",
    ),
    "d_fine": Checkpoint(
        DETECT,
        "DFineForObjectDetection",
        lambda: rt_detr(hgnet(), max_num_bins=8, lqe_hidden_dim=8, depth_mult=0.34),
        RT_DETR,
        "model.decoder.class_embed.1",
    ),
    "rf_detr": Checkpoint(
        DETECT,
        "RfDetrForObjectDetection",
        rf_detr,
        hf.RfDetrImageProcessor(size=square(64), do_pad=False),
        "class_embed",
    ),
    "segformer": Checkpoint(
        SEGMENT,
        "SegformerForSemanticSegmentation",
        mix_transformer,
        SEGFORMER,
        "decode_head.classifier",
    ),
    "upernet": Checkpoint(
        SEGMENT,
        "UperNetForSemanticSegmentation",
        lambda: (
            {"backbone_config": hf.ConvNextConfig(**convnext(out_indices=[1, 2]))}
            | {"hidden_size": 8, "pool_scales": [1, 2], "use_auxiliary_head": False}
        ),
        SEGFORMER,
        "decode_head.classifier",
    ),
    "beit": Checkpoint(
        SEGMENT,
        "BeitForSemanticSegmentation",
        lambda: (
            vit(4, hidden_size=8, out_indices=[1, 2, 3, 4], pool_scales=[1, 2], add_fpn=True)
            | {"use_relative_position_bias": True, "use_auxiliary_head": False}
        ),
        hf.BeitImageProcessor(size=square(32), do_center_crop=False),
        "decode_head.classifier",
    ),
    "dpt_segmentation": Checkpoint(SEGMENT, "DPTForSemanticSegmentation", dpt, DPT, "head.head.4"),
    "mobilevit": Checkpoint(
        SEGMENT,
        "MobileViTForSemanticSegmentation",
        lambda: (
            {"hidden_sizes": [8] * 3, "neck_hidden_sizes": [8] * 7, "output_stride": 8}
            | {"num_attention_heads": 1, "mlp_ratio": 1.0, "expand_ratio": 1.0, "image_size": 64}
            | {"aspp_out_channels": 8, "atrous_rates": [1, 2, 3]}
        ),
        hf.MobileViTImageProcessor(size={"shortest_edge": 72}, crop_size=square(64)),
        "segmentation_head.classifier.convolution",
    ),
    "mobilenet_v2": Checkpoint(
        SEGMENT,
        "MobileNetV2ForSemanticSegmentation",
        lambda: (
            {"depth_multiplier": 0.02, "expand_ratio": 1.0, "output_stride": 8}
            | {"finegrained_output": False, "image_size": 65}
        ),
        hf.MobileNetV2ImageProcessor(size={"shortest_edge": 73}, crop_size=square(65)),
        "segmentation_head.classifier.convolution",
    ),
    "depth_anything": Checkpoint(
        DEPTH,
        "DepthAnythingForDepthEstimation",
        depth_anything,
        hf.DPTImageProcessor(size=square(56), keep_aspect_ratio=True, ensure_multiple_of=14),
        "head.conv3",
    ),
    "dpt": Checkpoint(DEPTH, "DPTForDepthEstimation", dpt, DPT, "head.head.4"),
    "glpn": Checkpoint(
        DEPTH, "GLPNForDepthEstimation", mix_transformer, hf.GLPNImageProcessor(), "head.head.2"
    ),
    "dinov2": Checkpoint(
        EMBED,
        "Dinov2Model",
        lambda: transformer(mlp_ratio=1),
        hf.BitImageProcessor(size={"shortest_edge": 36}, crop_size=square(32)),
    ),
    "vit_msn": Checkpoint(EMBED, "ViTMSNModel", vit, VIT),  # it has no pooled output
    "resnet_features": Checkpoint(EMBED, "ResNetModel", resnet, CROPPED),
}
# The same model, which families.py exports as older tools did.
CHECKPOINTS["published_detr"] = CHECKPOINTS["detr"]


def spread(model):
    """Give weights with which the answer depends on the photo. Their few values compress well."""
    torch.manual_seed(0)
    for name, weights in model.named_parameters():
        steps = (torch.randn(weights.shape) * 1.5).round() / 1.5
        owner = model.get_submodule(name.rpartition(".")[0])
        if name.endswith("bias"):
            weights.data = steps / 8
        elif isinstance(owner, torch.nn.Linear | torch.nn.Conv2d | torch.nn.ConvTranspose2d):
            steps *= torch.rand(weights.shape) < 4000 / weights.numel()  # a large layer is sparse
            # A DETR's queries all give one answer unless each attends to a place of its own.
            gain = 2.6 if re.search(r"encoder_attn\.[qk]_proj", name) else 1.3
            weights.data = steps * gain / weights[0].numel() ** 0.5
        elif weights.ndim > 1:
            weights.data = steps
        elif "lambda" in name or "layer_scale" in name:
            weights.data = torch.ones_like(weights)
    return model.eval()


def power_of_two(gain):
    return 2 ** gain.log2().round()


def _centre(norm, inputs):
    norm.running_mean.data = inputs[0].mean(dim=(0, 2, 3))


def _level(layer, _, output):
    gain = power_of_two(output.var(dim=0).mean() ** -0.5)
    for weights in layer.parameters():
        weights.data *= gain
    return output * gain


@torch.no_grad()
def balance(model, head, run):
    """Keep the photo from fading through the convolutions, and any class from always winning."""
    photos = [scene(90, 120, seed) for seed in range(0, 160, 20)]
    with ExitStack() as hooks:
        for layer in model.modules():
            if isinstance(layer, torch.nn.Conv2d):
                hooks.enter_context(layer.register_forward_hook(_level))
            elif hasattr(layer, "running_mean"):
                hooks.enter_context(layer.register_forward_pre_hook(_centre))
        run(photos)
    if not head:
        return
    layer, seen = model.get_submodule(head), []
    with layer.register_forward_hook(lambda _, __, output: seen.append(output.clone())):
        run(photos)
    values = seen[-1].movedim(1 if isinstance(layer, torch.nn.Conv2d) else -1, 0).flatten(1)
    gain = power_of_two(2 / values.std(dim=1).mean())
    layer.weight.data *= gain
    layer.bias.data = (layer.bias.data - values.mean(dim=1)) * gain + 1


def save_timm(folder):
    arguments = {"channels": [8, 8, 8, 8], "stem_width": 4}
    model = spread(timm.create_model("test_resnet", num_classes=len(LABELS), **arguments))
    model.pretrained_cfg |= {"input_size": (3, 48, 48), "test_input_size": (3, 64, 64)}
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    balance(
        model,
        "fc",
        lambda photos: model(torch.stack([prepare(Image.fromarray(one)) for one in photos])),
    )
    timm.models.save_for_hf(model, folder, {"label_names": LABELS}, arguments, True)


def save(name, folder):
    if name == "timm":
        return save_timm(folder)
    _, class_name, settings, processor, head, labels = CHECKPOINTS[name]
    kind = getattr(hf, class_name)
    model = spread(kind(kind.config_class(**settings(), id2label=dict(enumerate(labels)))))
    balance(model, head, lambda photos: model(**processor(photos, return_tensors="pt")))
    model.save_pretrained(folder)
    return processor.save_pretrained(folder)


if __name__ == "__main__":
    for each in sys.argv[2:] or (*CHECKPOINTS, "timm"):
        save(each, Path(sys.argv[1], each))
