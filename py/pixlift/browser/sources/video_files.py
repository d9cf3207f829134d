"""A video file's frames in a browser, from worker/clip.js."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pixlift.browser import heap, site
from pixlift.browser.files import OpenFile
from pixlift.browser.runtime import js_object, require
from pixlift.browser.sources.capture import owned
from pixlift.browser.sources.pixels import FileFrame, HeldPixels, Source
from pixlift.browser.sources.streamed import DrawnPixels, TypedPixels
from pixlift.browser.sources.video_frames import PACKED, planar_pixels
from pixlift.browser.sources.yuv import colours_of, narrowed
from pixlift.codecs.containers import Container
from pixlift.geometry.turns import Turn
from pixlift.limits import check_limit
from pixlift.registry import warn

_CAVEATS = {
    "guessed": "names no colour matrix, and this browser converts it by a guess of its own, so "
    "colours may be tens of levels from those elsewhere. Encode it with its colour space named",
    "scaled": "has pixels that are not square, and this browser scales them, so frames have "
    "another size than elsewhere",
}


class _Layout(NamedTuple):
    """worker/clip.js says what these are."""

    format: str | None
    bits: int
    height: int
    width: int
    size: int
    matrix: str | None
    full_range: bool
    caveat: str | None
    turn: Turn


@lru_cache(maxsize=8)
def _layout(text: str) -> _Layout:
    *fields, display_matrix = json.loads(text)
    layout = _Layout._make([*fields, Turn.of_matrix(display_matrix)])
    check_limit("a frame", (layout.height, layout.width, 4), 1)
    return layout


def _pixels(content: Any, layout: _Layout) -> Source:
    size = layout.height, layout.width
    stored: Source
    if layout.format is None:
        stored = DrawnPixels(content, "VideoFrame", *size)
    elif layout.format in PACKED:
        stored = TypedPixels(content, *size, PACKED[layout.format]._replace(no_alpha=True))
        if layout.turn == Turn():
            return owned(stored)
    else:
        planes = np.empty(layout.size, np.uint8)
        heap.copy_from_js(planes, content.buffer, 0)
        if layout.bits > 8:
            planes = narrowed(planes.view(np.uint16), layout.bits)
        colours = colours_of(layout.matrix, layout.full_range)
        return planar_pixels(planes, layout.format, size, colours).turned(layout.turn)
    return HeldPixels(stored.read_turned(layout.turn, 3))


class VideoFile:
    _clip: Any = None
    _has_warned = False

    async def open(self, file: Any, start: float, stop: float, every: int) -> None:
        if not (library_url := site.url_of("video")):
            raise RuntimeError(
                "read_video needs a demuxer, which this site lacks. "
                "Pass --video to `pixlift serve` or `pixlift build`"
            )
        require("VideoDecoder", "read_video, on a page from HTTPS or localhost,")
        opened = await OpenFile.of("file", file, lambda size: None)  # it stays out of the heap
        self._container = await Container.of(opened.name, opened.size, opened.read)
        library = await site.import_module(library_url)
        module = await site.import_module(f"{site.url_of('worker')}clip.js")
        wanted = js_object({"start": start, "stop": stop, "every": float(min(every, 1 << 52))})
        edit = self._container.edit
        self._clip = module.Clip.new(
            library, opened.blob, wanted, edit and js_object(edit._asdict())
        )

    async def next(self) -> FileFrame | None:
        step = await self._clip.next()
        if text := step.layout:
            layout = _layout(text)
            if layout.caveat and not self._has_warned:
                self._has_warned = True
                warn(f"{self._container.name} {_CAVEATS[layout.caveat]}")
            return FileFrame(_pixels(step.content, layout), step.index, float(step.time))
        if step.end == "stop":
            return None
        if step.end != "file":
            raise await self._container.failure(step.end, step.detail, step.index)
        if error := await self._container.early_end(step.index):
            raise error
        return None

    def close(self) -> None:
        if self._clip:
            self._clip.close()
