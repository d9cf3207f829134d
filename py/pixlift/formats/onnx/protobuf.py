"""Walking a protobuf file a few bytes at a time, past the weights that are nearly all of it."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

# Gives the file's bytes from a start to a stop.
Read = Callable[[int, int], bytes]

VARINT, WITH_LENGTH = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}  # of the other wire types
_LONGEST_HEADER = 20
_KEY, _VALUE = 1, 2  # the tags of a map's entry
_WINDOW_BYTES = 1 << 14
# Junk can look like millions of fields.
_MOST_TOP_FIELDS = 100_000


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """Its value and its end, which is past that of `data` if it does not end there."""
    value = 0
    for i, byte in enumerate(data[start:]):
        value |= (byte & 0x7F) << 7 * i
        if byte < 0x80:
            return value, start + i + 1
    return value, len(data) + 1


def encode_varint(value: int) -> bytes:
    *first, last = (value >> shift & 0x7F for shift in range(0, value.bit_length() or 1, 7))
    return bytes([*(byte | 0x80 for byte in first), last])


def buffered(read: Read) -> Read:
    first, window = 0, b""

    def read_window(start: int, stop: int) -> bytes:
        nonlocal first, window
        if start < first or stop > first + len(window):
            first, window = start, read(start, max(stop, start + _WINDOW_BYTES))
        return window[start - first : stop - first]

    return read_window


class Field(NamedTuple):
    """A number, or else the bytes of a string or a message. Damage is a ValueError."""

    read: Read
    start: int
    stop: int
    number: int = 0  # 0 for any other kind
    length_start: int = 0  # of the length that comes before a string or a message

    def __bytes__(self) -> bytes:
        return self.read(self.start, self.stop)

    def text(self) -> str:
        return bytes(self).decode(errors="replace")

    def field_at(self, at: int) -> tuple[int, int, "Field"]:
        """Its tag, its wire type and the field, which may stop after this message does."""
        header = self.read(at, min(at + _LONGEST_HEADER, self.stop))
        key, start = _varint(header, 0)
        value, end = _varint(header, start)
        tag, wire_type = divmod(key, 8)
        if wire_type == VARINT:
            field = Field(self.read, at + end, at + end, value)
        elif wire_type == WITH_LENGTH:
            field = Field(self.read, at + end, at + end + value, length_start=at + start)
        else:
            field = Field(
                self.read, at + start, at + start + _FIXED_BYTES.get(wire_type, self.stop)
            )
        return tag, wire_type, field

    def fields(self) -> Iterator[tuple[int, "Field"]]:
        """Each with its tag, in the file's order."""
        at = self.start
        while at < self.stop:
            tag, _, field = self.field_at(at)
            if not tag or field.stop > self.stop:
                raise ValueError("this is no protobuf message")
            yield tag, field
            at = field.stop

    def all(self, tag: int) -> list["Field"]:
        return [field for found, field in self.fields() if found == tag]

    def get(self, tag: int) -> "Field":
        """The last with this tag. One that is absent is empty, and 0."""
        return next(reversed(self.all(tag)), Field(self.read, 0, 0))

    def numbers(self, tag: int) -> Iterator[int]:
        """Of a repeated field, which a writer may pack or not."""
        for field in self.all(tag):
            if not field.length_start:
                yield field.number
            at = field.start
            while at < field.stop:
                value, length = _varint(self.read(at, min(at + _LONGEST_HEADER, field.stop)), 0)
                yield value
                at += length

    def entries(self, tag: int) -> dict[str, str]:
        """Of a map from string to string."""
        return {entry.get(_KEY).text(): entry.get(_VALUE).text() for entry in self.all(tag)}


def whole_file(read: Read, size: int) -> Field:
    """The message that a file is. A ValueError if its top level makes no sense."""
    message = Field(buffered(read), 0, size)
    if next(islice(message.fields(), _MOST_TOP_FIELDS, None), None):
        raise ValueError("this is no protobuf message")
    return message
