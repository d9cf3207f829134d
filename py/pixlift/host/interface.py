"""What the rest of pixlift asks of the place where it runs."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeVar

if TYPE_CHECKING:
    from pixlift.core import Bytes, Frame, Source, Strips
    from pixlift.core.annotations import Annotations, Paint
    from pixlift.core.arguments.images import Image
    from pixlift.host.engine import Settings, StartEngine
    from pixlift.host.image_file import ImageFile
    from pixlift.host.video_file import VideoFile, VideoOutput

T = TypeVar("T")
# Takes the bytes so far, and their total if that is known.
OnBytes = Callable[[int, int | None], object]
# What hosts answer for a file that they do not have. A bucket that may not be listed says 403.
MISSING_STATUSES = (403, 404, 410)


class Content(Protocol):
    """A file's bytes. A browser keeps them out of Python's heap."""

    def __len__(self) -> int: ...

    def __getitem__(self, part: slice, /) -> Self: ...

    def __bytes__(self) -> bytes: ...


class ModelReader(Protocol):
    """Reads the files of one load. Those of a repository on the hub all come from one commit."""

    async def read(
        self, argument: str, file: Any, check_size: Callable[[int], None], on_bytes: OnBytes
    ) -> tuple[str, Content]:
        """A name to use in messages, and the content, which may be kept for the next load."""

    async def read_if_there(self, file: Any, check_size: Callable[[int], None]) -> bytes | None:
        """A small file."""

    async def has(self, file: Any) -> bool:
        """An HTML page does not count, as some hosts answer every request with one."""

    async def names_in(self, folder: Any) -> set[str]:
        """The paths under a folder, if one request lists them. Otherwise it is empty."""

    def pinned(self, file: Any) -> Any:
        """A name under which another reader gets the commit that this one reads."""

    async def discard(self) -> None:
        """Keep none of what was read, as it has proved to be damaged."""


class Report(NamedTuple):
    """The host's part of `diagnostics`."""

    snapshots: dict[str, Any]
    pyodide: str | None = None
    browser: str | None = None
    canvas_noise: bool = False
    has: Callable[[str], bool] = lambda feature: False


class Host(Protocol):
    runs_wasm: bool

    def report(self) -> Report: ...

    # Files

    def absolute(self, place: str | PathLike[str]) -> str:
        """A path or a URL that does not depend on the working directory, or on the page."""

    def model_reader(self) -> ModelReader: ...

    def joined(self, pieces: Sequence[Content]) -> Content: ...

    def is_url(self, place: str) -> bool:
        """If it is not, it is a path."""

    def report_download(self, loaded: int, total: int | None) -> None:
        """Tells the worker's page."""

    def report_progress(self, done: int, total: int | None) -> None:
        """Tells the worker's page how many items of a loop are done."""

    # Decoders and encoders

    async def open_image(self, file: Any) -> ImageFile: ...

    async def open_video(self, file: Any) -> VideoFile: ...

    async def create_video(self, path: str | PathLike[str] | None, format: str) -> VideoOutput: ...

    async def encode(self, strips: Strips, size: tuple[int, int], kind: str, quality: int) -> bytes:
        """A JPEG or a WebP. A JPEG has no alpha, so there the picture is laid over white."""

    # Canvases

    def draw(self, image: Image, canvas: Any, max_value: float | None) -> None: ...

    def annotate(self, canvas: Any, annotations: Annotations, paint: Paint) -> None: ...

    def text_width(self, text: str, size: int) -> float: ...

    def lettering(self, text: str, size: int, shape: tuple[int, int], ink: str) -> Bytes:
        """RGBA that is clear but for a line of text, whose baseline is `size` from the top."""

    def image_data(self, strips: Strips, size: tuple[int, int]) -> Any: ...

    # Cameras and other sources

    async def capture(self, pixels: Source, use: Callable[[Source], T]) -> T:
        """Calls `use` with the pixels as they are now, in a form that is good during that call."""

    def frames(self, video_or_stream: Any) -> AsyncGenerator[Frame, None]:
        """It checks its argument now, and nothing plays until the loop begins."""

    # Models

    def model_runtime(self, settings: Settings) -> StartEngine:
        """It checks the settings now, before anything is downloaded."""

    def pool_size(self, settings: Settings, model_bytes: int) -> int:
        """How many runs of a model to have at once, so that the cores are busy."""

    async def fastest_precision(self, providers: Sequence[str], runtime: Any) -> str:
        """One of "fp32", "fp16" or "int8", on the first of these providers that is here."""
