"""The results that only a page has a use for."""

from collections.abc import Callable, Iterable
from typing import Any

from pixlift.core import foreign_class, type_name
from pixlift.core.arguments.scalars import describe


class Download:
    """A result that is shown as a button, which saves a file.

    Args:
        name: the file's name.
        data: its content: bytes, a Blob, or a string, which is saved as UTF-8.
    """

    def __init__(self, name: str, data: Any) -> None:
        if not isinstance(name, str) or not name:
            raise TypeError(f'{describe("name", name)}; expected a file\'s name, as "boxes.csv"')
        if isinstance(data, bytearray | memoryview):
            data = bytes(data)
        if not (isinstance(data, bytes | str) or foreign_class(data) in ("Blob", "File")):
            raise TypeError(
                f"data is {type_name(data)}; expected bytes or a string. "
                "For a picture, pass `await pixlift.encode_image(image)`"
            )
        self.name, self.data = name, data


class Gallery:
    """A result that is shown as thumbnails. Each argument is kept in the attribute of its name.

    Args:
        images: Frames, image arrays, or files that `read_image` takes.
        captions: a text or a number for each.
        on_click: a function, plain or async, of the index of the image that was clicked. Its
            result is shown under the page's own, in place of that of the last click.
    """

    def __init__(
        self,
        images: Iterable[Any],
        captions: Iterable[Any] | None = None,
        on_click: Callable[[int], Any] | None = None,
    ) -> None:
        self.images = _as_list("images", images)
        self.captions = None if captions is None else _as_list("captions", captions)
        if self.captions is not None and len(self.captions) != len(self.images):
            raise ValueError(
                f"captions has {len(self.captions)} items; expected {len(self.images)}, "
                "one per image"
            )
        if on_click is not None and not callable(on_click):
            raise TypeError(f"on_click is {type_name(on_click)}; expected a function of an index")
        self.on_click = on_click


def _as_list(name: str, items: Any) -> list[Any]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise TypeError(f"{name} is {type_name(items)}; expected a list")
    return list(items)
