"""To get the model, run `yolo export model=yolo11n.pt format=onnx` in this folder."""

from typing import Annotated

import pixlift
from pixlift import ui

model = await pixlift.pipeline("yolo11n.onnx")


@ui.page(title="Live YOLO")
async def yolo(frame: pixlift.Frame, threshold: Annotated[float, ui.Slider(0, 1)] = 0.25):
    """Turn the camera on, and YOLO marks what it sees. Raise the threshold to see less."""
    found = await model(frame, threshold=threshold)
    return frame.annotate(found), f"Objects: {len(found)}"
