"""The model is a YOLO that was trained on faces: `yolo export model=faces.pt format=onnx`."""

from typing import Annotated

import pixlift
from pixlift import ui

model = await pixlift.pipeline("faces.onnx")
tracker = pixlift.Tracker(hold=5)


@ui.page(title="Video anonymiser")
async def anonymise(frame: pixlift.Frame, threshold: Annotated[float, ui.Slider(0, 1)] = 0.25):
    """Hide the faces in a video, and keep its sound. The video never leaves your device.

    A face that the detector misses stays hidden for five frames. One that it never finds does
    not, so watch the result before you share it. A lower threshold hides more.
    """
    if not frame.index:  # a photo, or the start of a video
        tracker.reset()
    faces = tracker(await model(frame, threshold=threshold))
    return frame.redact(faces)
