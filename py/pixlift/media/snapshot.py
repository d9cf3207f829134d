"""snapshot and frames: what a source or a camera shows now, to keep."""

from collections.abc import AsyncGenerator
from typing import Any

from pixlift.core import Frame, frame_of
from pixlift.core.arguments.images import check_source
from pixlift.core.arguments.scalars import as_seconds
from pixlift.core.sources import when_ready
from pixlift.host import host


async def snapshot(source: Any, *, timeout: float = 10.0) -> Frame:
    """Take the picture that a source shows now, as a Frame.

    This is the fast way to read a video, a canvas or a bitmap. A video's frame is kept as its YUV
    planes, of which each op converts only what it uses.

    Args:
        source: as for `from_pixels`.
        timeout: the seconds to wait for an img to load, or for a video's first frame.
    """
    pixels = check_source("source", await when_ready(source, as_seconds(timeout)))
    if isinstance(source, Frame):
        return source
    return await host.capture(pixels, lambda found: frame_of(found, pixels.time))


def frames(video_or_stream: Any) -> AsyncGenerator[Frame, None]:
    """Yield the newest frame of a video, as a Frame, until the video or its stream ends.

    Frames that pass while the loop's body runs are dropped. A Frame's `index` counts those of
    this loop. Several loops can read one video.

    Args:
        video_or_stream: on a page, a video element or a MediaStream. In a worker, what arrived
            for a MediaStream or for `live(video)` in `PythonWorker.call`.
    """
    return host.frames(video_or_stream)
