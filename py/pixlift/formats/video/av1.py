"""AV1's packets, which are runs of open bitstream units (OBUs), and its sequence header."""

from collections.abc import Iterator

from pixlift.core import Colour
from pixlift.core.colour import BT709, RGB, SRGB
from pixlift.formats.video.bits import Bits, code_points, field, packed
from pixlift.formats.video.bitstream import Bitstream, Coded, Kind, Setup
from pixlift.formats.video.container import SampleDescription
from pixlift.formats.video.errors import DamageError

_SEQUENCE_HEADER, _DELIMITER, _FRAME_HEADER, _FRAME = 1, 2, 3, 6
_HAS_SIZE, _HAS_EXTENSION = 2, 4
# Of a frame header's first byte: it shows an earlier frame, it is shown, it is no key frame.
_SHOWS_EARLIER, _SHOWN, _DELTA = 0x80, 0x10, 0x60


def _units(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each unit's type, its payload, and the whole of it. Zeros at the end are padding."""
    at, end = 0, len(data.rstrip(b"\0"))
    while at < end:
        start, header = at, data[at]
        at += 2 if header & _HAS_EXTENSION else 1
        size = len(data) - at
        if header & _HAS_SIZE:
            size = 0
            for place, byte in enumerate(data[at : at + 8]):
                size, at = size | (byte & 127) << 7 * place, at + 1
                if byte < 128:
                    break
        if header >> 7 or at + size > len(data):
            raise DamageError("a packet is not AV1")
        yield header >> 3, data[at : at + size], data[start : at + size]
        at += size


def _skip_operating_points(bits: Bits) -> None:
    delay_bits = 0
    if bits.flag():  # timing
        bits.read(64)
        if bits.flag():
            bits.golomb()
        if bits.flag():  # a decoder model
            delay_bits = bits.read(5) + 1
            bits.read(42)
    has_display_delay = bits.flag()
    for _ in range(bits.read(5) + 1):
        bits.read(12)
        bits.read(bits.read(5) > 7)  # a level, and if it is high, a tier
        if delay_bits and bits.flag():
            bits.read(2 * delay_bits + 1)
        if has_display_delay and bits.flag():
            bits.read(4)


def _skip_inter_tools(bits: Bits) -> None:
    bits.read(4)
    has_order_hint = bits.flag()
    bits.read(2 * has_order_hint)
    has_screen_tools = bits.flag() or bits.flag()
    if has_screen_tools and not bits.flag():
        bits.read(1)
    bits.read(3 * has_order_hint)


class Av1(Bitstream):
    def __init__(self, description: SampleDescription) -> None:
        super().__init__(description)
        self._is_still = False
        for kind, payload, _ in _units(description.config[4:]):
            if kind == _SEQUENCE_HEADER:
                self._read_sequence_header(payload)

    def parse(self, data: bytes, *, is_key: bool) -> Coded:
        others, frames = [], []
        for kind, payload, whole in _units(data):
            if kind == _SEQUENCE_HEADER:
                self._read_sequence_header(payload)
            elif kind != _DELIMITER:
                others.append(whole)
            if kind in (_FRAME_HEADER, _FRAME) and payload:
                frames.append(_SHOWN if self._is_still else payload[0])
        if not any(data):
            raise DamageError("a packet holds only zeros")
        if not frames:
            return Coded(b"", shows=False)
        shows = any(frame & (_SHOWS_EARLIER | _SHOWN) for frame in frames)
        if frames[0] & (_SHOWS_EARLIER | _DELTA | _SHOWN) != _SHOWN:
            return Coded(b"".join(others), shows=shows)
        return Coded(b"".join([self.setup.sequence_header, *others]), Kind.CLOSED)

    def _read_sequence_header(self, payload: bytes) -> None:
        bits = Bits(payload)
        profile, self._is_still = bits.read(3), bool(bits.read(2) & 1)
        if self._is_still:
            bits.read(5)
        else:
            _skip_operating_points(bits)
        width_bits, height_bits = bits.read(4) + 1, bits.read(4) + 1
        width, height = bits.read(width_bits) + 1, bits.read(height_bits) + 1
        if not self._is_still and bits.flag():
            bits.read(7)
        bits.read(3)
        if not self._is_still:
            _skip_inter_tools(bits)
        bits.read(3)
        bits.read(bits.flag() and profile == 2)  # the depth
        bits.read(profile != 1)  # whether it is grey

        start = bits.at
        colour = Colour(bits.read(8), bits.read(8), bits.read(8)) if bits.flag() else Colour()
        colour = colour._replace(full_range=colour[:3] == (BT709, SRGB, RGB) or bits.flag())
        colour = colour.over(self.description.colour)
        if (label := colour.for_decoder()).matrix != RGB:
            named = "1" + code_points(label) + field(label.full_range, 1)
            payload = packed(bits.text[:start] + named + bits.text[bits.at :])
        size = [len(payload) & 127 | 128, len(payload) >> 7 & 127]
        unit = bytes([_SEQUENCE_HEADER << 3 | _HAS_SIZE, *size]) + payload
        self.setup = Setup(self.description, (height, width), colour, False, unit)
