"""The elements of a WebM or a Matroska file."""

import math
import struct
from collections.abc import AsyncIterator, Iterator
from typing import NamedTuple

from pixlift.core import Colour, Orientation
from pixlift.core.colour import UNSPECIFIED
from pixlift.formats.video.container import Container, Run, SampleDescription, SoundTrack
from pixlift.formats.video.errors import CutShortError, DamageError, NoVideoError

SIGNATURE = b"\x1a\x45\xdf\xa3"

_HEADER, _SEGMENT, _CLUSTER, _CUES = 0x1A45DFA3, 0x18538067, 0x1F43B675, 0x1C53BB6B
_INFO, _TICK_NANOSECONDS = 0x1549A966, 0x2AD7B1
_TRACKS, _TRACK, _NUMBER, _TYPE, _CODEC, _CONFIG = 0x1654AE6B, 0xAE, 0xD7, 0x83, 0x86, 0x63A2
_IS_ENABLED, _IS_DEFAULT = 0xB9, 0x88
_VIDEO, _WIDTH, _HEIGHT, _ALPHA = 0xE0, 0xB0, 0xBA, 0x53C0
_DISPLAY_WIDTH, _DISPLAY_HEIGHT, _FRAME_NANOSECONDS = 0x54B0, 0x54BA, 0x23E383
_CROP_BOTTOM, _CROP_TOP, _CROP_LEFT, _CROP_RIGHT = 0x54AA, 0x54BB, 0x54CC, 0x54DD
_PROJECTION, _PROJECTION_TYPE, _YAW, _PITCH, _ROLL = 0x7670, 0x7671, 0x7673, 0x7674, 0x7675
_COLOUR, _MATRIX, _RANGE, _TRANSFER, _PRIMARIES = 0x55B0, 0x55B1, 0x55B9, 0x55BA, 0x55BB
_SIMPLE_BLOCK, _BLOCK_GROUP, _BLOCK, _BLOCK_DURATION = 0xA3, 0xA0, 0xA1, 0x9B
# All that a cluster and its block groups may hold. The segment's own have ids of four bytes.
_IN_CLUSTER = {
    *(_SIMPLE_BLOCK, _BLOCK_GROUP, _BLOCK, 0xE7, 0xA7, 0xAB, 0xAF, 0x5854, 0xEC, 0xBF),
    *(0x75A1, 0x75A2, _BLOCK_DURATION, 0xFA, 0xFB, 0xFD, 0xA2, 0xA4, 0x8E, 0xC8),
}
_IN_SEGMENT = {
    *(_INFO, _TRACKS, _CLUSTER, _CUES, 0x114D9B74, 0x1941A469, 0x1043A770, 0x1254C367, 0xEC, 0xBF)
}
_IS_VIDEO, _IS_SOUND, _FULL_RANGE, _LACING = 1, 2, 2, 6
_CODECS = {
    "V_MPEG4/ISO/AVC": "H.264",
    "V_MPEGH/ISO/HEVC": "HEVC",
    "V_PRORES": "ProRes",
    "V_MPEG4/ISO/ASP": "MPEG-4 Part 2",
    "V_MPEG2": "MPEG-2",
    "V_MPEG1": "MPEG-1",
}


class _Element(NamedTuple):
    id: int
    content: int
    stop: int | None  # a recorder leaves the sizes of the segment and of its clusters unknown


def _number(data: bytes, at: int) -> tuple[int, int]:
    """A number whose leading zeros tell its length, and where it ends. That may be past `data`."""
    length = 9 - data[at].bit_length() if at < len(data) else 1
    return int.from_bytes(data[at : at + length]) & (1 << 7 * length) - 1, at + length


def _element(data: bytes, at: int, offset: int = 0) -> _Element:
    _, size_at = _number(data, at)
    size, content = _number(data, size_at)
    is_unknown = size == (1 << 7 * (content - size_at)) - 1
    content += offset
    return _Element(
        int.from_bytes(data[at:size_at]), content, None if is_unknown else content + size
    )


