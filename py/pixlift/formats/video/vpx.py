"""The frame headers of VP8 and VP9."""

import struct

from pixlift.core import Colour
from pixlift.core.colour import BT601, BT709, BT2020, RGB, UNSPECIFIED
from pixlift.formats.video.bits import Bits, field, packed
from pixlift.formats.video.bitstream import Bitstream, Coded, Kind, Setup
from pixlift.formats.video.errors import DamageError

_VP8_START, _VP9_START = b"\x9d\x01\x2a", 0x498342
# The matrix for each of VP9's colour spaces.
_VP9_MATRICES = (UNSPECIFIED, BT601, BT709, BT601, 7, BT2020, UNSPECIFIED, RGB)
_VP9_HEADER_BYTES = 10


class Vp8(Bitstream):
    """Its frames name no colours, so the container's count."""

    def parse(self, data: bytes, *, is_key: bool) -> Coded:
        shows = bool(data[0] & 16)
        if data[0] & 1:
            return Coded(data, shows=shows)
        if data[3:6] != _VP8_START or len(data) < 10:
            raise DamageError("a packet is not VP8")
        width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", data, 6))
        self.setup = Setup(self.description, (height, width), self.description.colour, False)
        return Coded(data, Kind.CLOSED, shows)


class Vp9(Bitstream):
    def parse(self, data: bytes, *, is_key: bool) -> Coded:
        bits = Bits(data[:_VP9_HEADER_BYTES])
        if bits.read(2) != 2:
            raise DamageError("a packet is not VP9")
        profile = bits.read(1) | bits.read(1) << 1
        bits.read(profile == 3)
        if bits.flag():  # it shows an earlier frame
            return Coded(data)
        is_delta, shows = bits.flag(), bits.flag() or _is_superframe(data)
        if is_delta:
            return Coded(data, shows=shows)
        bits.read(1)
        if bits.read(24) != _VP9_START:
            raise DamageError("a packet is not VP9")
        bits.read(profile >= 2)
        start, matrix = bits.at, _VP9_MATRICES[bits.read(3)]
        colour = Colour(matrix=matrix, full_range=matrix == RGB or bits.flag())
        colour = colour.over(self.description.colour)
        if profile & 1:
            bits.read(1 if matrix == RGB else 3)
        width, height = bits.read(16) + 1, bits.read(16) + 1
        self.setup = Setup(self.description, (height, width), colour, False)
        if (label := colour.for_decoder()).matrix != RGB:
            space = field(_VP9_MATRICES.index(label.matrix), 3) + field(label.full_range, 1)
            header = packed(bits.text[:start] + space + bits.text[start + len(space) :])
            data = header + data[_VP9_HEADER_BYTES:]
        return Coded(data, Kind.CLOSED, shows)


def _is_superframe(data: bytes) -> bool:
    """Whether it holds several frames, of which the last is shown. Its index is at its end."""
    marker = data[-1]
    length = 2 + ((marker & 7) + 1) * ((marker >> 3 & 3) + 1)
    return marker >> 5 == 6 and marker & 7 > 0 and len(data) > length and data[-length] == marker
