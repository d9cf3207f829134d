"""How a video's samples stand for colours, by the code points of ITU-T H.273."""

from typing import NamedTuple

RGB, BT709, UNSPECIFIED, BT601, YCGCO, BT2020 = 0, 1, 2, 6, 8, 9
SRGB, PQ, HLG = 13, 16, 18
_RESERVED = 3
# The matrices that every browser converts by, under each of their numbers.
_COMMON = {RGB: RGB, BT709: BT709, BT2020: BT2020, 10: BT2020}


class Colour(NamedTuple):
    primaries: int = UNSPECIFIED
    transfer: int = UNSPECIFIED
    matrix: int = UNSPECIFIED
    full_range: bool = False

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    def over(self, container: "Colour") -> "Colour":
        """What the bitstream says, and where that is silent, what its container says."""
        has_matrix = self.matrix not in (UNSPECIFIED, _RESERVED)
        return Colour(
            container.primaries if self.primaries == UNSPECIFIED else self.primaries,
            container.transfer if self.transfer == UNSPECIFIED else self.transfer,
            self.matrix if has_matrix else container.matrix,
            self.full_range or (container.full_range and not has_matrix),
        )

    def for_decoder(self) -> "Colour":
        """A label that leaves a decoder nothing to guess, and no tone or gamut to map.

        Some decoders give only RGB. With this label, we know how they made it from the planes.
        """
        return Colour(BT709, SRGB, _COMMON.get(self.matrix, BT601), self.full_range)
