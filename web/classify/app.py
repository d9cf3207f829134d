import json
from pathlib import Path

import numpy as np

import pixlift

config = json.loads(Path("preprocessor_config.json").read_bytes())
labels = json.loads(Path("labels.json").read_bytes())
prepare = pixlift.Preprocessor.from_config(config)
sessions: list[pixlift.onnx.Session] = []


async def load(url: str) -> None:
    sessions.append(await pixlift.onnx.Session.load(url))


async def classify(file: object) -> list[tuple[str, float]]:
    """The five likeliest labels, with their probabilities."""
    batch = prepare(await pixlift.read_image(file)).batch
    logits = (await sessions[0].run({"pixel_values": batch}))["logits"][0]
    odds = np.exp(logits - logits.max())
    return [(labels[i], float(odds[i] / odds.sum())) for i in np.argsort(-logits)[:5]]
