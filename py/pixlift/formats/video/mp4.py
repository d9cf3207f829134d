"""The boxes of an MP4 or a MOV file."""

import itertools
import math
import struct
from collections.abc import AsyncIterator, Iterator

import numpy as np

from pixlift.core import Colour, Doubles, Orientation, UnsupportedError
from pixlift.formats.boxes import Box, box_at
from pixlift.formats.video.container import Container, Edit, Run, SampleDescription, SoundTrack
from pixlift.formats.video.errors import DamageError, NoVideoError

FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot", b"styp")

_CODECS = {
    **dict.fromkeys((b"avc1", b"avc3"), "H.264"),
    **dict.fromkeys((b"hvc1", b"hev1", b"dvh1", b"dvhe"), "HEVC"),
    **dict.fromkeys((b"apch", b"apcn", b"apcs", b"apco", b"ap4h", b"ap4x"), "ProRes"),
    b"vp08": "VP8",
    b"vp09": "VP9",
    b"av01": "AV1",
    b"m2v1": "MPEG-2",
    b"s263": "H.263",
    b"jpeg": "Motion JPEG",
    b"encv": "an encrypted form",
}
# One kind of entry, mp4v, serves all of these. Its object type tells them apart.
_OBJECT_TYPES = {
    **dict.fromkeys(range(0x60, 0x66), "MPEG-2"),
    0x20: "MPEG-4 Part 2",
    0x6A: "MPEG-1",
    0x6C: "Motion JPEG",
    0x6D: "PNG",
}
_ENTRY_BYTES = 78
_MOVIE_MATRIX_AT, _TRACK_MATRIX_AT = 36, 40
_ONE = 1 << 16  # in fixed point
# The optional fields of a track fragment's header, of a run and of its samples, by their flags.
_BASE_OFFSET, _DESCRIPTION, _DEFAULT_DURATION, _DEFAULT_SIZE = 1, 2, 8, 16
_DATA_OFFSET, _FIRST_FLAGS = 1, 4
_DURATION, _SIZE, _FLAGS, _TIME_OFFSET = 0x100, 0x200, 0x400, 0x800


def _is_named(box: Box) -> bool:
    """If it is not, those bytes only look like a box."""
    return all(32 <= byte < 127 or byte == 0xA9 for byte in box.kind)


def _after_dates(header: bytes) -> int:
    """The number that follows the two dates of a header: a timescale, or a track's id."""
    return int(struct.unpack_from(">I", header, 20 if header[:1] == b"\1" else 12)[0])


def _matrix(header: bytes, at: int) -> Doubles:
    """The display matrix of a movie or a track. Version 1 has longer dates before it."""
    at += 12 * (header[:1] == b"\1")
    return np.frombuffer(header, ">i4", 9, at).reshape(3, 3).astype(np.float64)


def _pixel_aspect(entry: Box, track_header: bytes, size: tuple[int, int]) -> float:
    """As in FFmpeg, with no box for it, it follows from the size at which the track is shown."""
    if spacing := entry.after(_ENTRY_BYTES).content(b"pasp"):
        across, down = int.from_bytes(spacing[:4]), int.from_bytes(spacing[4:8])
    else:
        width, height = (side / _ONE for side in struct.unpack(">II", track_header[-8:]))
        if (height, width) in (size, size[::-1]):  # some muxers give the size once it is turned
            return 0.0
        across, down = width * size[0], height * size[1]
    return across / down if down else 0.0


def _object_type(descriptors: bytes) -> int:
    """A stream's descriptor leads to its decoder's. Each has a tag, and then a length."""
    at = 4
    for fixed_bytes in (3, 0):
        at += 1
        while descriptors[at] & 128:
            at += 1
        at += 1 + fixed_bytes
    return descriptors[at]


