"""frames: a video or a camera as an async iterator of sources."""

from collections.abc import AsyncGenerator
from typing import Any

from pixlift.host import host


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
