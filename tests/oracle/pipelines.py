"""Pipelines that people build by hand: ultralytics' letterbox, and torchvision's transforms and crops."""

import itertools

import numpy as np
import torch
from PIL import Image
from torchvision.ops import roi_align
from torchvision.transforms import v2
from ultralytics.data.augment import LetterBox

from tests.harness.samples import digest, noise

SHAPES = [(720, 1280, 3), (333, 127, 3), (45, 61, 3), (301, 403, 3)]
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
BYTES = {"dtype": "uint8", "layout": "NHWC"}


def letterboxes():
    for shape, auto, scaleup, center in itertools.product(SHAPES, *[(False, True)] * 3):
        side = 160  # the tests of pipeline have ultralytics' usual 640
        options = (
            {"size": side, "fit": "longest_edge", "pad_to_multiple": 32}
            if auto
            else {"size": (side, side), "fit": "letterbox"}
        )
        options |= {
            "enlarge": scaleup,
            "align": "center" if center else "top_left",
            "like": "opencv",
            "pad_value": 114,
        }
        box = LetterBox((side, side), auto=auto, scaleup=scaleup, center=center)
        yield shape, options | BYTES, box(image=noise(shape))[None]


def transforms():
    for shape, (edge, longest, crop) in itertools.product(
        SHAPES, [(64, None, 57), (50, 71, 45), (32, None, 39)]
    ):
        steps = [
            v2.Resize(edge, max_size=longest),
            v2.CenterCrop(crop),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(MEAN, STD),
        ]
        options = {
            "size": edge,
            "fit": "shortest_edge",
            "longest_edge": longest,
            "center_crop": crop,
            "like": "torchvision",
            "mean": MEAN,
            "std": STD,
        }
        yield (
            shape,
            options,
            v2.Compose(steps)(torch.from_numpy(noise(shape)).permute(2, 0, 1)).numpy()[None],
        )


def colours():
    for shape, mode, under in itertools.product(
        [(300, 701, 4), (5, 7, 4)], ("RGB", "L"), [None, (255, 255, 255), (9, 130, 200)]
    ):
        image = Image.fromarray(noise(shape))
        if under:
            image = Image.alpha_composite(Image.new("RGBA", image.size, under), image)
        for size in (None, (40, 90)):
            result = image.convert(mode).resize(size[::-1] if size else image.size, Image.BICUBIC)
            options = {
                "size": size,
                "method": "bicubic",
                "channel_order": mode,
                "background": under,
            }
            yield shape, options | BYTES, np.atleast_3d(result)[None]


def cases():
    for kind in (letterboxes, transforms, colours):
        for shape, options, batch in kind():
            yield {"kind": kind.__name__, "shape": shape, "options": options}, digest(batch)
    image, boxes = (
        noise((37, 53, 3)),
        np.sort(noise((12, 2, 2), "float32") / 255, axis=1).reshape(-1, 4),
    )
    boxes[0] = 0, 0, 1, 1
    in_pixels = torch.tensor(boxes[:, [1, 0, 3, 2]] * np.float32([53, 37, 53, 37]))
    for size in ((5, 7), (1, 1), (60, 3)):
        tensor = torch.from_numpy(image).permute(2, 0, 1)[None].float()
        crops = roi_align(tensor, [in_pixels], size, sampling_ratio=1, aligned=True)
        yield (
            {"kind": "crops", "boxes": boxes.tolist(), "size": size},
            crops.permute(0, 2, 3, 1).numpy(),
        )
