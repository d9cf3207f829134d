"""To get the model, run `pixlift export facebook/detr-resnet-50 --out detr` in this folder."""

from typing import Annotated

import pixlift
from pixlift import ui

model = await pixlift.pipeline("detr")


@ui.page(examples=["../sample.jpg"])
async def find_objects(frame: pixlift.Frame, threshold: Annotated[float, ui.Slider(0, 1)] = 0.7):
    return frame.annotate(await model(frame, threshold=threshold))
