import json
from pathlib import Path
from typing import Any

import numpy as np

import pixlift

THRESHOLD = 0.7

config = json.loads(Path("preprocessor_config.json").read_bytes())
names = json.loads(Path("labels.json").read_bytes())
prepare = pixlift.Preprocessor.from_config(config)
model = await pixlift.onnx.Session.load("model.onnx")


async def detect(file: object, canvas: object) -> list[dict[str, Any]]:
    """Draw the photo with its objects, and list them, the likeliest first."""
    photo = await pixlift.read_image(file)
    prepared = prepare(photo)
    outputs = await model.run({"pixel_values": prepared.batch})

    odds = np.exp(outputs["logits"][0] - outputs["logits"].max())
    chances = (odds / odds.sum(axis=1, keepdims=True))[:, :-1]  # the last class is "no object"
    scores, classes = chances.max(axis=1), chances.argmax(axis=1)
    kept = [i for i in np.argsort(-scores) if scores[i] > THRESHOLD]

    # DETR gives centres and sizes, as fractions of its input.
    height, width = prepared.sizes[0]
    centres, sizes = np.hsplit(outputs["pred_boxes"][0, kept] * [width, height, width, height], 2)
    boxes = prepared.boxes_to_source(np.hstack([centres - sizes / 2, centres + sizes / 2]))

    labels = [f"{names[classes[i]]} {scores[i]:.0%}" for i in kept]
    pixlift.draw(photo, canvas)
    pixlift.annotate(canvas, boxes=boxes, labels=labels, classes=classes[kept])
    return [
        {"label": names[classes[i]], "score": scores[i], "box": box}
        for i, box in zip(kept, boxes.tolist(), strict=True)
    ]
