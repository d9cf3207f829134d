"""What a Frame's methods record, and the source that carries it out when it is first read.

An edit is plain data that nothing else can change. The module that checks a method's arguments
makes its edit, and registers with `render` the function that draws it.
"""

from __future__ import annotations

from functools import singledispatch
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import ReferenceType

from pixlift.core.annotations import Annotations, Edges
from pixlift.core.pixels import HeldPixels, Source
from pixlift.core.values import Array, Bytes

if TYPE_CHECKING:
    from pixlift.core.mask import Mask


class Blur(NamedTuple):
    sigma: float
    boxes: tuple[Edges, ...] | None  # they may overhang the picture. None is all of it


class Blend(NamedTuple):
    background: Source | Array  # of any size, or with fewer than two axes, a colour
    mask: Mask | Array  # a Mask is one of bool
    white: int  # the mask's value for all of a pixel


class Redact(NamedTuple):
    boxes: tuple[Edges, ...]
    style: str
    shape: str


Edit = Blur | Blend | Redact | Annotations

# A loop may go on editing a Frame that it never reads. So that memory and the stack stay bounded,
# a Frame is rendered once this many edits wait in it. A blend keeps pictures, and counts as many.
_MOST_WAITING = 1024
_BLEND_COUNTS_AS = 128


@singledispatch
def render(edit: object, rgb: Bytes) -> None:
    """Carry out an edit, in place, on a contiguous (H, W, 3)."""
    raise NotImplementedError(f"nothing renders {type(edit).__name__}")


class Step(NamedTuple):
    base: Source
    edit: Edit


class EditedPixels(HeldPixels):
    """An opaque picture: a base source as it looks, with an edit. The base may be edited too.

    Reading `frame` renders it. It then keeps the pixels, and lets go of the base and the edit.
    """

    is_borrowed = False
    may_have_alpha = False
    holder: ReferenceType[Any] | None = None  # its Frame

    def __init__(self, base: Source, edit: Edit) -> None:
        Source.__init__(self, base.height, base.width)
        self.content: Step | Bytes = Step(base, edit)
        self.uses = 0  # how many other edits start from it
        self.waiting = 1 + _start_from(base)
        if isinstance(edit, Blend):
            self.waiting += _BLEND_COUNTS_AS + _start_from(edit.background)
        if self.waiting > _MOST_WAITING:
            self._render()

    @property
    def frame(self) -> Bytes:  # type: ignore[override]
        return self._render() if isinstance(content := self.content, Step) else content

    def _render(self) -> Bytes:
        """All that waits is drawn in one array.

        A step on the way keeps a copy only if it is likely to be read again: several edits start
        from it, or it is the last whose Frame is still in use.
        """
        source: Source = self
        chain = []
        while isinstance(source, EditedPixels) and (step := step_of(source)):
            chain.append((source, step.edit))
            source = step.base
        in_use = next((one for one, _ in chain[1:] if one.holder and one.holder()), None)
        rgb = source.shown().read()
        while chain:
            pixels, edit = chain.pop()
            render(edit, rgb)
            if pixels in (self, in_use) or pixels.uses > 1:
                pixels.content, pixels.waiting = rgb.copy() if chain else rgb, 0
        return rgb

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the result alone, and so nothing that was redacted."""
        return HeldPixels, (self.frame,)


def step_of(image: object) -> Step | None:
    """Of a picture whose last edit has yet to be rendered."""
    content = image.content if isinstance(image, EditedPixels) else None
    return content if isinstance(content, Step) else None


def _start_from(pixels: Source | Array) -> int:
    """Note one more use of a picture, and give the number of edits that wait in it."""
    if not isinstance(pixels, EditedPixels):
        return 0
    pixels.uses += 1
    return pixels.waiting
