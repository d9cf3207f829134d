"""The image processors of transformers 5.27, as data: each one's defaults, and how it differs.

A config file leaves out whatever its processor's class supplies, so the class must be known.
"""

from typing import Any, Literal, NamedTuple

Settings = dict[str, Any]


class Family(NamedTuple):
    """One processor class. Each list of names is a string, with spaces between them."""

    defaults: Settings  # added to COMMON. We follow only the keys that are in one of the two
    model_types: str = ""  # the model types that use it, besides the one of its own name
    sizing: str = "plain"  # how it reads `size`: a key of SIZINGS, in sizes.py
    padding: Literal["if asked", "always", "centred"] = "if asked"
    ignored: str = ""  # keys that it takes no notice of, or that are not for pixel_values
    unsupported: str = ""  # keys that, when they are on, ask for a step that we lack
    has_pil: bool = True  # whether transformers has a version of it that resizes with Pillow
    floats: Literal["", "antialiased", "not antialiased"] = ""  # how it resizes floats, if it does


COMMON: Settings = {
    **dict.fromkeys(("do_resize", "do_rescale", "do_normalize", "default_to_square"), True),
    **dict.fromkeys(("do_center_crop", "do_pad"), False),
    **dict.fromkeys(("size", "crop_size", "pad_size", "num_channels"), None),
    "resample": 3,
    "rescale_factor": 1 / 255,
    "image_mean": 0.5,
    "image_std": 0.5,
}
IMAGENET: Settings = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}
_OPENAI: Settings = {
    "image_mean": (0.48145466, 0.4578275, 0.40821073),
    "image_std": (0.26862954, 0.26130258, 0.27577711),
}
_BILINEAR: Settings = {"resample": 2}


def _square(side: int) -> Settings:
    return {"size": (side, side)}


def _edge(side: int, crop: int | None = None) -> Settings:
    cropping = {"do_center_crop": True, "crop_size": crop} if crop else {}
    return {"size": {"shortest_edge": side}, "default_to_square": False} | cropping


_CLIP = _edge(224, 224) | _OPENAI
_MOBILENET = _edge(256, 224) | _BILINEAR
_DETECTOR = (
    _edge(800) | IMAGENET | _BILINEAR | {"size": {"shortest_edge": 800, "longest_edge": 1333}}
)
_DPT = _square(384) | {"keep_aspect_ratio": False, "ensure_multiple_of": 1, "size_divisor": None}
_NO_PAD = "do_pad pad_size"
_NO_CROP = "do_center_crop crop_size"
_NEITHER = f"{_NO_PAD} {_NO_CROP}"
_OCR = "apply_ocr ocr_lang tesseract_config"
_PATCHES = "min_patches max_patches use_covering_area_grid"
_DETR = Family(
    _DETECTOR | {"do_pad": True, "max_size": 1333, "pad_and_return_pixel_mask": True},
    sizing="detr",
    ignored=_NO_CROP,
)
_MASKFORMER = Family(
    _DETECTOR | {"size_divisor": 32, "max_size": None},
    sizing="maskformer",
    padding="always",
    ignored=f"{_NO_CROP} size_divisibility _max_size",
)
_TIPS = Family(_square(448) | _BILINEAR | {"do_normalize": False}, has_pil=False)

