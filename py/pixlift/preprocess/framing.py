"""Where a resized image lands in an item of the batch."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from pixlift.geometry.plans import Size
from pixlift.preprocess.fits import Fit, stretch


class Placement(NamedTuple):
    """Each field is for y, and then for x."""

    resized: Size
    offset: Size  # of the resized image's corner in the item; negative if it is cropped
    window: tuple[range, range]  # the part of the resized image that shows


def rounded_down(spare: int) -> int:
    return spare // 2


def towards_zero(spare: int) -> int:
    return int(spare / 2)


def as_in_torchvision(spare: int) -> int:
    return round(spare / 2) if spare >= 0 else towards_zero(spare)


@dataclass(frozen=True)
class Framing:
    fit: Fit
    letterbox: bool = False  # pad to the fit's size, before any crop
    center_crop: Size | None = None
    crop_start: Callable[[int], int] = rounded_down  # from how much longer than the crop a side is
    pad_to_size: Size | None = None
    pad_to_multiple: int = 1
    pad_rows: bool = False
    align: str | None = None

    def place(self, name: str, sizes: Collection[Size]) -> tuple[Size, dict[Size, Placement]]:
        """The size of an item, and where an image of each size lands in it."""
        resized = {old: self.fit.resized(old) for old in sizes}
        framed = {
            new: self.center_crop or (self.fit.size if self.letterbox else new)
            for new in resized.values()
        }
        multiple = self.pad_to_multiple
        padded = sorted({(h + -h % multiple, w + -w % multiple) for h, w in framed.values()})
        canvas = max(h for h, _ in padded), max(w for _, w in padded)
        if self.pad_to_size:
            if canvas[0] > self.pad_to_size[0] or canvas[1] > self.pad_to_size[1]:
                raise ValueError(
                    f"{name}, once resized, may be {canvas}, "
                    f"which is over the config's pad_size, {self.pad_to_size}"
                )
            canvas = self.pad_to_size
        elif len(padded) > 1 and not self.pad_rows:
            raise ValueError(
                f"{name} give items of unequal size, such as {padded[:2]}; "
                "add pad_rows=True or center_crop, or use fit='stretch' or 'letterbox'"
            )
        placements = {}
        for old, new in resized.items():
            (top, ys), (left, xs) = (self._along(axis, new[axis], canvas[axis]) for axis in (0, 1))
            placements[old] = Placement(new, (top, left), (ys, xs))
        return canvas, placements

    def warp_size(self) -> Size:
        """The size that a matrix goes straight to, with no resize, crop or shift after it."""
        size = self.fit.size
        if not (self.letterbox or self.center_crop or self.fit.rule is stretch):
            raise ValueError(
                "matrices cannot go with this size and fit: they need a fixed (height, width)"
            )
        _, placed = self.place("matrices", [size])
        if placed[size] != Placement(size, (0, 0), (range(size[0]), range(size[1]))):
            raise ValueError(
                "matrices cannot go with center_crop, resize_to_multiple or an align that moves "
                f"the picture: they warp straight to size, {size}"
            )
        return size

    def _along(self, axis: int, resized: int, canvas: int) -> tuple[int, range]:
        """The offset and the window of a Placement, along one axis."""
        if self.align == "center" and not self.center_crop:
            return (canvas - resized) // 2, range(resized)
        frame = self.fit.size[axis] if self.letterbox else resized
        offset = 0 if self.align == "top_left" else (frame - resized) // 2
        if self.center_crop:
            offset -= self.crop_start(frame - self.center_crop[axis])
            frame = self.center_crop[axis]
        window = range(max(-offset, 0), min(frame - offset, resized))
        return offset + ((canvas - frame) // 2 if self.align == "center" else 0), window
