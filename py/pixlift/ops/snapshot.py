"""snapshot: a source's pixels as they are now, to keep."""

from typing import Any

from pixlift.arguments.images import check_source, refuse_stand_in
from pixlift.arguments.scalars import as_seconds
from pixlift.browser.sources.capture import capture, owned
from pixlift.browser.sources.find import when_ready
from pixlift.browser.sources.pixels import HeldPixels, Snapshot


async def snapshot(source: Any, *, timeout: float = 10.0) -> Snapshot:
    """Take the pixels that a source shows now, as a source that owns them.

    Any op takes the result, any number of times, and it needs no closing. It has `shape`, and
    `np.asarray` gives its RGB, over white. A video frame is kept as its YUV planes, of which each
    op converts only what it uses.

    Args:
        source: as for `from_pixels`.
        timeout: the seconds to wait for an img to load, or for a video's first frame.
    """
    refuse_stand_in(source)
    pixels = check_source("source", await when_ready(source, as_seconds(timeout)))
    if isinstance(pixels, HeldPixels) and pixels.is_borrowed:
        return Snapshot(HeldPixels(pixels.frame.copy()))
    return Snapshot(await capture(pixels, owned))
