"""The host on CPython. It imports the libraries that stand in for a browser when it needs them."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from pixlift.core import Source, Strips, type_name
from pixlift.host.desktop import canvas, engine, files, fonts, image_files, video_files
from pixlift.host.desktop.model_reader import DesktopReader
from pixlift.host.desktop.video_output import DesktopOutput
from pixlift.host.interface import Content, Report, T


class DesktopHost:
    runs_wasm = False
    is_url = staticmethod(files.is_url)
    encode = staticmethod(image_files.encode)
    draw = staticmethod(canvas.draw)
    annotate = staticmethod(canvas.annotate)
    text_width = staticmethod(fonts.text_width)
    lettering = staticmethod(fonts.lettering)
    model_runtime = staticmethod(engine.model_runtime)
    fastest_precision = staticmethod(engine.fastest_precision)
    pool_size = staticmethod(engine.pool_size)
    absolute = staticmethod(files.absolute)

    def report(self) -> Report:
        return Report({"planes": 0, "bytes": 0, "drawn": 0, "why_drawn": {}})

    def model_reader(self) -> DesktopReader:
        return DesktopReader()

    def joined(self, pieces: Sequence[Content]) -> Content:
        return b"".join(map(bytes, pieces))

    def report_download(self, loaded: int, total: int | None) -> None:
        """No page is waiting."""

    def report_progress(self, done: int, total: int | None) -> None:
        """No page is waiting."""

    async def open_image(self, file: Any) -> image_files.PillowFile:
        return image_files.PillowFile(file)

    async def open_video(self, file: Any) -> video_files.DesktopVideo:
        return video_files.DesktopVideo(file)

    async def create_video(self, path: Any, format: str) -> DesktopOutput:
        return DesktopOutput(path, format)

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
