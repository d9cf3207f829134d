import js
import pyodide_js

import pixlift

letterbox = pixlift.Preprocessor((640, 640), fit="letterbox", like="opencv", pad_value=114)


def crop(source):
    return float(pixlift.crop_and_resize(source, [[0, 0, 1, 1]], crop_size=(224, 224))[0, 0, 0, 0])


async def watch(video, canvas, count, draws):
    """Each frame's timestamp and when its work ended, and what is held after the last."""
    times = []
    async for frame in pixlift.frames(video):
        assert frame.shape == (1080, 1920, 3)
        letterbox(frame)
        if draws:
            pixlift.draw(frame, canvas)
        times.append([round(frame.time * 1e6), js.performance.timeOrigin + js.performance.now()])
        if len(times) == count:
            assert pixlift.diagnostics()["snapshots"]["drawn"] == 0
            module = pyodide_js._module
            return {
                "times": times,
                "heap": module.HEAPU8.length,
                "objects": module.hiwire.num_keys(),
            }
    raise RuntimeError("the camera stopped")


async def count_frames(file):
    return sum([frame.shape == (1080, 1920, 3) async for frame in pixlift.read_video(file)])


async def rewrite(file):
    async with pixlift.write_video(like=file) as video:
        async for frame in pixlift.read_video(file):
            await video.write(frame)
    return frame.index + 1
