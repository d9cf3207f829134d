"""A function's result, as the plain parts that worker/ui/results.js shows."""

import numbers
import os
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from pixlift.core import Frame, foreign_class, type_name
from pixlift.core.arguments.drawing import as_picture, has_byte_values, rgba_of
from pixlift.core.classes import Classes
from pixlift.core.detections import Detections
from pixlift.core.mask import Mask
from pixlift.core.picture import Picture
from pixlift.media.read_image import read_image
from pixlift.ui.pages import url_of
from pixlift.ui.results import Download, Gallery

Part = dict[str, Any]

_MOST_ROWS = 1000
_MOST_VALUES_IN_A_CELL = 1000
_THUMBNAIL_SIDE = 320
_EXPECTED = (
    "a Frame, an image array, a string, a number, Classes, Detections, a dict, a list of dicts, "
    "a finished write_video, a ui.Download, a ui.Gallery, or a tuple of those"
)

_gallery_ids = count(1)


class View:
    """One result. `picture` is its first, `parts` are the rest, and `clicks` are by gallery."""

    def __init__(self, author: str) -> None:
        self._author = author
        self.picture: Picture | None = None
        self.parts: list[Part] = []
        self.clicks: dict[int, Callable[[int], Any]] = {}

    async def add(self, result: Any) -> None:
        if isinstance(result, tuple):
            for item in result:
                await self.add(item)
        elif isinstance(result, Gallery):
            self.parts.append(await self._gallery(result))
        elif _is_picture(result) and self.picture is None:
            self.picture = self._picture(result)
        elif result is not None:
            self.parts.append(self._part(result))

    def _refusal(self, what: str, advice: str) -> TypeError:
        return TypeError(f"a page cannot show the result of {self._author}: {what}; {advice}")

    def _part(self, result: Any) -> Part:
        if _is_picture(result):
            return {"kind": "picture", "picture": self._picture(result)}
        if _is_scalar(result):
            return {"kind": "text", "text": str(result)}
        if isinstance(result, Classes):
            return {"kind": "bars", "labels": result.labels, "scores": result.scores.tolist()}
        if isinstance(result, Detections):
            return self._table([_row_of(found) for found in result.to_list()])
        if isinstance(result, Mapping):
            return self._table([{0: key, 1: value} for key, value in result.items()], is_dict=True)
        if isinstance(result, list) and all(isinstance(row, Mapping) for row in result):
            return self._table(result)
        if isinstance(result, Download):
            data = result.data.encode() if isinstance(result.data, str) else result.data
            return {"kind": "download", "name": result.name, "data": data}
        if type(result).__module__ == "pixlift.media.write_video":  # which few apps import
            if result.file is None:
                advice = "return it after its `async with` block"
                raise self._refusal("it is a video that is not finished", advice)
            return video_part(result)
        if isinstance(result, Mask):
            raise self._refusal("it is a Mask", "return frame.annotate(mask)")
        if isinstance(result, list):
            odd = next(row for row in result if not isinstance(row, Mapping))
            advice = "return a list of dicts for a table, a tuple for each item, or a ui.Gallery"
            raise self._refusal(f"it is a list with an item {type_name(odd)}", advice)
        raise self._refusal(f"it is {type_name(result)}", f"return {_EXPECTED}")

    def _picture(self, image: Any) -> Picture:
        if isinstance(image, Frame):
            return Picture(image)  # a GPU may draw it
        if isinstance(image, np.ndarray):
            what = f"it has an array of {image.dtype} and shape {image.shape}"
            if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)) or not image.size:
                expected = "a picture is (H, W), or (H, W, C) with 1, 3 or 4 channels"
                raise self._refusal(what, f"{expected}, and a batch goes in a ui.Gallery")
            if image.dtype.kind == "f" and has_byte_values(np.atleast_3d(image)):
                advice = "white is 1 for floats, so scale it, or cast it to uint8"
                raise self._refusal(f"{what}, with values far above 1", advice)
        return Picture(as_picture(image))

    def _cell(self, value: Any) -> str:
        if isinstance(value, np.ndarray) and value.size <= _MOST_VALUES_IN_A_CELL:
            value = value.tolist()
        if isinstance(value, float | np.floating):
            return f"{value:z.6g}" if -1e5 < value < 1e5 else f"{value:.0f}"
        if isinstance(value, Mapping):
            return ", ".join(f"{key}: {self._inner(item)}" for key, item in value.items())
        if isinstance(value, list | tuple):
            return ", ".join(map(self._inner, value))
        if _is_picture(value):
            advice = "return a picture beside the table, in a tuple"
            raise self._refusal(f"a cell of its table is {type_name(value)}", advice)
        return "" if value is None else str(value)

    def _inner(self, value: Any) -> str:
        text = self._cell(value)
        return f"({text})" if isinstance(value, Mapping | list | tuple | np.ndarray) else text

    def _table(self, rows: list[Any], *, is_dict: bool = False) -> Part:
        shown = rows[:_MOST_ROWS]
        columns = list(dict.fromkeys(key for row in shown for key in row))
        return {
            "kind": "table",
            "columns": None if is_dict else list(map(str, columns)),
            "rows": [[self._cell(row.get(key)) for key in columns] for row in shown],
            "count": len(rows),
        }

    async def _gallery(self, gallery: Gallery) -> Part:
        number = next(_gallery_ids)
        if gallery.on_click:
            self.clicks[number] = gallery.on_click
        return {
            "kind": "gallery",
            "images": [await self._thumbnail(image) for image in gallery.images],
            "captions": gallery.captions and list(map(self._cell, gallery.captions)),
            "id": number if gallery.on_click else None,
        }

    async def _thumbnail(self, image: Any) -> Any:
        """The page shows a File or a URL by itself, which is far quicker, unless it is HEIC."""
        from pixlift.ops.resize import resize

        is_blob = foreign_class(image) in ("Blob", "File")
        if is_blob or isinstance(image, str):
            name = getattr(image, "name", "") if is_blob else image
            image = image if is_blob else url_of(image)
            if not name.lower().endswith((".heic", ".heif")):
                return image
        if isinstance(image, os.PathLike):
            image = Path(image).read_bytes()
        if is_blob or isinstance(image, str | bytes):
            image = await read_image(image, 4, color_profile=True)
        if not _is_picture(image):
            what = f"an image of its Gallery is {type_name(image)}"
            raise self._refusal(what, "expected a Frame, an image array or a file")
        picture = self._picture(image)
        height, width = picture.image.shape[:2]
        if (scale := _THUMBNAIL_SIDE / max(height, width)) >= 1:
            return picture
        whole = image if isinstance(image, Frame) else rgba_of(picture.image, None)
        return Picture(resize(whole, (round(height * scale) or 1, round(width * scale) or 1)))


def video_part(video: Any) -> Part:
    return {"kind": "video", "file": video.file, "codec": video.codec}


def _is_scalar(value: Any) -> bool:
    is_array = isinstance(value, np.ndarray) and not value.ndim
    return is_array or isinstance(value, str | numbers.Number | np.generic)


def _is_picture(value: Any) -> bool:
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    return is_array or isinstance(value, Frame) or hasattr(type(value), "getbands")  # Pillow's


def _row_of(found: dict[str, Any]) -> dict[str, Any]:
    """One of Detections, as far as a reader can use it."""
    keys: list[str] = ["id", "label" if "label" in found else "class"]
    row = {key: found[key] for key in keys if key in found}
    if "score" in found:
        row["score"] = f"{found['score']:.2f}"
    return row | {"box": [f"{side:z.0f}" for side in found["box"]]}
