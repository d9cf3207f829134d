"""read_video: every frame of a video file, in order."""

import math
from collections.abc import AsyncGenerator
from typing import Any

from pixlift.core.arguments.scalars import as_integer, as_number_within
from pixlift.core.frame import FileFrame
from pixlift.core.yuv import with_alpha
from pixlift.formats.video.decoding import Selection
from pixlift.host import host


def read_video(
    file: Any, *, start: float = 0.0, stop: float | None = None, every: int = 1
) -> AsyncGenerator[FileFrame, None]:
    """Yield the frames of an MP4, MOV or WebM file, upright and in order, as snapshots.

    Each has `time`, the second at which a player shows it, and `index`, its place among all the
    frames that a player shows, from 0. Neither depends on `start` or `every`. A file that ends
    early or is damaged is a ValueError, after the frames before that. HDR is converted to SDR.

    The desktop needs the `desktop` extra for this.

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
    with await host.open_video(file) as reader:
        async for packet, pixels, alpha in reader.frames(Selection(start, stop, every)):
            whole = with_alpha(pixels, alpha) if alpha else pixels
            yield FileFrame(whole, packet.index, packet.time or 0.0)
