"""Reading a codec's headers bit by bit, and writing them."""

from pixlift.core import Colour
from pixlift.formats.video.errors import DamageError


class Bits:
    """A header, as a string of 0 and 1, so that a part can be replaced by slicing."""

    def __init__(self, data: bytes) -> None:
        self.text, self.at = field(int.from_bytes(data), 8 * len(data)), 0

    def read(self, count: int) -> int:
        self.at += count
        if self.at > len(self.text):
            raise DamageError("a header of its video is incomplete")
        return int(self.text[self.at - count : self.at] or "0", 2)

    def flag(self) -> bool:
        return bool(self.read(1))

    def golomb(self) -> int:
        """An unsigned Exp-Golomb number."""
        zeros = 0
        while not self.flag():
            zeros += 1
        return (1 << zeros) - 1 + self.read(zeros)

    def skip_golombs(self, count: int) -> None:
        for _ in range(count):
            self.golomb()


def field(value: int, count: int) -> str:
    return f"{value:0{count}b}"


def code_points(colour: Colour) -> str:
    return field(colour.primaries, 8) + field(colour.transfer, 8) + field(colour.matrix, 8)


def golomb(value: int) -> str:
    return field(value + 1, 2 * (value + 1).bit_length() - 1)


def packed(text: str) -> bytes:
    """With zeros up to a whole byte."""
    text += "0" * (-len(text) % 8)
    return int(text, 2).to_bytes(len(text) // 8)