def _children(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        child = _element(data, at)
        at = child.stop or len(data)
        yield child.id, data[child.content : at]


def _integer(members: dict[int, bytes], key: int, default: int = 0) -> int:
    return int.from_bytes(members[key][-8:]) if key in members else default


def _radians(degrees: bytes) -> float:
    """From a float of either size. One that is absent or makes no sense is 0."""
    form = {4: ">f", 8: ">d"}.get(len(degrees))
    angle = struct.unpack(form, degrees)[0] if form else 0.0
    return math.radians(angle) if math.isfinite(angle) else 0.0


def _orientation(projection: dict[int, bytes]) -> Orientation:
    """Yaw and pitch mirror a flat picture, and then roll turns it anticlockwise."""
    if _integer(projection, _PROJECTION_TYPE):  # a sphere
        return Orientation()
    yaw, pitch, roll = (_radians(projection.get(key, b"")) for key in (_YAW, _PITCH, _ROLL))
    across, down, cos, sin = math.cos(yaw), math.cos(pitch), math.cos(roll), math.sin(roll)
    return Orientation.of_matrix([across * cos, -across * sin, 0, down * sin, down * cos])


def _pixel_aspect(video: dict[int, bytes]) -> float:
    """The display size is that of what is left after any crop, and may be only a ratio."""
    width = _integer(video, _WIDTH) - _integer(video, _CROP_LEFT) - _integer(video, _CROP_RIGHT)
    height = _integer(video, _HEIGHT) - _integer(video, _CROP_TOP) - _integer(video, _CROP_BOTTOM)
    across = _integer(video, _DISPLAY_WIDTH, width) * height
    down = _integer(video, _DISPLAY_HEIGHT, height) * width
    is_stated = _DISPLAY_WIDTH in video or _DISPLAY_HEIGHT in video
    return across / down if is_stated and min(across, down) > 0 else 0.0


def _preference(sound: dict[int, bytes]) -> list[int]:
    return [_integer(sound, flag, 1) for flag in (_IS_ENABLED, _IS_DEFAULT)]


class Matroska(Container):
    demuxer = "matroska"

    async def read_header(self) -> None:
        self.timescale, has_tracks = 1000.0, False
        async for element in self._elements():
            if element.id in (_INFO, _TRACKS) and element.stop:
                content = await self._whole(element.content, element.stop)
                if element.id == _INFO:
                    scale = _integer(dict(_children(content)), _TICK_NANOSECONDS)
                    self.timescale = 1e9 / (scale or 1_000_000)
                else:
                    self._read_tracks(content)
                    has_tracks = True
            elif element.id == _CLUSTER and has_tracks:
                return
        if not has_tracks:
            raise DamageError("it lists no track")

    def _read_tracks(self, content: bytes) -> None:
        tracks = [dict(_children(entry)) for key, entry in _children(content) if key == _TRACK]
        self._numbers = {_integer(track, _NUMBER) for track in tracks}
        track = next((each for each in tracks if _integer(each, _TYPE) == _IS_VIDEO), None)
        if track is None:
            raise NoVideoError
        video = dict(_children(track.get(_VIDEO, b"")))
        colour = dict(_children(video.get(_COLOUR, b"")))
        codec = track.get(_CODEC, b"").rstrip(b"\0").decode("latin-1")
        self._number, self.has_alpha = _integer(track, _NUMBER), bool(_integer(video, _ALPHA))
        if sounds := [each for each in tracks if _integer(each, _TYPE) == _IS_SOUND]:
            place = sounds.index(max(sounds, key=_preference))
            self.sound = SoundTrack(place, sum(_integer(s, _IS_ENABLED, 1) for s in sounds[:place]))
        self.orientation = _orientation(dict(_children(video.get(_PROJECTION, b""))))
        self.pixel_aspect = _pixel_aspect(video)
        self._usual_duration = _integer(track, _FRAME_NANOSECONDS) / 1e9
        self._description = SampleDescription(
            _CODECS.get(codec, codec.removeprefix("V_")),
            (_integer(video, _HEIGHT), _integer(video, _WIDTH)),
            Colour(
                _integer(colour, _PRIMARIES, UNSPECIFIED),
                _integer(colour, _TRANSFER, UNSPECIFIED),
                _integer(colour, _MATRIX, UNSPECIFIED),
                _integer(colour, _RANGE) == _FULL_RANGE,
            ),
            track.get(_CONFIG, b""),
        )

    async def _elements(self) -> AsyncIterator[_Element]:
        """Those of the segment, of its clusters and of their block groups, in one flat run."""
        at, segment_stop = self.start, None
        cluster_stop: int | None = 0
        while at < min(self._size, segment_stop or self._size):
            element = _element(await self._bytes(at, 12), 0, at)
            if element.id == _HEADER and at > self.start:
                self._next_start = at
                return
            self._check_within(element.content)
            is_inside = cluster_stop is None or (element.stop or 0) <= cluster_stop
            is_parent = element.id in (_SEGMENT, _CLUSTER, _BLOCK_GROUP)
            if element.id == _SEGMENT:
                segment_stop = element.stop
            elif element.id == _CLUSTER:
                cluster_stop = element.stop
            elif element.stop and (
                element.id in (_HEADER, *_IN_SEGMENT) or (is_inside and element.id in _IN_CLUSTER)
            ):
                self._check_within(0 if element.id == _CUES else element.stop)
            else:
                raise DamageError(f"what follows byte {at} is not WebM or Matroska")
            yield element
            at = element.content if is_parent else element.stop or 0
        self._check_within(max(at, cluster_stop or 0, segment_stop or 0))
        following = int.from_bytes(await self._bytes(at, 4))
        if following == _CLUSTER or at < (cluster_stop or 0):
            raise DamageError(f"it goes on after byte {segment_stop}, where its header has it end")
        if following == _HEADER:
            self._next_start = at

    async def runs(self) -> AsyncIterator[Run]:
        has_blocks, has_ended, count = False, False, 0
        try:
            async for element in self._elements():
                if element.id in (_SIMPLE_BLOCK, _BLOCK):
                    has_blocks, has_ended, count = True, False, await self._frames_in(element)
                    if count:
                        self.last_duration = self._usual_duration
                        yield Run(self._description, count)
                elif element.id == _BLOCK_DURATION and count:  # muxers write it after its block
                    ticks = await self._whole(element.content, element.stop or 0)
                    self.last_duration = int.from_bytes(ticks[-8:]) / self.timescale / count
                has_ended |= has_blocks and element.id == _CUES
        except CutShortError:
            if not has_ended:  # the index follows the last frame, and we need none of it
                raise

    async def _frames_in(self, block: _Element) -> int:
        header = await self._bytes(block.content, 12)
        number, at = _number(header, 0)
        if number not in self._numbers:
            raise DamageError(f"the block at byte {block.content} belongs to no track")
        if number != self._number or (block.stop or 0) <= block.content + at + 3:
            return 0
        return header[at + 3] + 1 if header[at + 2] & _LACING else 1