# Each key is the name of a class, without "ImageProcessor".
FAMILIES = {
    "Beit": Family(_square(224) | {"crop_size": 224}, "data2vec-vision", ignored=_NO_PAD),
    "Bit": Family(_CLIP, "dinov2 focalnet hiera pixio"),
    "Blip": Family(_square(384) | _OPENAI, "blip-2 instructblip"),
    "Chameleon": Family(
        _edge(512, 512) | {"resample": 1, "rescale_factor": 0.0078, "image_mean": 1, "image_std": 1}
    ),
    "ChineseCLIP": Family(_CLIP),
    "CLIP": Family(
        _CLIP,
        "aimv2 aimv2_vision_model altclip florence2 git groupvit kosmos-2 metaclip_2 mlcd vipllava "
        "xclip",
        unsupported="use_square_size",
    ),
    "ConditionalDetr": _DETR,
    "ConvNext": Family(
        _edge(384) | {"crop_pct": 224 / 256},
        "convnextv2 cvt regnet resnet",
        "convnext",
        ignored=_NO_PAD,
    ),
    "DeformableDetr": _DETR._replace(model_types="lw_detr"),
    "DeiT": Family(_square(256) | {"do_center_crop": True, "crop_size": 224}),
    "DepthPro": Family(
        _square(1536) | _BILINEAR, ignored=_NEITHER, has_pil=False, floats="not antialiased"
    ),
    "Detr": _DETR._replace(model_types="omdet-turbo table-transformer"),
    "DINOv3ViT": Family(
        _square(224) | IMAGENET | _BILINEAR,
        "dinov3",
        ignored=_NO_PAD,
        has_pil=False,
        floats="antialiased",
    ),
    "DPT": Family(_DPT, "depth_anything", "dpt", "centred", "pad_size", "do_center_crop"),
    "EfficientNet": Family(
        _square(346) | {"crop_size": 289, "rescale_offset": False, "include_top": True},
        "align",
        ignored=_NO_PAD,
    ),
    "Flava": Family(
        _square(224) | _OPENAI | {"do_center_crop": True, "crop_size": 224},
        ignored=f"{_NO_PAD} input_size_patches total_mask_patches "
        "return_image_mask return_codebook_pixels mask_group_min_patches mask_group_max_patches "
        "mask_group_min_aspect_ratio mask_group_max_aspect_ratio codebook_crop_size codebook_size "
        "codebook_do_center_crop codebook_do_map_pixels codebook_do_normalize codebook_do_rescale "
        "codebook_do_resize codebook_image_mean codebook_image_std codebook_resample "
        "codebook_rescale_factor",
    ),
    "Gemma3": Family(
        _square(224) | _BILINEAR,
        "shieldgemma2 t5gemma2 t5gemma2_encoder",
        ignored=f"{_NEITHER} pan_and_scan_min_crop_size pan_and_scan_max_num_crops "
        "pan_and_scan_min_ratio_to_activate",
        unsupported="do_pan_and_scan",
    ),
    "GLPN": Family(
        _BILINEAR
        | {"do_normalize": False, "size_divisor": 32, "image_mean": None, "image_std": None},
        sizing="glpn",
        ignored=_NEITHER,
    ),
    "GotOcr2": Family(
        _square(384) | _OPENAI,
        "aya_vision internvl qianfan_ocr",
        ignored=f"{_NEITHER} {_PATCHES}",
        unsupported="crop_to_patches",
    ),
    "GroundingDino": _DETR._replace(model_types="mm-grounding-dino"),
    "LayoutLMv2": Family(
        _square(224) | _BILINEAR | {"do_flip_channel_order": True, "rescale_factor": None},
        "layoutxlm",
        ignored=f"{_NEITHER} {_OCR} do_rescale do_normalize",
    ),
    "LayoutLMv3": Family(_square(224) | _BILINEAR, "udop", ignored=f"{_NO_PAD} {_OCR}"),
    "Levit": Family(_edge(224, 224) | IMAGENET, sizing="levit"),
    "Llava": Family(_CLIP, unsupported="do_pad"),
    "Mask2Former": _MASKFORMER,
    "MaskFormer": _MASKFORMER,
    "MobileNetV1": Family(_MOBILENET),
    "MobileNetV2": Family(_MOBILENET, "mobilenet", ignored=_NO_PAD),
    "MobileViT": Family(
        _edge(224, 256) | {"do_flip_channel_order": True},
        "mobilevitv2",
        ignored=f"{_NO_PAD} do_normalize do_flip_channels",
    ),
    "OneFormer": Family(
        _DETECTOR,
        padding="always",
        ignored=f"{_NEITHER} repo_path class_info_file metadata num_text max_size _max_size",
    ),
    "Ovis2": Family(
        _square(384) | _OPENAI, ignored=f"{_NO_PAD} {_PATCHES}", unsupported="crop_to_patches"
    ),
    "OwlViT": Family(_square(768) | _OPENAI | {"crop_size": 768, "rescale": True}),
    "PI0": Family(
        {
            "size": {"max_height": 224, "max_width": 224},
            "default_to_square": False,
            "do_pad": True,
            "pad_size": 224,
        },
        "pi05",
        has_pil=False,
    ),
    "PoolFormer": Family(_edge(224, 224) | IMAGENET | {"crop_pct": 0.9}, sizing="poolformer"),
    "PPChart2Table": Family(_square(1024) | _OPENAI),
    "PromptDepthAnything": Family(
        _DPT, "", "dpt", "centred", f"pad_size {_NO_CROP} prompt_scale_to_meter"
    ),
    "Pvt": Family(_square(224) | IMAGENET, "pvt_v2"),
    "RfDetr": _DETR._replace(has_pil=False, floats="not antialiased"),
    "RTDetr": Family(
        _DETECTOR | _square(640) | {"do_normalize": False},
        "d_fine deimv2 rt_detr_v2",
        ignored=_NO_CROP,
    ),
    "Sam": Family(
        IMAGENET | _BILINEAR | {"size": {"longest_edge": 1024}, "do_pad": True, "pad_size": 1024},
        "sam_hq",
        "sam",
    ),
    "Sam2": Family(_square(1024) | IMAGENET | _BILINEAR, "edgetam sam2_video", has_pil=False),
    "Sam3": Family(
        _square(1008) | _BILINEAR,
        "sam3_lite_text sam3_tracker sam3_tracker_video sam3_video",
        has_pil=False,
    ),
    "Sapiens2": Family(
        IMAGENET | _BILINEAR | {"size": (1024, 768), "crop_size": 224},
        ignored="keypoint_heatmap_downscale_factor keypoint_heatmap_sigma",
        unsupported="do_pad",
        has_pil=False,
    ),
    "Segformer": Family(_square(512) | IMAGENET | _BILINEAR, "upernet", ignored=_NEITHER),
    "SegGpt": Family(_square(448) | IMAGENET, ignored=_NEITHER),
    "Siglip": Family(_square(224) | {"default_to_square": False}, "colpali gemma3n paligemma"),
    "SuperPoint": Family(
        _BILINEAR | {"size": (480, 640), "default_to_square": False},
        ignored=f"{_NEITHER} do_normalize",
        unsupported="do_grayscale",
    ),
    "TextNet": Family(
        _edge(640) | IMAGENET | _BILINEAR | {"crop_size": 224, "size_divisor": 32},
        sizing="textnet",
        ignored=_NO_PAD,
    ),
    "Tipsv2": _TIPS,
    "Tipsv2Dpt": _TIPS,
    "ViT": Family(
        _square(224) | _BILINEAR,
        "clipseg dinat ijepa mgp-str swiftformer swin swinv2 trocr vit_mae vit_msn",
    ),
    "Yolos": _DETR._replace(sizing="yolos"),
}

