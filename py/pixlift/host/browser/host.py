"""The host in Pyodide. Importing it registers the browser's objects as arrays and sources."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pixlift.host.browser import canvas, drawing, feeds, heap, site
from pixlift.host.browser.runtime import has, js, pyodide_js
from pixlift.host.browser.sources import capture
from pixlift.host.interface import Content, ModelReader, Report

if TYPE_CHECKING:
    from pixlift.core import Bytes
    from pixlift.core.annotations import Annotations, Paint
    from pixlift.host.engine import Settings, StartEngine
    from pixlift.host.image_file import ImageFile
    from pixlift.host.video_file import VideoFile, VideoOutput


class BrowserHost:
    """A method imports what only some apps need, so that the others start sooner."""

    runs_wasm = True
    draw = staticmethod(drawing.draw)
    image_data = staticmethod(drawing.image_data)
    encode = staticmethod(drawing.encode)
    capture = staticmethod(capture.capture)
    frames = staticmethod(feeds.frames)

    def report(self) -> Report:
        browser = js.navigator.userAgent if has("navigator") else None
        return Report(capture.tally(), pyodide_js.version, browser, canvas.is_noisy(), has)

    def absolute(self, place: str | PathLike[str]) -> str:
        """A page's URLs keep their meaning, as nothing here outlives the page."""
        from urllib.parse import quote

        if not isinstance(place, str) and (top := site.top()):
            path = Path(place).resolve()
            if path.is_relative_to(Path.home()):  # where the app's files lie
                return top + quote(path.relative_to(Path.home()).as_posix())
        return fspath(place)

    def model_reader(self) -> ModelReader:
        from pixlift.host.browser.model_reader import BrowserReader

        return BrowserReader()

    def joined(self, pieces: Sequence[Content]) -> Content:
        whole, at = js.Uint8Array.new(sum(map(len, pieces))), 0
        for piece in pieces:
            whole.set(heap.js_bytes(piece), at)
            at += len(piece)
        return heap.JsBytes(whole)

    def is_url(self, place: str) -> bool:
        return True

    def report_download(self, loaded: int, total: int | None) -> None:
        if services := site.services():
            services.reportDownload(loaded, total)

    def report_progress(self, done: int, total: int | None) -> None:
        if services := site.services():
            services.reportProgress(done, total)

    async def open_image(self, file: Any) -> ImageFile:
        from pixlift.host.browser.image_files import BrowserFile

        return await BrowserFile.of(file)

    async def open_video(self, file: Any) -> VideoFile:
        from pixlift.host.browser.video_files import BrowserVideo

        return await BrowserVideo.open(file)

    async def create_video(self, path: str | PathLike[str] | None, format: str) -> VideoOutput:
        from pixlift.host.browser.video_output import BrowserOutput

        return await BrowserOutput.create(path, format)

    def annotate(self, canvas: Any, annotations: Annotations, paint: Paint) -> None:
        from pixlift.host.browser.painting import paint_over

        paint_over(canvas, paint)

    def text_width(self, text: str, size: int) -> float:
        from pixlift.host.browser.painting import text_width

        return text_width(text, size)

    def lettering(self, text: str, size: int, shape: tuple[int, int], ink: str) -> Bytes:
        from pixlift.host.browser.painting import lettering

        return lettering(text, size, shape, ink)

    def model_runtime(self, settings: Settings) -> StartEngine:
        from pixlift.host.browser.engine import model_runtime

        return model_runtime(settings)

    def pool_size(self, settings: Settings, model_bytes: int) -> int:
        from pixlift.host.browser.engine import pool_size

        return pool_size(settings, model_bytes)

    async def fastest_precision(self, providers: Sequence[str], runtime: Any) -> str:
        from pixlift.host.browser.engine import fastest_precision

        return await fastest_precision(providers, runtime)
