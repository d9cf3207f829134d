"""snapshot and frames: what a source or a camera shows now, to keep."""

from collections.abc import AsyncGenerator
from typing import Any

from pixlift.core.arguments.images import check_source
from pixlift.core.arguments.scalars import as_seconds
from pixlift.core.frame import Snapshot
from pixlift.core.sources import when_ready
from pixlift.host import host


async def snapshot(source: Any, *, timeout: float = 10.0) -> Snapshot:
    """Take the pixels that a source shows now, as a source that owns them.

    Any op takes the result, any number of times, and it needs no closing. It has `shape`, and
    `np.asarray` gives its RGB, over white. A video frame is kept as its YUV planes, of which each
    op converts only what it uses.

    Args:
        source: as for `from_pixels`.
        timeout: the seconds to wait for an img to load, or for a video's first frame.
    """
    pixels = check_source("source", await when_ready(source, as_seconds(timeout)))
    return Snapshot(await host.capture(pixels, lambda found: found.owned()))


def frames(video_or_stream: Any) -> AsyncGenerator[Any, None]:
    """Yield the newest frame of a video, as a source, until the video or its stream ends.

    Frames that pass while the loop's body runs are dropped. Ops read a frame from a snapshot that
    has been taken for them. Each frame is closed at the next iteration, so keep
    `await snapshot(frame)` if you need its pixels for longer. Several loops can read one video.

    Args:
        video_or_stream: on a page, a video element or a MediaStream. In a worker, what arrived
            for a MediaStream or for `live(video)` in `PythonWorker.call`.
    """
    return host.frames(video_or_stream)
