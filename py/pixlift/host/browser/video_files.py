"""A video file's packets and frames in a browser, from worker/demuxer.js and worker/decoder.js."""

import json
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self

from pixlift.core import Colour, Orientation, Source, UnsupportedError, check_limit
from pixlift.core.colour import BT601
from pixlift.core.yuv import pixels_of_planes, pixels_of_rgb
from pixlift.formats.video.bitstream import Kind, Setup
from pixlift.formats.video.container import Container, SoundTrack
from pixlift.formats.video.errors import DamageError
from pixlift.formats.video.timeline import Demuxed
from pixlift.host.browser import heap, site
from pixlift.host.browser.files import OpenFile
from pixlift.host.browser.runtime import JsException, js_object, require, settled, to_js
from pixlift.host.browser.sources.streamed import DrawnPixels, TypedPixels
from pixlift.host.browser.sources.video_colours import MATRICES, SRGB
from pixlift.host.browser.sources.video_frames import PACKED, planes_of
from pixlift.host.video_file import Received

_MATRIX_NAMES = {code: name for name, code in MATRICES.items()}
# Decoders read VP8 as this whatever they are told, as its frames have no room for a label.
_VP8_LABEL = Colour(matrix=BT601)


class _FrameFormat(NamedTuple):
    """How a decoded frame's bytes lie, and its colour space, in WebCodecs' words."""

    pixel_format: str | None  # None if it cannot be copied, and has to be drawn
    height: int
    width: int
    length: int  # in bytes
    matrix: str | None
    transfer: str | None
    full_range: bool


@lru_cache(maxsize=8)
def _frame_format(text: str) -> _FrameFormat:
    frame = _FrameFormat(*json.loads(text))
    check_limit("a frame", (frame.height, frame.width, 4), 1)
    return frame


def check_site(need: str) -> None:
    if not site.url_of("video"):
        raise RuntimeError(
            f"{need}, which this site lacks. "
            "Use `pixlift serve` or `pixlift build`, without --no-video"
        )


async def with_library(name: str) -> tuple[Any, Any]:
    """Mediabunny, and a module of ours that uses it."""
    library = await site.import_module(f"{site.url_of('video')}")
    return library, await site.import_module(f"{site.url_of('worker')}{name}.js")


class _Packets:
    def __init__(self, demuxer: Any) -> None:
        self._demuxer = demuxer
        self._packets: deque[Demuxed] = deque()

    async def demux(self) -> Demuxed | None:
        if not self._packets:
            batch = await self._ask("read")
            data, at = heap.from_typed_array(batch.data), 0
            for tick, is_key, length, alpha_length in json.loads(batch.table):
                start, at = at, at + length + alpha_length
                packet, alpha = data[start : start + length], data[start + length : at]
                self._packets.append(Demuxed(tick, is_key, packet.tobytes(), alpha.tobytes()))
        return self._packets.popleft() if self._packets else None

    async def _ask(self, method: str, *arguments: Any) -> Any:
        try:
            return await settled(self._demuxer, method, *arguments)
        except JsException as error:
            raise DamageError(error.message) from None

    def close(self) -> None:
        self._demuxer.close()
        self._demuxer = None


class BrowserSound(_Packets):
    coding: object = None

    async def start(self, track: SoundTrack | None, codecs: Sequence[str]) -> None:
        self.track = track and await self._ask("useSound", track.listed_place, to_js(list(codecs)))
        if not self.track:
            raise UnsupportedError("has sound that this browser can neither copy nor convert")
        self.coding = self.track.coding


