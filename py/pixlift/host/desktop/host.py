"""The host on CPython, where libraries stand in for the browser."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from pixlift.core import type_name
from pixlift.host.desktop import canvas, files
from pixlift.host.interface import Content, OnBytes, Report, T

if TYPE_CHECKING:
    from pixlift.core import Source, Strips
    from pixlift.host.engine import Settings, StartEngine
    from pixlift.host.image_file import ImageFile
    from pixlift.host.video_file import VideoFile


class DesktopHost:
    runs_wasm = False
    is_url = staticmethod(files.is_url)
    draw = staticmethod(canvas.draw)
    annotate = staticmethod(canvas.record)

    def has(self, feature: str) -> bool:
        return False

    def report(self) -> Report:
        return Report(None, None, False, {"planes": 0, "bytes": 0, "drawn": 0, "why_drawn": {}})

    async def read_file(
        self, argument: str, file: Any, check_size: Callable[[int], None], on_bytes: OnBytes
    ) -> tuple[str, Content]:
        return files.read_file(argument, file, check_size)

    def joined(self, pieces: Sequence[Content]) -> Content:
        return b"".join(map(bytes, pieces))

    def report_download(self, loaded: int, total: int | None) -> None:
        """No page is waiting."""

    async def open_image(self, file: Any) -> ImageFile:
        from pixlift.host.desktop.image_files import PillowFile

        return PillowFile(file)

    async def open_video(self, file: Any) -> VideoFile:
        from pixlift.host.desktop.video_files import DesktopVideo

        return DesktopVideo(file)

    async def encode(self, strips: Strips, size: tuple[int, int], kind: str, quality: int) -> bytes:
        from pixlift.host.desktop.image_files import encode

        return encode(strips, size, kind, quality)

    def image_data(self, strips: Strips, size: tuple[int, int]) -> NoReturn:
        raise RuntimeError(
            "to_pixels needs the browser's ImageData, which desktop Python does not have"
        )

    async def capture(self, pixels: Source, use: Callable[[Source], T]) -> T:
        return use(pixels)

    def frames(self, video_or_stream: Any) -> NoReturn:
        raise TypeError(
            f"video_or_stream is {type_name(video_or_stream)}; expected a video or a MediaStream, "
            "which only a browser has. For a file, use read_video"
        )

    def model_runtime(self, settings: Settings) -> StartEngine:
        from pixlift.host.desktop import engine

        engine.check_runtime(settings)
        return engine.start