def _description(entry: Box) -> SampleDescription:
    width, height = struct.unpack_from(">HH", entry.body, 24)
    codec = _CODECS.get(entry.kind, entry.kind.decode("latin-1").strip())
    colour, config = Colour(), b""
    for box in entry.after(_ENTRY_BYTES).children():
        content = box.content()
        if box.kind in (b"avcC", b"hvcC", b"av1C"):
            config = content
        elif box.kind == b"esds":
            codec = _OBJECT_TYPES.get(_object_type(content), codec)
        elif box.kind == b"colr" and content[:4] in (b"nclx", b"nclc") and len(content) >= 10:
            primaries, transfer, matrix = struct.unpack_from(">HHH", content, 4)
            colour = Colour(primaries, transfer, matrix, content[10:11] >= b"\x80")
        elif box.kind == b"vpcC" and colour == Colour() and content[0] == 1:
            colour = Colour(content[7], content[8], content[9], bool(content[6] & 1))
    return SampleDescription(codec, (height, width), colour, config)


def _edits(table: bytes, ticks_per_unit: float) -> list[Edit]:
    """An edit list's durations are in the movie's units, and the rest in the track's ticks."""
    entry = struct.Struct(">Qqi" if table[:1] == b"\1" else ">Iii")
    count = min(int.from_bytes(table[4:8]), (len(table) - 8) // entry.size)
    edits: list[Edit] = []
    shown = 0
    for units, first, fixed_speed in entry.iter_unpack(table[8 : 8 + count * entry.size]):
        delay, speed = round(shown * ticks_per_unit), fixed_speed / _ONE
        shown += units
        if first == -1 or (not units and edits):  # a pause, or nothing at all
            continue
        speed = speed if speed > 0 else 1.0  # players ignore any other
        stop = first + round(units * ticks_per_unit * speed) if units else math.inf
        if edits and edits[-1].stop == math.inf:  # only as the last does no duration mean "all"
            edits.pop()
        gap = first - edits[-1].stop if edits else math.inf
        if abs(gap) <= max(ticks_per_unit * speed, 1):  # they touch, but for rounding
            edits[-1] = edits[-1]._replace(stop=first)
            edits.append(Edit(delay, first, stop, speed))
        elif gap > 0:
            edits.append(Edit(delay, first, stop, speed, snaps=True))
        else:
            raise UnsupportedError("has an edit list that goes back to an earlier part")
    return edits


def _preference(sound: Box) -> tuple[bool, int]:
    """An iPhone's spatial track has a stereo one beside it, for players that cannot decode it."""
    is_spatial = sound.content(b"mdia", b"minf", b"stbl", b"stsd")[12:16] == b"apac"
    is_enabled = int.from_bytes(sound.content(b"tkhd")[:4]) & 1
    return not is_spatial, is_enabled


class Mp4(Container):
    demuxer = "mp4"

    async def read_header(self) -> None:
        async for box in self._top_boxes():
            if box.kind == b"moov":
                movie = await self._loaded(box)
                break
        else:
            await self.check_length()
            raise DamageError("it has no index, as when a recording is not finished")
        try:
            self._read_movie(movie)
        except (struct.error, IndexError, ValueError, ZeroDivisionError):
            raise DamageError("its index is unreadable") from None

    async def _loaded(self, box: Box) -> Box:
        return box._replace(body=memoryview(await self._whole(box.body_start, box.stop)))

    def _read_movie(self, movie: Box) -> None:
        tracks = movie.find(b"trak")
        handlers = [track.content(b"mdia", b"hdlr")[8:12] for track in tracks]
        if b"vide" not in handlers:
            if movie.find(b"cmov"):
                raise UnsupportedError("has a compressed index")
            raise NoVideoError if tracks else DamageError("its index lists no track")
        track = tracks[handlers.index(b"vide")]
        movie_header, track_header = movie.content(b"mvhd"), track.content(b"tkhd")
        self._id = _after_dates(track_header)
        self.timescale = _after_dates(track.content(b"mdia", b"mdhd"))
        self._units = _after_dates(movie_header)  # in a second
        matrix = _matrix(track_header, _TRACK_MATRIX_AT) @ _matrix(movie_header, _MOVIE_MATRIX_AT)
        self.orientation = Orientation.of_matrix(matrix.ravel().tolist())
        tables = track.find(b"mdia", b"minf", b"stbl")[0]
        entries = list(tables.find(b"stsd")[0].after(8).children())
        self._descriptions = [_description(entry) for entry in entries]
        self._runs = list(self._indexed_runs(tables))
        self.pixel_aspect = _pixel_aspect(entries[0], track_header, self._descriptions[0].size)
        durations = tables.content(b"stts")[8:]  # each row is a count, and then a duration
        self.last_duration = int.from_bytes(durations[-4:]) / self.timescale

        self._is_fragmented = bool(movie.find(b"mvex"))
        self._defaults = {_DESCRIPTION: 1, _DEFAULT_DURATION: 0, _DEFAULT_SIZE: 1}
        for box in movie.find(b"mvex", b"trex"):
            track_id, *defaults = struct.unpack_from(">4I", box.body, 4)
            if track_id == self._id:
                self._defaults = dict(zip(self._defaults, defaults, strict=True))
        self.edits = self._edits_of(track.content(b"edts", b"elst"), self.timescale)

        def needless(wanted: Box, *more: Box) -> list[int]:
            boxes = [*movie.find(b"udta"), *movie.find(b"meta"), *more]
            boxes += wanted.find(b"edts") + wanted.find(b"udta")
            # In a fragment, one track's place may depend on another's.
            if not self._is_fragmented:
                boxes += [other for other in tracks if other is not wanted]
            return sorted(box.start + 4 for box in boxes)

        colours = [box for entry in entries for box in entry.after(_ENTRY_BYTES).find(b"colr")]
        self.needless_boxes = needless(track, *colours)
        if sounds := [each for each, kind in zip(tracks, handlers, strict=True) if kind == b"soun"]:
            sound = max(sounds, key=_preference)
            place = sounds.index(sound)
            self.sound = SoundTrack(place, place if self._is_fragmented else 0)
            self._sound_edits = sound.content(b"edts", b"elst")
            self._sound_header = sound.content(b"mdia", b"mdhd")
            self.needless_for_sound = needless(sound)

    def _edits_of(self, table: bytes, timescale: float) -> list[Edit]:
        edits = _edits(table, 1 / (self._units / timescale)) or [Edit()]
        # A fragmented file's was written before its length was known, so it only moves times.
        return [Edit(edits[0].delay, edits[0].first)] if self._is_fragmented else edits

    def sound_edits(self) -> tuple[list[Edit], float]:
        try:
            timescale = _after_dates(self._sound_header)
            return self._edits_of(self._sound_edits, timescale), timescale
        except (struct.error, ZeroDivisionError):
            raise DamageError("its sound track is unreadable") from None

    def _described(self, number: int) -> SampleDescription:
        """By its number from 1. Demuxers take the first for one that is not there."""
        return self._descriptions[number - 1 if 0 < number <= len(self._descriptions) else 0]

    def _indexed_runs(self, tables: Box) -> Iterator[Run]:
        table = tables.content(b"stsz")
        common_size, total = struct.unpack_from(">II", table or tables.content(b"stz2"), 4)
        sizes = None if common_size or not table else np.frombuffer(table, ">u4", total, 12)
        chunks = tables.content(b"stsc")
        rows = list(struct.iter_unpack(">III", chunks[8 : 8 + 12 * int.from_bytes(chunks[4:8])]))
        done = 0
        for (first, each, description), following in itertools.zip_longest(rows, rows[1:]):
            stop = min(done + max(following[0] - first, 0) * each, total) if following else total
            count = stop - done if sizes is None else int(np.count_nonzero(sizes[done:stop]))
            yield Run(self._described(description), count)
            done = stop
        if done < total:
            raise DamageError("its index does not say where its frames are")

    def _fragment_runs(self, fragment: Box, *, is_first: bool) -> Iterator[Run]:
        """With ticks, as FFmpeg delays fragments in which a frame is shown before it is decoded."""
        parts = fragment.find(b"traf")
        for box in (fragment, *parts):
            children = itertools.takewhile(_is_named, box.children())
            if max((child.stop for child in children), default=0) < box.body_start + len(box.body):
                raise ValueError("its boxes do not fill it")
        for part in parts:
            header = part.content(b"tfhd")
            flags, track_id = struct.unpack_from(">II", header)
            if track_id != self._id:
                continue
            given = [flag for flag in self._defaults if flags & flag]
            at = 16 if flags & _BASE_OFFSET else 8
            values = struct.unpack_from(f">{len(given)}I", header, at)
            fields = self._defaults | dict(zip(given, values, strict=True))
            decode_time = part.content(b"tfdt") or (bytes(8) if is_first else b"")
            for box in part.find(b"trun"):
                run = box.content()
                flags, stated_count = struct.unpack_from(">II", run)
                columns = [f for f in (_DURATION, _SIZE, _FLAGS, _TIME_OFFSET) if flags & f]
                at = 8 + 4 * (flags & (_DATA_OFFSET | _FIRST_FLAGS)).bit_count()
                table = np.frombuffer(run, ">i4", stated_count * len(columns), at)
                samples = {flag: table[i :: len(columns)] for i, flag in enumerate(columns)}
                offset = int(samples[_TIME_OFFSET][:1].sum()) if _TIME_OFFSET in samples else 0
                tick = int.from_bytes(decode_time[4:], signed=len(decode_time) == 12) + offset
                if _SIZE in samples:
                    count = int(np.count_nonzero(samples[_SIZE]))
                else:
                    count = stated_count if fields[_DEFAULT_SIZE] else 0
                if count:
                    durations = samples.get(_DURATION, [fields[_DEFAULT_DURATION]])
                    self.last_duration = max(int(durations[-1]), 0) / self.timescale
                has_tick = decode_time and count == stated_count
                yield Run(self._described(fields[_DESCRIPTION]), count, tick if has_tick else None)
                decode_time = b""  # it is that of the first run

    async def runs(self) -> AsyncIterator[Run]:
        for run in self._runs:
            yield run
        if not self._is_fragmented:
            return
        stop, is_first = self.start, not any(run.length for run in self._runs)
        async for box in self._top_boxes():
            if box.kind == b"mfra":  # the last box, after which anything may follow
                return
            if box.kind == b"moof":
                fragment = await self._loaded(box)
                try:
                    runs = list(self._fragment_runs(fragment, is_first=is_first))
                except (struct.error, IndexError, ValueError):
                    raise DamageError(f"the fragment at byte {box.start} is unreadable") from None
                is_first &= not runs
                for run in runs:
                    yield run
            stop = box.stop
        await self.check_length()
        if stop < self._size and await self.next_recording() is None:
            self._check_within(stop + 8)
            raise DamageError(f"what follows byte {stop} is not MP4")

    async def _top_boxes(self) -> AsyncIterator[Box]:
        """Up to the next recording, or to what is no box, such as a phone's trailer."""
        at, has_movie = self.start, False
        while at < self._size:
            box = box_at(memoryview(await self._bytes(at, 16)), at, self._size)
            if not (box and _is_named(box)):
                return
            if box.kind == b"ftyp" and has_movie:
                self._next_start = at
                return
            yield box
            at, has_movie = box.stop, has_movie or box.kind == b"moov"

    async def next_recording(self) -> int | None:
        async for _ in self._top_boxes():
            pass
        return self._next_start

    async def check_length(self) -> None:
        promised = 0
        async for box in self._top_boxes():
            if box.kind in (b"moov", b"moof", b"mdat"):
                promised = box.stop + 8 * (box.kind == b"moof")  # its mdat has to follow
        self._check_within(promised)
