"""read_video: every frame of a video file, in order."""

import math
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from pixlift.core import Frame, Source, frame_of
from pixlift.core.arguments.scalars import as_integer, as_number_within
from pixlift.core.yuv import with_alpha
from pixlift.formats.video.errors import DamageError
from pixlift.formats.video.timeline import Packet
from pixlift.host import host
from pixlift.media.video_decoding import Decoding, Selection
from pixlift.media.video_reader import Reader


def read_video(
    file: Any, *, start: float = 0.0, stop: float | None = None, every: int = 1
) -> AsyncGenerator[Frame, None]:
    """Yield the frames of an MP4, MOV or WebM file, upright and in order, as Frames.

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
    return _frames(file, Selection(start, stop, as_integer("every", every, 1)))


async def _frames(file: Any, selection: Selection) -> AsyncGenerator[Frame, None]:
    with Reader(await host.open_video(file)) as reader:
        async for track, timeline in reader.recordings():
            decoding, alphas = Decoding(track, timeline, selection), None
            if timeline.container.has_alpha:
                # Alpha is a second video, with key frames of its own, and any frame may lack it.
                # With one demuxer for both, all packets between their two places would be held.
                second = await reader.open(timeline.container, of_alpha=True)
                alphas = aiter(Decoding(*second, Selection(selection.start, selection.stop, 1)))
            try:
                async for packet, pixels in decoding:
                    if alphas and packet.has_alpha:
                        pixels = with_alpha(pixels, await _alpha_of(packet, alphas))
                    yield frame_of(pixels, packet.time or 0.0, packet.index)
            finally:
                reader.index = decoding.index
            if decoding.has_stopped:
                return


async def _alpha_of(packet: Packet, alphas: AsyncIterator[tuple[Packet, Source]]) -> Source:
    """A picture whose luma is the alpha."""
    async for other, picture in alphas:
        if other.number == packet.number:
            return picture
    raise DamageError("the transparency of a frame cannot be decoded")
