"""pixlift's side of gpu.js, which is the public API as an app would call it, and the checks."""

import json
import time
import warnings
from collections import deque

import numpy as np

import pixlift

warnings.simplefilter("error")  # as a model that falls back to wasm only warns


class App:
    def __init__(self, model, backdrop, canvas, drawn):
        self.model, self.backdrop, self.canvas, self.drawn = model, backdrop, canvas, drawn
        self.draws = model.task != "image-classification"

    def edited(self, frame, result):
        if self.model.task == "background-removal":
            return frame.blend(self.backdrop, result)
        return frame.annotate(result)

    async def step(self, picture):
        frame = await pixlift.snapshot(picture)
        result = await self.model(frame)
        if self.draws:
            pixlift.draw(self.edited(frame, result), self.canvas)

    async def finished(self):
        if self.draws:
            await self.drawn(self.canvas)

    async def time_one(self, picture):
        start = time.perf_counter()
        await self.step(picture)
        await self.finished()
        return (time.perf_counter() - start) * 1000

    async def loop(self, pictures):
        for picture in pictures:
            await self.step(picture)

    async def play(self, clip):
        waiting = deque()

        async def frames():
            async for frame in pixlift.read_video(clip):
                waiting.append(frame)
                yield frame

        async for result in self.model.each(frames()):
            frame = waiting.popleft()
            pixlift.draw(self.edited(frame, result), self.canvas)
        await self.finished()
        return frame.index + 1


class CheckedApp(App):
    """It keeps what the CPU's path gave for a frame, and compares the others with that."""

    async def answer(self, picture):
        """A classifier's logits, less their mean, or else the Frame to show."""
        frame = await pixlift.snapshot(picture)
        if self.draws:
            return self.edited(frame, await self.model(frame))
        found = await self.model(frame, top_k=None)
        return centred(np.log(found.scores[np.argsort(found.classes)]))

    async def learn_from_cpu(self, picture):
        prepared = self.model.prepare(await pixlift.snapshot(picture))
        self.batch, self.expected = prepared.batch, np.asarray(await self.answer(picture))
        height, width = self.batch.shape[2:]
        corners = prepared.points_to_source([(0, 0), (width, height)], clip=False)
        self.crop = corners / (picture.displayWidth, picture.displayHeight)

    def description(self):
        """What a peer needs to do the same work. Tints are premultiplied RGBA, in 0..1."""
        classes = np.arange(150)[None]
        on_black, on_white = (
            np.asarray(pixlift.Frame(np.full((1, 150), level)).annotate(mask=classes))[0] / 255
            for level in (0.0, 1.0)
        )
        tints = np.column_stack([on_black, 1 - (on_white - on_black).mean(axis=1)])
        found = {
            "task": self.model.task,
            "crop": self.crop.ravel().tolist(),
            "tints": tints.tolist(),
        }
        return json.dumps(found)

    async def distances_from_cpu(self, picture, copy_of):
        self.ours = await self.answer(picture)
        if self.draws:
            pixlift.draw(self.ours, self.canvas)
            self.ours = pixlift.from_pixels(copy_of(self.canvas))
        return json.dumps(distances(self.ours, self.expected))

    def distances_of_peer(self, batch, answer, std):
        """Only ours has a legend, so the picture's top third is left out."""
        if self.draws:
            top = len(self.ours) // 3
            found = distances(pixlift.from_pixels(answer)[top:], self.ours[top:])
        else:
            found = distances(centred(np.asarray(answer.to_py())), self.ours)
        apart = np.abs(np.reshape(batch.to_py(), self.batch.shape) - self.batch).mean(
            axis=(0, 2, 3)
        )
        return json.dumps(found | {"input": float(np.mean(apart * 255 * std.to_py()))})

    async def close(self):
        """It fails if any of the work has left the GPU."""
        assert self.model.session.provider == "webgpu"
        backend = pixlift.diagnostics()["backends"]["webgpu"]
        assert not backend["declined"], backend
        await self.model.close()


def centred(logits):
    return logits - logits.mean()


def distances(found, expected):
    if found.ndim == 1:
        return {"logits": float((found - expected).std() / expected.std())}
    apart = np.abs(found.astype(np.int16) - expected).max(axis=2)
    return {"levels": float(apart.mean()), "over 2 levels": float((apart > 2).mean())}


async def start(folder, picture, backdrop, canvas, drawn):
    on_cpu = await pixlift.pipeline(folder, providers=["wasm"])
    app = CheckedApp(on_cpu, await pixlift.snapshot(backdrop), canvas, drawn)
    await app.learn_from_cpu(picture)
    await on_cpu.close()
    app.model = await pixlift.pipeline(folder, providers=["webgpu"])
    return app
