"""What a generated page calls, by the name "ui:" and the function's.

The page names one of the declared pages by its place among them. It gets results as a stream, so
none is made before it has shown the last. What only video needs is imported late, so that the page
starts sooner.
"""

import asyncio
import inspect
import sys
import time
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pixlift.core import Frame, HeldPixels, frame_of
from pixlift.core.iterating import each
from pixlift.media.read_image import read_image
from pixlift.media.snapshot import frames
from pixlift.ui.pages import declared
from pixlift.ui.views import Part, View, video_part

Updates = AsyncGenerator[dict[str, Any], None]
Clicks = deque[dict[int, Callable[[int], Any]]]

_PREVIEW_GAP_SECONDS = 0.1
_MOST_FRAMES_WAITING = 2


@dataclass
class _State:
    values: list[Any] = field(default_factory=list)
    photo: Frame | None = None
    frame_count: int = 0
    # Held for a whole run. One that was cancelled may go on a while, and the next must not overlap.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    recording: asyncio.Queue[Frame | None] | None = None
    # The galleries of the last two results, as the page may not have shown the newest yet.
    clicks: Clicks = field(default_factory=partial(deque, maxlen=2))
    further_clicks: Clicks = field(default_factory=partial(deque, maxlen=2))


_states: defaultdict[int, _State] = defaultdict(_State)


def describe() -> dict[str, Any]:
    if not declared:
        raise RuntimeError("app.py has no page; put @ui.page on a function at its top level")
    return {"pages": [page.described() for page in declared], "models": _models()}


async def open_photo(page: int, file: Any) -> Frame:
    """It is kept, so that a changed control does not decode it again."""
    _states[page].photo = None
    photo = _states[page].photo = frame_of(HeldPixels(await read_image(file, color_profile=True)))
    return photo


async def open_video(page: int, file: Any) -> None:
    from pixlift.media.video_info import video_info

    _states[page].photo = None
    _states[page].frame_count = (await video_info(file)).count


def set_values(page: int, values: list[Any]) -> None:
    _states[page].values = values


async def wait(page: int) -> None:
    """Until no run is in progress."""
    async with _states[page].turn:
        pass


async def run_once(page: int, values: list[Any], has_photo: bool) -> Updates:
    state = _states[page]
    photo = state.photo if has_photo else None
    async with state.turn, aclosing(_run(page, values, photo)) as views:
        async for view in views:
            yield _update(view, state.clicks)


async def run_camera(page: int, camera: Any) -> Updates:
    """Each frame gets the values that were set last."""
    state = _states[page]
    state.photo = None
    async with state.turn, aclosing(frames(camera)) as feed:
        async for frame in feed:
            # A frame's own time starts again when the loop does, after an exception.
            view, taken_at = View(""), time.monotonic()
            async with aclosing(_run(page, state.values, frame)) as views:
                async for view in views:
                    yield _update(view, state.clicks) | {"done": (frame.index or 0) + 1}
            if state.recording and state.recording.qsize() < _MOST_FRAMES_WAITING:
                state.recording.put_nowait(_picture_for(frame, view, taken_at))


async def record(page: int) -> Part | None:
    """What the camera's loop shows, until `stop_recording`."""
    from pixlift.media.write_video import write_video

    pictures = _states[page].recording = asyncio.Queue()
    try:
        if not (picture := await pictures.get()):
            return None
        start = picture.time or 0
        async with write_video() as video:
            while picture:
                await video.write(frame_of(picture._pixels, (picture.time or 0) - start))
                picture = await pictures.get()
        return video_part(video)
    finally:
        if _states[page].recording is pictures:
            _states[page].recording = None


def stop_recording(page: int) -> None:
    if pictures := _states[page].recording:
        pictures.put_nowait(None)
        _states[page].recording = None


async def run_video(page: int, values: list[Any], file: Any) -> Updates:
    """A preview now and then, and last the finished video."""
    from pixlift.media.read_video import read_video
    from pixlift.media.write_video import write_video

    state, shown_at, view = _states[page], 0.0, View("")
    async with (
        state.turn,
        write_video(like=file) as video,
        aclosing(read_video(file)) as feed,
    ):
        async for frame in feed:
            view = View("")
            async with aclosing(_run(page, values, frame)) as views:
                async for view in views:  # noqa: B007, as the last one counts
                    pass
            await video.write(picture := _picture_for(frame, view, frame.time))
            if time.monotonic() - shown_at >= _PREVIEW_GAP_SECONDS:
                count = {"done": (frame.index or 0) + 1, "total": state.frame_count}
                yield _update(view, state.clicks) | count | {"picture": picture}
                shown_at = time.monotonic()
    view.picture = None
    view.parts.insert(0, video_part(video))
    yield _update(view, state.clicks)


async def click(page: int, gallery: int, index: int) -> Updates:
    state = _states[page]
    for clicks in (*state.clicks, *state.further_clicks):
        if gallery in clicks:
            async with aclosing(_views("on_click", clicks[gallery](index))) as views:
                async for view in views:
                    yield _update(view, state.further_clicks)
            return


def _run(page: int, values: list[Any], frame: Frame | None) -> AsyncGenerator[View, None]:
    return _views(declared[page].name, declared[page].call(values, frame))


async def _views(author: str, returned: Any) -> AsyncGenerator[View, None]:
    """Of a function's result, or of each item if that is a generator."""
    if inspect.isawaitable(returned):
        returned = await returned
    async with AsyncExitStack() as closing:
        if isinstance(returned, AsyncGenerator):
            closing.push_async_callback(returned.aclose)
        elif isinstance(returned, Generator):
            closing.callback(returned.close)
        else:
            returned = [returned]
        async for result in each(returned):
            await (view := View(author)).add(result)
            yield view


def _picture_for(frame: Frame, view: View, second: float | None) -> Frame:
    """What goes into a video in that frame's place."""
    picture = Frame(view.picture.image) if view.picture else frame
    return frame_of(picture._pixels, second)


def _update(view: View, clicks: Clicks) -> dict[str, Any]:
    clicks.append(view.clicks)
    return {"picture": view.picture, "parts": view.parts, "models": _models()}


def _models() -> list[dict[str, Any]]:
    """Where the open sessions run. An app that has none need not import their code."""
    sessions = getattr(sys.modules.get("pixlift.onnx.session"), "open_sessions", ())
    threads = defaultdict(list)
    for session in sessions:
        threads[session.provider].append(session.threads)
    return [
        {"provider": provider, "threads": max(counts), "count": len(counts)}
        for provider, counts in sorted(threads.items())
    ]
