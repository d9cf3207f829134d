"""The small seeded models of tests/oracle/checkpoints.py, and the photos that they are asked about."""

import json
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from tests.harness.samples import noise, stored_cases


def scene(height, width, seed=0):
    """Patches of colour of two sizes, with some grain. Plain noise would shrink to flat grey."""
    rows, columns = np.ogrid[:height, :width]
    large, small = (
        noise((count, count, 3), seed=seed + count)[
            rows * count // height, columns * count // width
        ]
        for count in (3, 11)
    )
    return large // 8 * 5 + small // 4 + noise((height, width, 3), seed=seed) // 8


PHOTOS = (scene(97, 131), scene(150, 83, seed=20))


def thinned(plane):
    """Stands in for a plane of floats: every fourth row and column, and the last."""
    rows, columns = ([*range(0, side - 1, 4), side - 1] for side in plane.shape)
    return plane[rows][:, columns]


def _stored(family, key):
    found = stored_cases("families")
    return {case[key]: array for case, array in found if case["family"] == family and key in case}


def tasks():
    """The task of each family."""
    return {case["family"]: case["task"] for case, _ in stored_cases("families") if "task" in case}


def answers(family):
    """PyTorch's, for each of PHOTOS. tests/oracle/families.py gives their forms."""
    return list(_stored(family, "photo").values())


def write_model(family, folder, **changes):
    """Write a family's model, as `pipeline` loads it, with any changes to its config.json."""
    (Path(folder) / "onnx").mkdir(parents=True, exist_ok=True)
    for name, content in _stored(family, "file").items():
        Path(folder, name).write_bytes(content.tobytes())
    config = Path(folder, "config.json")
    config.write_text(json.dumps(json.loads(config.read_bytes()) | changes))
    return Path(folder)


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


def folder_of(family):
    """What `pipeline` takes in a conformance test: a URL in a browser, and else a path."""
    if sys.platform == "emscripten":
        return f"/models/{family}"
    return write_model(family, Path(_scratch().name, family))
