"""H.264's parameter sets, and the start of its slices."""

from collections.abc import Sequence
from contextlib import suppress

from pixlift.core import Colour
from pixlift.formats.video import nal
from pixlift.formats.video.bits import Bits, golomb
from pixlift.formats.video.bitstream import Kind, Setup
from pixlift.formats.video.errors import DamageError

_SLICE, _PARTITION, _IDR, _SEI, _SPS, _PPS = 1, 2, 5, 6, 7, 8
_HIGH_PROFILES = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)
_RECOVERY_POINT = 6
_INTRA_SLICES = (2, 4, 7, 9)
_IN_DECODING_ORDER = 2  # a type of picture order count
_SLICE_HEADER_BYTES = 24
_X264_VERSION = b"x264 - core"


def _skip_scaling_list(bits: Bits, size: int) -> None:
    scale = 8
    for _ in range(size):
        code = bits.golomb()
        scale = (scale + (-(code // 2) if code % 2 == 0 else (code + 1) // 2)) % 256
        if not scale:
            return


def _skip_timing(bits: Bits) -> None:
    """The part of the VUI between the colours and the restrictions."""
    bits.skip_golombs(2 * bits.flag())
    bits.read(65 * bits.flag())
    has_buffer_model = False
    for _ in range(2):
        if bits.flag():
            has_buffer_model, count = True, bits.golomb() + 1
            bits.read(8)
            for _ in range(count):
                bits.skip_golombs(2)
                bits.read(1)
            bits.read(20)
    bits.read(has_buffer_model + 1)


def _recovery_frames(sei: bytes) -> int | None:
    """After how many frames the picture is whole, if decoding may start at this one."""
    data, at = sei.replace(b"\0\0\3", b"\0\0"), 1

    def number() -> int:
        nonlocal at
        start = at
        while data[at] == 255:
            at += 1
        at += 1
        return sum(data[start:at])

    with suppress(IndexError):
        while True:
            kind, size = number(), number()
            if kind == _RECOVERY_POINT:
                return Bits(data[at : at + 8]).golomb()
            at += size
    return None


class H264(nal.NalBitstream):
    _has_begun = False
    _unrecovered = 0  # how many more frames lack a part that was coded before the file's start
    _field_flag_at: int | None = None  # in bits after a slice's PPS, if it may be a field
    _awaits_second_field = False
    # FFmpeg needs this, from the first packet, to make up for faults of old versions of x264.
    _encoder_note: Sequence[bytes] = ()

    def _read_config(self, config: bytes) -> tuple[int, list[bytes]]:
        config = config.ljust(7, b"\0")
        sequences, at = nal.listed(config, 6, config[5] & 31)
        pictures, _ = nal.listed(config, at + 1, int.from_bytes(config[at : at + 1]))
        return (config[4] & 3) + 1, sequences + pictures

    def _config(self) -> bytes:
        sequences, pictures = (
            [unit for key, unit in self._sets.items() if key[0] == kind] for kind in (_SPS, _PPS)
        )
        profile = self.setup.sequence_header[1:4]
        header = bytes([1, *profile, 0xFF, 0xE0 | len(sequences[:31])])
        middle = bytes([len(pictures[:255])])
        return header + nal.counted(sequences[:31], 2) + middle + nal.counted(pictures[:255], 2)

    def _take(self, unit: bytes) -> bytes:
        kind = unit[0] & 31
        if kind == _SPS:
            return self._take_sequence(unit)
        if kind == _PPS:
            self._sets[kind, nal.bits_of(unit[1:], 8).golomb()] = unit
        if kind == _SEI and _X264_VERSION in unit:
            self._encoder_note = [unit]
        # The others are delimiters, filler and further layers, and Chromium refuses some.
        return unit if _SLICE <= kind <= _PPS else b""

    def _take_sequence(self, unit: bytes) -> bytes:
        bits = nal.bits_of(unit)
        profile = bits.read(32) >> 16 & 255
        identifier, chroma_format, plane_bits = bits.golomb(), 1, 0
        if profile in _HIGH_PROFILES:
            chroma_format = bits.golomb()
            plane_bits = 2 * bits.read(chroma_format == 3)
            bits.skip_golombs(2)
            if bits.read(2) & 1:
                for number in range(12 if chroma_format == 3 else 8):
                    if bits.flag():
                        _skip_scaling_list(bits, 16 if number < 6 else 64)
        frame_number_bits, order_type = bits.golomb() + 4, bits.golomb()
        if order_type == 0:
            bits.golomb()
        elif order_type == 1:
            bits.read(1)
            bits.skip_golombs(2)
            bits.skip_golombs(bits.golomb())
        references = bits.golomb()
        bits.read(1)
        across, down = bits.golomb() + 1, bits.golomb() + 1
        fields = 1 if bits.flag() else 2
        bits.read(fields)
        size = nal.cropped_size(bits, 16 * down * fields, 16 * across, chroma_format, fields)
        self._field_flag_at = plane_bits + frame_number_bits if fields == 2 else None

        head, timing, restrictions = bits.text[: bits.at], "00000", ""
        aspect, colour = 0.0, Colour()
        # Where a stream does not say how far it reorders, FFmpeg drops a frame in finding out.
        depth = 0 if order_type == _IN_DECODING_ORDER else min(max(references, 4), 16)
        with suppress(DamageError):  # some encoders cut the VUI short, and decoders allow it
            if bits.flag():
                aspect, colour, start = nal.read_aspect(bits), nal.read_signal(bits), bits.at
                _skip_timing(bits)
                timing, start = bits.text[start : bits.at], bits.at
                if bits.flag():
                    bits.read(1)
                    bits.skip_golombs(4)
                    depth, _ = bits.golomb(), bits.golomb()
                    restrictions = bits.text[start : bits.at]
        limits = (0, 0, 15, 15, depth, max(depth, references))
        restrictions = restrictions or "11" + "".join(map(golomb, limits))
        colour = colour.over(self.description.colour)
        unit = nal.unit_of(head + nal.signal(colour) + timing + restrictions + "1")
        self.setup = Setup(self.description, size, colour, depth > 0, unit, pixel_aspect=aspect)
        self._sets[_SPS, identifier] = unit
        return unit

    def _picture(self, units: list[bytes]) -> tuple[Kind, bool] | None:
        slices = [unit for unit in units if unit[0] & 31 in (_SLICE, _PARTITION, _IDR)]
        if not slices:
            return None
        for unit in slices:
            nal.check_slice(unit)
        if self._is_second_field(slices):
            return Kind.DELTA, False
        kind = Kind.DELTA
        if slices[0][0] & 31 == _IDR:
            kind, self._unrecovered = Kind.CLOSED, 0
            first_slice = units.index(slices[0])
            units[first_slice:first_slice] = set(self._encoder_note) - set(units)
        elif not self._has_begun and (frames := self._frames_to_recover(units, slices)) is not None:
            kind, self._unrecovered = Kind.RECOVERY, frames
        self._has_begun |= kind != Kind.DELTA
        shows, self._unrecovered = not self._unrecovered, max(self._unrecovered - 1, 0)
        return kind, shows

    def _frames_to_recover(self, units: list[bytes], slices: list[bytes]) -> int | None:
        if not self.setup.sequence_header:
            return None
        header = nal.bits_of(slices[0][1:], _SLICE_HEADER_BYTES)
        header.golomb()
        if header.golomb() in _INTRA_SLICES:
            return 0
        counts = (_recovery_frames(unit) for unit in units if unit[0] & 31 == _SEI)
        return next((count for count in counts if count is not None), None)

    def _is_second_field(self, slices: list[bytes]) -> bool:
        """Interlaced video may have a packet for each field, and two of those make a frame."""
        if self._field_flag_at is None:
            return False
        fields = 0
        for unit in slices:
            header = nal.bits_of(unit[1:], _SLICE_HEADER_BYTES)
            starts_picture = header.golomb() == 0
            header.skip_golombs(2)
            header.read(self._field_flag_at)
            fields += starts_picture and header.flag()
        is_second = fields == 1 and self._awaits_second_field
        self._awaits_second_field = fields == 1 and not is_second
        return is_second
