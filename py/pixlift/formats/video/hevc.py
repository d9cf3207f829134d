"""HEVC's parameter sets, and the kinds of its pictures."""

from pixlift.core import Colour
from pixlift.formats.video import nal
from pixlift.formats.video.bits import Bits
from pixlift.formats.video.bitstream import Kind, Setup

_VPS, _SPS, _PPS, _PREFIX_SEI, _SUFFIX_SEI = 32, 33, 34, 39, 40
_KEY_FRAMES = {**dict.fromkeys((17, 18, 19, 20), Kind.CLOSED), 16: Kind.OPEN, 21: Kind.OPEN}


def _kind(unit: bytes) -> int:
    return unit[0] >> 1


def _layer(unit: bytes) -> int:
    return int.from_bytes(unit[:2]) >> 3 & 63


def _skip_profiles(bits: Bits, sublayers: int) -> None:
    bits.read(96)
    sizes = [88 * bits.flag() + 8 * bits.flag() for _ in range(sublayers)]
    bits.read(sum(sizes) + (2 * (8 - sublayers) if sublayers else 0))


def _skip_scaling_lists(bits: Bits) -> None:
    for count, values in ((6, 16), (6, 64), (6, 65), (2, 65)):
        for _ in range(count):
            bits.skip_golombs(values if bits.flag() else 1)


def _skip_reference_sets(bits: Bits) -> None:
    pictures = 0
    for number in range(bits.golomb()):
        if number and bits.flag():  # it is given by how it differs from the one before
            bits.read(1)
            bits.golomb()
            pictures = sum(bits.flag() or bits.flag() for _ in range(pictures + 1))
        else:
            pictures = bits.golomb() + bits.golomb()
            for _ in range(pictures):
                bits.golomb()
                bits.read(1)


class Hevc(nal.NalBitstream):
    _config_header = b""

    def _read_config(self, config: bytes) -> tuple[int, list[bytes]]:
        config, at, units = config.ljust(23, b"\0"), 23, []
        for _ in range(config[22]):
            found, at = nal.listed(config, at + 3, int.from_bytes(config[at + 1 : at + 3]))
            units += found
        return (config[21] & 3) + 1, [unit for unit in units if _kind(unit) in (_VPS, _SPS, _PPS)]

    def _config(self) -> bytes:
        config = self._config_header + b"\3"
        for kind in (_VPS, _SPS, _PPS):
            units = [unit for key, unit in self._sets.items() if key[0] == kind]
            config += bytes([kind]) + len(units).to_bytes(2) + nal.counted(units, 2)
        return config

    def _take(self, unit: bytes) -> bytes:
        kind, layer = _kind(unit), _layer(unit)
        if kind == _SPS and not layer:
            return self._take_sequence(unit)
        if kind in (_VPS, _SPS, _PPS):
            bits = nal.bits_of(unit[2:], 8)
            self._sets[kind, layer, bits.golomb() if kind == _PPS else bits.read(4)] = unit
        # The others are delimiters, filler and Dolby Vision's, and Chromium refuses some.
        return unit if kind <= _PPS or kind in (_PREFIX_SEI, _SUFFIX_SEI) else b""

    def _take_sequence(self, unit: bytes) -> bytes:
        bits = nal.bits_of(unit)
        sublayers = bits.read(24) >> 1 & 7
        _skip_profiles(bits, sublayers)
        identifier, chroma_format = bits.golomb(), bits.golomb()
        bits.read(chroma_format == 3)
        width, height = bits.golomb(), bits.golomb()
        size = nal.cropped_size(bits, height, width, chroma_format)
        depths = [0xF8 | bits.golomb() & 7 for _ in range(2)]
        order_bits, depth = bits.golomb() + 4, 0
        for _ in range(sublayers + 1 if bits.flag() else 1):
            _, depth, _ = bits.golomb(), bits.golomb(), bits.golomb()
        bits.skip_golombs(6)
        if bits.flag() and bits.flag():
            _skip_scaling_lists(bits)
        if bits.read(3) & 1:  # raw samples
            bits.read(8)
            bits.skip_golombs(2)
            bits.read(1)
        _skip_reference_sets(bits)
        if bits.flag():
            bits.read(bits.golomb() * (order_bits + 1))
        bits.read(2)

        head, aspect, colour, rest_of_vui = bits.text[: bits.at], 0.0, Colour(), "0" * 7
        if bits.flag():
            aspect, colour, rest_of_vui = nal.read_aspect(bits), nal.read_signal(bits), ""
        colour = colour.over(self.description.colour)
        profile = unit.replace(b"\0\0\3", b"\0\0")[3:15]
        self._config_header = bytes(
            [1, *profile, 0xF0, 0, 0xFC, 0xFC | chroma_format & 3, *depths, 0, 0, 3]
        )
        unit = nal.unit_of(head + nal.signal(colour) + rest_of_vui + bits.text[bits.at :])
        self.setup = Setup(self.description, size, colour, depth > 0, unit, pixel_aspect=aspect)
        self._sets[_SPS, 0, identifier] = unit
        return unit

    def _picture(self, units: list[bytes]) -> tuple[Kind, bool] | None:
        slices = [unit for unit in units if _kind(unit) < _VPS and not _layer(unit)]
        for unit in slices:
            nal.check_slice(unit)
        return (_KEY_FRAMES.get(_kind(slices[0]), Kind.DELTA), True) if slices else None
