import pyodide_js

import pixlift


def crop(source):
    return float(pixlift.crop_and_resize(source, [[0, 0, 1, 1]], crop_size=(224, 224))[0, 0, 0, 0])


async def watch(stream, count):
    seen = 0
    async for frame in pixlift.frames(stream):
        assert (frame.displayHeight, frame.displayWidth) == (720, 1280)
        crop(frame)
        if (seen := seen + 1) == count:
            return {
                "heap": pyodide_js._module.HEAPU8.length,
                "objects": pyodide_js._module.hiwire.num_keys(),
            }
    raise RuntimeError("the camera stopped")
