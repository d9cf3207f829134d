"""video_info: what read_video would give, without decoding any of it."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from pixlift.core import check_limit
from pixlift.formats.video.container import Container
from pixlift.host import host
from pixlift.media.video_reader import Reader

_NTSC_DENOMINATOR = 1001


@dataclass(frozen=True)
class VideoInfo:
    shape: tuple[int, int, int]
    duration: float
    count: int
    fps: float
    has_sound: bool
    pixel_aspect: float


class Survey(NamedTuple):
    info: VideoInfo
    times: list[float]  # of the frames
    recordings: list[tuple[float, Container]]  # each with the second at which it begins


async def video_info(file: Any) -> VideoInfo:
    """Describe the frames that `read_video` gives for an MP4, MOV or WebM file.

    It reads the whole video track, but decodes nothing, so it also describes a video that this
    browser cannot decode. A bad file raises what it does in `read_video`, unless only a decoder
    would notice the damage.

    The desktop needs the `desktop` extra for this.

    Args:
        file: a Blob, a File, bytes or a URL. On the desktop, also a path.

    Returns:
        An object with six members. `shape` is the (H, W, 3) of the frames, which are upright, or
        that of the first if their size changes. `count` is exactly how many there are.
        `duration` is the second at which the last one ends, on the clock of their `time`.
        `fps` is their mean rate, from the first to the last. For a single frame it is the rate
        that the file states, or else 0. `has_sound` is whether the file has a sound track.
        `pixel_aspect` is a pixel's width over its height: a player shows a frame
        `W * pixel_aspect` wide, and `read_video` does not stretch it.
    """
    with Reader(await host.open_video(file)) as reader:
        return (await survey(reader)).info


async def survey(reader: Reader) -> Survey:
    times: dict[int, float] = {}  # by index, as packets are not in the order of showing
    recordings = []
    async for _, timeline in reader.recordings():
        recordings.append((timeline.end_time, timeline.container))
        async for packet in timeline:
            if packet.time is not None and packet.time < math.inf:
                times[packet.index], last = packet.time, timeline
                if packet.index == 0:
                    setup, first = packet.setup, timeline.container
                    check_limit("a frame", (*setup.size, 4), 1)
        if timeline.damage and not timeline.is_trimmed:  # read_video stops where the edits do
            reader.index = timeline.next_index
            raise timeline.damage

    in_order = [times[index] for index in range(len(times))]
    fps = _fps(in_order, last.container)
    aspect = first.pixel_aspect or setup.pixel_aspect or 1.0
    info = VideoInfo(
        shape=(*first.orientation.size(*setup.size), 3),
        duration=round(last.stop_time(1 / fps if fps else 0.0), 9),
        count=len(times),
        fps=fps,
        has_sound=any(container.sound for _, container in recordings),
        pixel_aspect=1 / aspect if first.orientation.transpose else aspect,
    )
    return Survey(info, in_order, recordings)


def _fps(times: list[float], container: Container) -> float:
    """Times are rounded to ticks, so the rate that the file states counts if it fits them."""
    steps = [later - earlier for earlier, later in pairwise(times) if later >= earlier]
    seconds = math.fsum(steps)
    if container.last_duration:
        stated = Fraction(1 / container.last_duration).limit_denominator(_NTSC_DENOMINATOR)
        if stated and (not seconds or abs(len(steps) / stated - seconds) < 1 / container.timescale):
            return float(stated)
    return round(len(steps) / seconds, 9) if seconds else 0.0
