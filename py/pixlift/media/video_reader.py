"""Going through a video file's recordings, and the words for what goes wrong."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, closing
from typing import Self

from pixlift.core import UnsupportedError
from pixlift.formats.video.container import Container
from pixlift.formats.video.detection import open_container
from pixlift.formats.video.errors import CutShortError, DamageError, NoVideoError
from pixlift.formats.video.timeline import Timeline
from pixlift.host.video_file import Track, VideoFile

_CONVERT = "To convert it: ffmpeg -i INPUT -c:v libx264 -pix_fmt yuv420p converted.mp4"


class Reader:
    """Leaving its `with` block closes the file, and makes any fault of the file a ValueError.

    That takes no await, so it also happens when a loop that was left is collected.
    """

    def __init__(self, file: VideoFile) -> None:
        self._file, self._tracks = file, ExitStack()
        self.index = 0  # of the next frame, which an error names
        self._time = 0.0  # at which the current recording begins

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._tracks.close()
        self._file.close()
        if isinstance(error, NoVideoError):
            words = "has no video track"
        elif isinstance(error, UnsupportedError):
            words = f"{error}. {_CONVERT}"
        elif isinstance(error, CutShortError):
            words = f"ends early, after {self.index} frames: {error}"
        elif isinstance(error, DamageError):
            words = f"is damaged at or after frame {self.index}: {error}"
        else:
            return
        raise ValueError(f"{self._file.name} {words}") from None

    async def recordings(self) -> AsyncIterator[tuple[Track, Timeline]]:
        """Each one's timeline must have been gone through before the next is asked for."""
        start: int | None = 0
        while start is not None:
            container = await open_container(self._file.read, start, self._file.size)
            track, timeline = await self.open(container)
            yield track, timeline
            self._tracks.close()
            self.index, self._time = timeline.next_index, timeline.end_time
            start = await container.next_recording()
        if not self.index:
            raise ValueError(f"{self._file.name} has no frame that can be shown")

    async def open(self, container: Container, *, of_alpha: bool = False) -> tuple[Track, Timeline]:
        try:
            track = self._tracks.enter_context(closing(await self._file.open_track(container)))
        except DamageError:
            await container.check_length()
            raise
        return track, Timeline(container, track.demux, self.index, self._time, of_alpha=of_alpha)
