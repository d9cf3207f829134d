"""A video file's packets and frames in a browser, from worker/demuxer.js and worker/decoder.js."""

import json
from collections import deque
from functools import lru_cache, partial
from typing import Any, NamedTuple

from pixlift.core.colour import BT601, Colour
from pixlift.core.errors import UnsupportedError
from pixlift.core.limits import check_limit
from pixlift.core.orientation import Orientation
from pixlift.core.pixels import Source
from pixlift.core.yuv import pixels_of_planes, pixels_of_rgb
from pixlift.formats.video.bitstream import Kind, Setup
from pixlift.formats.video.container import Container
from pixlift.formats.video.decoding import Received
from pixlift.formats.video.errors import DamageError
from pixlift.formats.video.reader import Reader
from pixlift.formats.video.timeline import Demuxed
from pixlift.host.browser import heap, site
from pixlift.host.browser.files import OpenFile
from pixlift.host.browser.runtime import JsException, js_object, require, settled, to_js
from pixlift.host.browser.sources.streamed import DrawnPixels, TypedPixels
from pixlift.host.browser.sources.video_frames import PACKED, planes_of
from pixlift.host.browser.sources.video_labels import MATRICES, SRGB

_MATRIX_NAMES = {code: name for name, code in MATRICES.items()}
# Decoders read VP8 as this whatever they are told, as its frames have no room for a label.
_VP8_LABEL = Colour(matrix=BT601)


class _Layout(NamedTuple):
    """worker/decoder.js says what these are."""

    format: str | None
    height: int
    width: int
    length: int
    matrix: str | None
    transfer: str | None
    full_range: bool


@lru_cache(maxsize=8)
def _layout(text: str) -> _Layout:
    layout = _Layout(*json.loads(text))
    check_limit("a frame", (layout.height, layout.width, 4), 1)
    return layout


class _BrowserHost:
    name = "this browser"
    _decoder: Any = None

    def __init__(self, demuxer: Any, decoders: Any) -> None:
        self._demuxer, self._decoders = demuxer, decoders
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

    async def _ask(self, method: str) -> Any:
        try:
            return await settled(self._demuxer, method)
        except JsException as error:
            raise DamageError(error.message) from None

    async def start(self, setup: Setup, kind: Kind) -> None:
        track = await self._ask("describe")
        self._orientation, self._colour = Orientation.of_matrix(list(track.matrix)), setup.colour
        self._codec = codec = setup.description.codec
        self._label = label = _VP8_LABEL if codec == "VP8" else setup.colour.for_decoder()
        config = {
            "codec": track.codec,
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
        if not (track.codec and await self._decoders.canDecode(js_object(config))):
            details = f" ({track.codec})" if track.codec else ""
            raise UnsupportedError(
                f"has video in {codec}{details}, which {self.name} cannot decode"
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
        layout, content, colour = _layout(self._step.layout), self._step.content, self._colour
        size, label = (layout.height, layout.width), self._label
        if layout.matrix not in (None, "rgb"):  # it is, or was made from, planes of this kind
            label = Colour(matrix=MATRICES[layout.matrix], full_range=layout.full_range)
        # A decoder may narrow or widen the range, as that of macOS does, and then says so.
        # WebKitGTK makes up the labels of some codecs, and our transfer is then not in them.
        has_read_label = self._codec in ("H.264", "HEVC") or layout.transfer == SRGB
        if has_read_label and label.full_range != self._label.full_range:
            colour = colour._replace(full_range=label.full_range)
        if layout.format is None:
            rgb = DrawnPixels(content, "VideoFrame", *size).read()
        elif layout.format in PACKED:
            pixels = TypedPixels(content, *size, PACKED[layout.format])
            rgb = pixels.order.rgb_of(pixels.fetch_all())
        else:
            planes = planes_of(content, layout.length, layout.format, size)
            return pixels_of_planes(planes, colour, self._orientation)
        return pixels_of_rgb(rgb, colour, label, self._orientation)

    def _close_decoder(self) -> None:
        if self._decoder:
            self._decoder.close()

    def close(self) -> None:
        self._close_decoder()
        self._demuxer.close()
        # A generator that was left still refers to us, until the event loop has finalised it.
        self._demuxer = self._decoders = self._decoder = self._step = None


async def _open_host(library_url: str, file: OpenFile, container: Container) -> _BrowserHost:
    library = await site.import_module(library_url)
    demuxers = await site.import_module(f"{site.url_of('worker')}demuxer.js")
    decoders = await site.import_module(f"{site.url_of('worker')}decoder.js")
    needless = to_js([float(at) for at in container.needless_boxes])
    demuxer = demuxers.Demuxer.new(library, file.blob, float(container.start), needless)
    return _BrowserHost(demuxer, decoders)


async def open_video(file: Any) -> Reader[Source]:
    if not (library_url := site.url_of("video")):
        raise RuntimeError(
            "read_video needs a demuxer, which this site lacks. "
            "Use `pixlift serve` or `pixlift build`, without --no-video"
        )
    require("VideoDecoder", "read_video, on a page from HTTPS or localhost,")
    opened = await OpenFile.of("file", file, lambda size: None)  # it stays out of the heap
    reader = Reader(opened.name, opened.size, opened.read, partial(_open_host, library_url, opened))
    reader.callback(setattr, opened, "blob", None)  # which may be a whole download
    return reader
