"""How large an image becomes, and where it lands in a row of the batch."""

from dataclasses import dataclass
from typing import NamedTuple

from pixlift.geometry.plans import Size


class Placement(NamedTuple):
    """Each field is for y, and then for x."""

    resized: Size
    canvas: Size  # the size of the batch's row
    offset: Size  # of the resized image's corner on the canvas; negative if it is cropped
    window: tuple[range, range]  # the part of the resized image that shows


@dataclass(frozen=True)
class Layout:
    fit: str  # one of Preprocessor's, or "keep"
    size: Size  # for the fits that take one number, it stands twice
    longest_edge: int | None = None
    center_crop: Size | None = None
    pad_to_multiple: int = 1
    torchvision_crop: bool = False

    def _resized(self, old: Size) -> Size:
        if self.fit in ("stretch", "keep"):
            return self.size if self.fit == "stretch" else old
        if self.fit != "shortest_edge":
            gain = min(self.size[0] / old[0], self.size[1] / old[1])
            return max(round(old[0] * gain), 1), max(round(old[1] * gain), 1)
        # Step for step as transformers does it, since the roundings decide the size.
        (short, long), exact = sorted(old), float(self.size[0])
        if self.longest_edge and long / short * exact > self.longest_edge:
            exact = self.longest_edge * short / long
        if round(exact) == short:
            return old
        new_short, new_long = max(round(exact), 1), max(int(exact * long / short), 1)
        return (new_long, new_short) if old[1] < old[0] else (new_short, new_long)

    def _crop_start(self, length: int, crop: int) -> int:
        if not self.torchvision_crop:
            return (length - crop) // 2
        return round((length - crop) / 2) if length >= crop else -((crop - length) // 2)

    def _along(self, axis: int, resized: int) -> tuple[int, int, range]:
        canvas = self.size[axis] if self.fit == "letterbox" else resized
        offset = (canvas - resized) // 2
        if self.center_crop:
            offset -= self._crop_start(canvas, self.center_crop[axis])
            canvas = self.center_crop[axis]
        window = range(max(-offset, 0), min(canvas - offset, resized))
        return canvas + -canvas % self.pad_to_multiple, offset, window

    def place(self, old: Size) -> Placement:
        resized = self._resized(old)
        y, x = self._along(0, resized[0]), self._along(1, resized[1])
        return Placement(resized, (y[0], x[0]), (y[1], x[1]), (y[2], x[2]))
