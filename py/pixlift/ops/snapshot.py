"""snapshot: a source's pixels as they are now, to keep."""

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
