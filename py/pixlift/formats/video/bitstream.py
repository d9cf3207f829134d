"""What a packet holds, as far as that can be told without decoding it."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from pixlift.core import Colour
from pixlift.formats.video.container import SampleDescription

# MPEG-2's header of a group of pictures, whose flag after the time code is set.
_CLOSED_GROUP = re.compile(rb"\x00\x00\x01\xb8...[\x40-\x7f\xc0-\xff]", re.DOTALL)


class Kind(Enum):
    DELTA = auto()
    CLOSED = auto()  # a key frame, after which nothing depends on what came before
    OPEN = auto()  # a key frame, but frames that come after it and are shown before it may
    RECOVERY = auto()  # the same, but decoders differ on it, so we only start there if we must


class Coded(NamedTuple):
    data: bytes  # for the decoder. It is empty if there is nothing to decode
    kind: Kind = Kind.DELTA
    shows: bool = True  # whether decoding it gives a frame


@dataclass(frozen=True)
class Setup:
    """What a decoder is started with. Where it changes, the next key frame gets a new decoder."""

    description: SampleDescription
    size: tuple[int, int]
    colour: Colour
    may_reorder: bool  # whether frames may be shown in another order than they are decoded in
    sequence_header: bytes = b""
    config: bytes = field(default=b"", compare=False)  # as WebCodecs' `description`
    pixel_aspect: float = field(default=0.0, compare=False)  # 0 if the codec does not say


class Bitstream:
    """A codec that we know nothing of, and the base of those that we do.

    It is given every packet of a track, in order. `setup` is good from the first key frame on.
    """

    def __init__(self, description: SampleDescription) -> None:
        self.description = description
        self.setup = Setup(
            description, description.size, description.colour, True, config=description.config
        )

    def parse(self, data: bytes, *, is_key: bool) -> Coded:
        """`is_key` is the container's word, which counts only where we cannot tell."""
        if not is_key:
            return Coded(data)
        is_closed = self.description.codec in ("MPEG-1", "MPEG-2") and _CLOSED_GROUP.search(data)
        return Coded(data, Kind.CLOSED if is_closed else Kind.OPEN)
