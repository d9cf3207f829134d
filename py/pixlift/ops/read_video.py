"""read_video: every frame of a video file, in order."""

import math
from collections.abc import AsyncGenerator
from contextlib import closing
from typing import Any

from pixlift.arguments.scalars import as_integer, as_number_within
from pixlift.browser.runtime import IN_PYODIDE
from pixlift.browser.sources.pixels import FileFrame


def read_video(
    file: Any, *, start: float = 0.0, stop: float | None = None, every: int = 1
) -> AsyncGenerator[FileFrame, None]:
    """Yield the frames of an MP4, MOV or WebM file, upright and in order, as snapshots.

    Each has `time`, the second at which a player shows it, and `index`, its place among all the
    frames that a player shows, from 0. Neither depends on `start` or `every`. A file that ends
    early is a ValueError, after the frames that it has.

    A site needs the flag `--video` for this, and the desktop needs the `desktop` extra.

    Args:
        file: a Blob, a File, bytes or a URL. On the desktop, also a path.
        start: leave out the frames whose time is less than this.
        stop: leave out those whose time is this or more.
        every: of the rest, give the first and then one in so many.
    """
    start = as_number_within("start", start, 0, math.inf)
    stop = math.inf if stop is None else as_number_within("stop", stop, start, math.inf)
    return _iterate(file, start, stop, as_integer("every", every, 1))


async def _iterate(
    file: Any, start: float, stop: float, every: int
) -> AsyncGenerator[FileFrame, None]:
    if IN_PYODIDE:
        from pixlift.browser.sources.video_files import VideoFile
    else:
        from pixlift.desktop.video_files import VideoFile  # type: ignore[assignment]

    # Closing takes no await, so it also happens when a loop that was left is collected.
    with closing(VideoFile()) as video:
        await video.open(file, start, stop, every)
        while frame := await video.next():
            yield frame
