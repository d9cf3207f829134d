"""Very small matting models, with the names and the configs that published exports have.

transformers has no class for these, so each is plain PyTorch, and is exported as theirs were.
"""

import json
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional
from torchvision.transforms import v2

from tests.oracle.checkpoints import spread, square


class Network(nn.Module):
    """Logits from a fine and a coarse branch. `finish` makes the outputs of those two."""

    def __init__(self, finish):
        super().__init__()
        self.finish, self.fine = finish, nn.Conv2d(3, 4, 3, padding=1)
        self.coarse, self.head = nn.Conv2d(4, 1, 3, 2, 1), nn.Conv2d(5, 1, 3, padding=1)

    def forward(self, pixels):
        fine = self.fine(pixels).relu()
        coarse = functional.interpolate(self.coarse(fine), scale_factor=2, mode="bilinear")
        return self.finish(4 * self.head(torch.cat([fine, coarse], dim=1)), coarse)


class Matte(NamedTuple):
    config: dict[str, Any]
    processor: dict[str, Any]
    names: list[str]  # of the input, and then of each output
    finish: Any
    sizes: list[tuple[int, int]]  # of the input for each photo, worked out from the config


def _processor(size, mean, std, **more):
    steps = {"do_normalize": True, "do_pad": False, "do_rescale": True, "do_resize": True}
    numbers = {"image_mean": mean, "image_std": std, "resample": 2, "rescale_factor": 1 / 255}
    return (
        {"feature_extractor_type": "ImageFeatureExtractor", "size": size} | steps | numbers | more
    )


def _with_a_stage(logits, coarse):
    return logits.sigmoid(), coarse.sigmoid()


_HALVES, _IMAGENET = [0.5] * 3, ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
_SQUARES = [(40, 40)] * 2
MATTES = {
    "modnet": Matte(
        {"model_type": "modnet"},
        _processor({"shortest_edge": 64}, _HALVES, _HALVES, size_divisibility=32),
        ["input", "output"],
        lambda logits, _: (logits.sigmoid(),),
        [(64, 64), (96, 64)],
    ),
    "u2net": Matte(
        {"model_type": "u2net"},
        _processor(square(40), *_IMAGENET),
        ["input.1", "1959", "1960"],
        _with_a_stage,
        _SQUARES,
    ),
    "isnet": Matte(
        {"model_type": "isnet"},
        _processor(square(40), [128] * 3, [256] * 3, do_rescale=False),
        ["input_image", "output_image", "stage"],
        _with_a_stage,
        _SQUARES,
    ),
    "rmbg": Matte(
        {"model_type": "SegformerForSemanticSegmentation", "architectures": ["BriaRMBG"]},
        _processor(square(40), _HALVES, [1] * 3),
        ["input", "output"],
        lambda logits, _: (logits.sigmoid(),),
        _SQUARES,
    ),
    "birefnet": Matte(
        {"model_type": "birefnet"},
        _processor(square(40), *_IMAGENET, feature_extractor_type="ViTFeatureExtractor"),
        ["input_image", "output_image"],
        lambda logits, _: (logits,),
        _SQUARES,
    ),
}


def export(name, folder):
    config, processor, names, finish, sizes = MATTES[name]
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    torch.onnx.export(
        spread(Network(finish)),
        (torch.zeros(1, 3, *sizes[1]),),
        folder / "onnx/model.onnx",
        input_names=names[:1],
        output_names=names[1:],
        dynamic_shapes=None if sizes[0] == sizes[1] else ({2: "height", 3: "width"},),
        verbose=False,
    )


def matte_of(name, photo, number):
    _, processor, _, _, sizes = MATTES[name]
    pixels = v2.functional.resize(torch.from_numpy(photo).permute(2, 0, 1), sizes[number]).float()
    pixels = pixels / 255 if processor["do_rescale"] else pixels
    pixels = v2.functional.normalize(pixels, processor["image_mean"], processor["image_std"])
    logits = spread(Network(lambda logits, _: logits))(pixels[None])
    return functional.interpolate(logits.sigmoid(), photo.shape[:2], mode="bilinear")[0, 0]