# Published matting models name ImageFeatureExtractor, which is a class of transformers.js alone.
GENERIC = Family(
    _BILINEAR
    | {"do_normalize": False, "image_mean": None, "image_std": None, "size_divisibility": None},
    "isnet modnet u2net",
    sizing="generic",
    unsupported="do_pad",
)

# These processors have steps that we lack, and that their files need not show. So they are refused,
# whatever `processor_type` says.
UNSUPPORTED = """
Apertus1p5 Aria BridgeTower CHMv2 Cohere2Vision CohereCompass Cosmos3Edge DeepseekOcr2 DeepseekVL
DeepseekVLHybrid Donut EfficientLoFTR Emu3 Eomt Ernie4_5_VLMoe Fuyu Gemma4 Gemma4Unified Glm46V
Glm4v Glm5Next GlmImage Glmga GraniteDocling HYV4VL HunYuanVL Idefics Idefics2 Idefics3 ImageGPT
Inkling Inkling2 Janus Kimi_K25 Kosmos2_5 Lfm2Vl LightGlue Llama4 LlavaNext LlavaOnevision
MiniCPMOcr MiniCPMV4_6 MiniMaxM3VL Mllama Molmo2 MuseGlimmer NemotronH_Omni_Reasoning_V3 NeoMME
Nougat Ovis2_5 Owlv2 PPDocLayoutV2 PPDocLayoutV3 PPDocLayoutV4 PPFormulaNet PPLCNet PPOCRV5ServerDet
PPOCRV5ServerRec PPOCRV6SmallRec PaddleOCRVL Perceiver PerceptionLM Phi4Multimodal Pix2Struct
Pixtral Qwen2VL SLANeXt Siglip2 SmolVLM Step3p7 SuperGlue Swin2SR Tvp UVDoc UltraVBert UnlimitedOcr
VideoLlama3 VideoLlava VideoMAE Vilt VitMatte VitPose Vivit ZoeDepth
"""

# In any family, these change no pixel_values. We always convert to RGB, over white.
IGNORED = """
image_processor_type feature_extractor_type processor_class _processor_class auto_map model_type
transformers_version _valid_processor_keys _valid_kwargs_names _name_or_path return_tensors device
data_format input_data_format disable_grouping image_seq_length model_input_names format
do_convert_annotations return_segmentation_masks annotations masks_path do_reduce_labels
reduce_labels ignore_index num_labels mask_size mask_pad_size do_convert_rgb
"""
