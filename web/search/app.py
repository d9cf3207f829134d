"""To get the model, run `pixlift export facebook/dinov2-small --out dinov2` in this folder."""

import numpy as np

import pixlift
from pixlift import ui

model = await pixlift.pipeline("dinov2")


@ui.page(title="Photo search")
async def search(photos: list[ui.File]):
    """Drop some photos, and click one to see those that look most like it."""
    embedded = ui.progress(model.each(photos), total=len(photos))
    vectors = np.array([vector / np.linalg.norm(vector) async for vector in embedded])

    def nearest(clicked: int) -> ui.Gallery:
        likeness = vectors @ vectors[clicked]
        best = [index for index in np.argsort(-likeness) if index != clicked][:5]
        captions = [f"{photos[index].name}: {likeness[index]:.2f}" for index in best]
        return ui.Gallery([photos[index] for index in best], captions)

    return ui.Gallery(photos, [photo.name for photo in photos], on_click=nearest)
