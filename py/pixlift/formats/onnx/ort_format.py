"""Reading a model in onnxruntime's own format, `.ort`, which is a FlatBuffer."""

from collections.abc import Iterator
from typing import NamedTuple

from pixlift.formats.onnx.protobuf import Read, buffered

# The slots of onnxruntime's schema, ort.fbs.
_MODEL = 1
_OPSETS, _METADATA = 1, 9
_DOMAIN, _VERSION = 0, 1
_KEY, _VALUE = 0, 1


def is_ort(read: Read) -> bool:
    return read(0, 8)[4:] == b"ORTM"


def metadata(read: Read, size: int) -> dict[str, str]:
    entries = _model(read, size).tables(_METADATA)
    return {entry.text(_KEY): entry.text(_VALUE) for entry in entries}


def standard_opset(read: Read, size: int) -> int:
    """The file lists every other domain too, at its writer's newest opset, used or not."""
    opsets = _model(read, size).tables(_OPSETS)
    return next((opset.number(_VERSION) for opset in opsets if not opset.text(_DOMAIN)), 0)


class _File(NamedTuple):
    """Damage is a ValueError."""

    read: Read
    size: int

    def bytes_at(self, start: int, length: int) -> bytes:
        if not 0 <= start <= self.size - length:
            raise ValueError("this FlatBuffer points outside itself")
        return self.read(start, start + length)

    def integer(self, start: int, length: int = 4, signed: bool = False) -> int:
        return int.from_bytes(self.bytes_at(start, length), "little", signed=signed)

    def follow(self, pointer: int) -> int:
        """A pointer counts from its own position."""
        return pointer + self.integer(pointer)


class _Table(NamedTuple):
    """It begins with the distance back to a list of where its fields are."""

    file: _File
    start: int

    def _find(self, slot: int) -> int | None:
        offsets = self.start - self.file.integer(self.start, signed=True)
        entry = 4 + 2 * slot  # after the sizes of the list and of the table
        is_listed = entry < self.file.integer(offsets, 2)
        offset = self.file.integer(offsets + entry, 2) if is_listed else 0
        return self.start + offset if offset else None

    def _vector(self, slot: int) -> tuple[int, int]:
        """Where its items start, and their number. One that is absent is empty."""
        if (pointer := self._find(slot)) is None:
            return 0, 0
        vector = self.file.follow(pointer)
        return vector + 4, self.file.integer(vector)

    def number(self, slot: int) -> int:
        """Of 64 bits."""
        position = self._find(slot)
        return 0 if position is None else self.file.integer(position, 8)

    def text(self, slot: int) -> str:
        return self.file.bytes_at(*self._vector(slot)).decode(errors="replace")

    def table(self, slot: int) -> "_Table":
        if (pointer := self._find(slot)) is None:
            raise ValueError("this FlatBuffer lacks a table")
        return _Table(self.file, self.file.follow(pointer))

    def tables(self, slot: int) -> Iterator["_Table"]:
        first, count = self._vector(slot)
        return (_Table(self.file, self.file.follow(first + 4 * i)) for i in range(count))


def _model(read: Read, size: int) -> _Table:
    file = _File(buffered(read), size)
    return _Table(file, file.follow(0)).table(_MODEL)
