"""What H.264 and HEVC share: packets of NAL units, parameter sets, and how colours are named."""

import re
from abc import ABC, abstractmethod
from dataclasses import replace

from pixlift.core import Colour
from pixlift.formats.video.bits import Bits, code_points, field, packed
from pixlift.formats.video.bitstream import Bitstream, Coded, Kind
from pixlift.formats.video.container import SampleDescription
from pixlift.formats.video.errors import DamageError

_START_CODE = b"\0\0\1"
# A pixel's width over its height, by its code from 1.
_ASPECTS = (
    *(1.0, 12 / 11, 10 / 11, 16 / 11, 40 / 33, 24 / 11, 20 / 11, 32 / 11),
    *(80 / 33, 18 / 11, 15 / 11, 64 / 33, 160 / 99, 4 / 3, 3 / 2, 2.0),
)
_EXPLICIT_ASPECT = 255
_MOST_HEADER_BYTES = 4096


def bits_of(unit: bytes, most_bytes: int = _MOST_HEADER_BYTES) -> Bits:
    """Without the bytes that keep a start code from appearing in it."""
    return Bits(unit[:most_bytes].replace(b"\0\0\3", b"\0\0"))


def unit_of(text: str) -> bytes:
    """`text` ends with its stop bit, and any zeros."""
    return re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", packed(text.rstrip("0")))


def counted(units: list[bytes], length_bytes: int) -> bytes:
    """Each after its length."""
    if any(len(unit) >> 8 * length_bytes for unit in units):
        raise DamageError("a header of its video is too long")
    return b"".join(part for unit in units for part in (len(unit).to_bytes(length_bytes), unit))


def listed(config: bytes, at: int, count: int) -> tuple[list[bytes], int]:
    """So many units of a decoder's configuration, and where they end."""
    units = []
    for _ in range(count):
        stop = at + 2 + int.from_bytes(config[at : at + 2])
        units.append(config[at + 2 : stop])
        at = stop
    return list(filter(None, units)), at


def read_aspect(bits: Bits) -> float:
    """The start of the video usability information (VUI). It is 0 if that names none."""
    code = bits.read(8 * bits.flag())
    if code != _EXPLICIT_ASPECT:
        return _ASPECTS[code - 1] if 0 < code <= len(_ASPECTS) else 0.0
    width, height = bits.read(16), bits.read(16)
    return width / height if height else 0.0


def read_signal(bits: Bits) -> Colour:
    """What follows the aspect, up to the end of the colours."""
    bits.read(bits.flag())  # overscan
    if not bits.flag():
        return Colour()
    full_range = bool(bits.read(4) & 1)
    if not bits.flag():
        return Colour(full_range=full_range)
    return Colour(bits.read(8), bits.read(8), bits.read(8), full_range)


def signal(colour: Colour) -> str:
    """The flag for a VUI, and what `read_aspect` and `read_signal` read.

    It names no aspect ratio, by which WebKitGTK would scale the frames.
    """
    label = colour.for_decoder()
    return "1" + "00" + "1101" + field(label.full_range, 1) + "1" + code_points(label)


def cropped_size(
    bits: Bits, height: int, width: int, chroma_format: int, fields: int = 1
) -> tuple[int, int]:
    if not bits.flag():
        return height, width
    across, down = bits.golomb() + bits.golomb(), bits.golomb() + bits.golomb()
    size = (
        height - fields * down * (1 + (chroma_format == 1)),
        width - across * (1 + (chroma_format in (1, 2))),
    )
    if min(size) <= 0:
        raise DamageError("a header of its video crops the whole picture")
    return size


def _units(data: bytes, length_bytes: int) -> list[bytes]:
    """Each comes after its length or after a start code, and some muxers mix the two."""
    at, end, runs = 0, len(data.rstrip(b"\0")), [] if length_bytes else [data]
    while length_bytes and at < end:
        start = at + length_bytes
        at = start + int.from_bytes(data[start - length_bytes : start])
        if at > len(data):
            raise DamageError("the parts of a packet do not add up")
        runs.append(data[start:at])
    parts = (part.rstrip(b"\0") for run in runs for part in run.split(_START_CODE))
    return list(filter(None, parts))


def check_slice(unit: bytes) -> None:
    """No encoder writes a run of zeros there, and some decoders would paint over it."""
    if unit[0] >> 7 or bytes(8) in unit:
        raise DamageError("a part of a frame has been overwritten")


class NalBitstream(Bitstream, ABC):
    """It gives packets whose units have four bytes of length, however the file stores them.

    Parameter sets may come in any packet, so the latest are kept for a decoder that starts later.
    """

    def __init__(self, description: SampleDescription) -> None:
        super().__init__(description)
        self._sets: dict[tuple[int, ...], bytes] = {}
        config = description.config
        if config[:1] == b"\1":
            self._length_bytes, units = self._read_config(config)
        else:  # a recorder may store the raw stream, with start codes
            self._length_bytes, units = 0, _units(config, 0)
        self._waiting = list(filter(None, map(self._take, units)))

    def parse(self, data: bytes, *, is_key: bool) -> Coded:
        units = _units(data, self._length_bytes)
        if not units:
            raise DamageError("a packet holds only zeros")
        units = [*self._waiting, *filter(None, map(self._take, units))]
        picture = self._picture(units)
        if picture is None:  # decoders refuse a packet with no picture
            self._waiting = [unit for unit in dict.fromkeys(units) if unit in self._sets.values()]
            return Coded(b"", shows=False)
        self._waiting = []
        kind, shows = picture
        if kind != Kind.DELTA:
            if not self.setup.sequence_header:
                raise DamageError("its video has no sequence parameter set")
            self.setup = replace(self.setup, config=self._config())
        return Coded(counted(units, 4), kind, shows)

    @abstractmethod
    def _read_config(self, config: bytes) -> tuple[int, list[bytes]]:
        """How many bytes a unit's length takes, and the parameter sets."""

    @abstractmethod
    def _config(self) -> bytes:
        """A decoder's configuration, with the parameter sets as they are now."""

    @abstractmethod
    def _take(self, unit: bytes) -> bytes:
        """The unit as a decoder should get it, or nothing. It notes a parameter set."""

    @abstractmethod
    def _picture(self, units: list[bytes]) -> tuple[Kind, bool] | None:
        """Its kind and whether it is shown, if the units hold one. It may add to them."""
