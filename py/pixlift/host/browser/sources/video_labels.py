"""WebCodecs' names for a video's colours."""

from typing import Any

from pixlift.core.colour import BT601, BT709, BT2020, HLG, PQ, RGB, UNSPECIFIED, Colour

MATRICES = {"rgb": RGB, "bt709": BT709, "bt470bg": BT601, "smpte170m": BT601, "bt2020-ncl": BT2020}
SRGB = "iec61966-2-1"
_TRANSFERS = {"pq": PQ, "hlg": HLG}


def colour_of(frame: Any) -> Colour:
    """What a VideoFrame says of itself, as far as that makes a difference to us."""
    space = frame.colorSpace
    transfer = _TRANSFERS.get(space.transfer or "", UNSPECIFIED)
    return Colour(
        BT709 if transfer != UNSPECIFIED and space.primaries == "bt709" else UNSPECIFIED,
        transfer,
        MATRICES.get(space.matrix or "", UNSPECIFIED),
        bool(space.fullRange),
    )
