"""What PyTorch makes of some photos, with its own processor and post-processing."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import skimage.data
import torch
from PIL import Image
from transformers.utils import ModelOutput

from pixlift.cli import CommandError
from pixlift.cli.export.checkpoint import Source
from pixlift.cli.export.tasks import TASKS, Bar, Context
from pixlift.core import Array
from pixlift.media.read_image import read_image

# An answer may be empty, or certain, whatever the outputs. So they have a bar of their own.
_OUTPUTS = {"outputs": Bar(1e-3, 0.2)}
# transformers stretches each class's logits to the photo's size: 7 GB for a phone's photo.
_LONGEST_SIDE = 1333

Errors = dict[str, float]


class Case(NamedTuple):
    name: str
    photo: Array
    inputs: dict[str, Array]
    outputs: dict[str, Array]
    answer: Any


async def read_photos(paths: Sequence[Path]) -> list[tuple[str, Array]]:
    """Ours are square, wide and tall, as a graph may be right only for the size that was traced."""
    ours = {
        "astronaut": skimage.data.astronaut(),
        "cat": skimage.data.chelsea(),
        "coffee": skimage.data.coffee()[:, 150:450],
        "rocket": skimage.data.rocket()[60:],
    }
    return [
        *((f"our photo of the {name}", photo) for name, photo in ours.items()),
        *[(str(path), _reduced(await read_image(path))) for path in paths],
    ]


def _reduced(photo: Array) -> Array:
    image = Image.fromarray(photo)
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return np.asarray(image)


class Reference:
    def __init__(
        self, source: Source, model: Any, outputs: Sequence[str], photos: list[tuple[str, Array]]
    ) -> None:
        self._source, self.task, self.cases = source, TASKS[source.task], []
        self.bars = self.task.bars | _OUTPUTS
        for name, photo in photos:
            given = source.processor(Image.fromarray(photo), return_tensors="pt")
            inputs = {key: given[key] for key in ("pixel_values", "pixel_mask") if key in given}
            found = model(**inputs, return_dict=True)
            kept = {key: found[key].numpy() for key in outputs}
            arrays = {key: tensor.numpy() for key, tensor in inputs.items()}
            self.cases.append(Case(name, photo, arrays, kept, self.decode(kept, photo)))
        self._scales = {key: max(_rms(c.outputs[key]) for c in self.cases) or 1 for key in outputs}

    def decode(self, outputs: Mapping[str, Array], photo: Array) -> Any:
        tensors = ModelOutput({name: torch.tensor(array) for name, array in outputs.items()})
        return self.task.answer(tensors, self._context(photo))

    def errors(self, case: Case, outputs: Mapping[str, Array], answer: Any) -> Errors:
        """How far these are from PyTorch's, by each of the bars."""
        if any(outputs[key].shape != array.shape for key, array in case.outputs.items()):
            shapes = [[one[key].shape for key in case.outputs] for one in (outputs, case.outputs)]
            raise CommandError("its outputs have the shapes {}, and PyTorch's {}".format(*shapes))
        if "pred_boxes" in outputs:
            outputs = self._in_order(outputs, case.outputs)
        apart = [_rms(outputs[k] - case.outputs[k]) / scale for k, scale in self._scales.items()]
        errors = *self.task.errors(answer, case.answer, self._context(case.photo)), np.max(apart)
        return dict(zip(self.bars, map(float, errors), strict=True))

    def _in_order(
        self, found: Mapping[str, Array], expected: Mapping[str, Array]
    ) -> dict[str, Array]:
        """Some detectors sort their queries by score, so a near tie may go either way."""
        ours, theirs = (
            torch.tensor(np.hstack([one[key][0] / scale for key, scale in self._scales.items()]))
            for one in (found, expected)
        )
        nearest = torch.cdist(theirs.double(), ours.double()).argmin(dim=1).numpy()
        return {key: array[:, nearest] for key, array in found.items()}

    def _context(self, photo: Array) -> Context:
        return Context(self._source.processor, self._source.config, photo.shape[:2])


def _rms(array: Array) -> float:
    return float(np.sqrt(np.mean(np.square(array, dtype=float))))