class _Track(_Packets):
    decoder_name = "this browser"
    _decoder: Any = None

    def __init__(self, demuxer: Any, decoders: Any, orientation: Orientation) -> None:
        super().__init__(demuxer)
        self._decoders, self._orientation = decoders, orientation

    async def start(self, setup: Setup, kind: Kind) -> None:
        require("VideoDecoder", "read_video, on a page from HTTPS or localhost,")
        codec_string, self._colour = await self._ask("codec"), setup.colour
        self._codec = codec = setup.description.codec
        self._label = label = _VP8_LABEL if codec == "VP8" else setup.colour.for_decoder()
        config = {
            "codec": codec_string,
            "codedHeight": setup.size[0],
            "codedWidth": setup.size[1],
            "colorSpace": {
                "primaries": "bt709",
                "transfer": SRGB,
                "matrix": _MATRIX_NAMES[label.matrix],
                "fullRange": label.full_range,
            },
        }
        if setup.config:
            config["description"] = heap.js_bytes(setup.config)
        self._close_decoder()
        if not (codec_string and await self._decoders.canDecode(js_object(config))):
            details = f" ({codec_string})" if codec_string else ""
            raise UnsupportedError(
                f"has video in {codec}{details}, which {self.decoder_name} cannot decode"
            )
        self._decoder = self._decoders.Decoder.new(js_object(config))

    def send(self, data: bytes, stamp: int, *, is_key: bool) -> None:
        self._decoder.send(heap.js_bytes(data), float(stamp), is_key)

    def flush(self) -> None:
        self._decoder.flush()

    async def receive(self, unwanted: int | None) -> Received | None:
        self._step = step = await self._decoder.receive(float(unwanted or 0))
        if (room := step.room) >= 0:
            return Received(room, int(step.stamp) or None)
        if step.failure:
            raise DamageError(step.failure)
        return None

    def picture(self) -> Source:
        frame, content, colour = _frame_format(self._step.format), self._step.content, self._colour
        size, label = (frame.height, frame.width), self._label
        if frame.matrix not in (None, "rgb"):  # it is, or was made from, planes of this kind
            label = Colour(matrix=MATRICES[frame.matrix], full_range=frame.full_range)
        # A decoder may narrow or widen the range, as that of macOS does, and then says so.
        # WebKitGTK makes up the labels of some codecs, and our transfer is then not in them.
        has_read_label = self._codec in ("H.264", "HEVC") or frame.transfer == SRGB
        if has_read_label and label.full_range != self._label.full_range:
            colour = colour._replace(full_range=label.full_range)
        if frame.pixel_format is None:
            rgb = DrawnPixels(content, "VideoFrame", *size).read()
        elif frame.pixel_format in PACKED:
            pixels = TypedPixels(content, *size, PACKED[frame.pixel_format])
            rgb = pixels.order.rgb_of(pixels.fetch_all())
        else:
            planes = planes_of(content, frame.length, frame.pixel_format, size)
            return pixels_of_planes(planes, colour, self._orientation)
        return pixels_of_rgb(rgb, colour, label, self._orientation)

    def _close_decoder(self) -> None:
        if self._decoder:
            self._decoder.close()

    def close(self) -> None:
        self._close_decoder()
        super().close()
        # A generator that was left still refers to us, until the event loop has finalised it.
        self._decoders = self._decoder = self._step = None


class BrowserVideo(OpenFile):
    @classmethod
    async def open(cls, file: Any) -> Self:
        check_site("reading a video file needs a demuxer")
        return await cls.of("file", file, lambda size: None)  # it stays out of the heap

    async def _demuxer(self, container: Container, needless_boxes: Sequence[int]) -> Any:
        library, demuxers = await with_library("demuxer")
        needless = to_js([float(at) for at in needless_boxes])
        return demuxers.Demuxer.new(library, self.blob, float(container.start), needless)

    async def open_track(self, container: Container) -> _Track:
        decoders = await site.import_module(f"{site.url_of('worker')}decoder.js")
        demuxer = await self._demuxer(container, container.needless_boxes)
        return _Track(demuxer, decoders, container.orientation)

    async def open_sound(self, container: Container, codecs: Sequence[str]) -> BrowserSound:
        sound = BrowserSound(await self._demuxer(container, container.needless_for_sound))
        try:
            await sound.start(container.sound, codecs)
        except BaseException:
            sound.close()
            raise
        return sound

    def close(self) -> None:
        self.blob = None  # which may be a whole download
