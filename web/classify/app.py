"""To get the model, run `pixlift export microsoft/resnet-50 --out model` in this folder."""

import pixlift
from pixlift import ui

model = await pixlift.pipeline("model")


@ui.page(title="Classifier", examples=["../sample.jpg"])
async def classify(frame: pixlift.Frame):
    """The five likeliest labels, with the scores that the model gives them in PyTorch."""
    return await model(frame)
