"""Writing a video file in a browser, through worker/encoder.js."""

from collections.abc import Sequence
from os import PathLike
from pathlib import PurePath
from typing import Any, Self

from pixlift.core import Bytes
from pixlift.core.colour import BT709
from pixlift.host.browser import heap
from pixlift.host.browser.runtime import JsException, js, js_object, js_text, require, settled
from pixlift.host.browser.video_files import check_site, with_library
from pixlift.host.interface import Content
from pixlift.host.video_file import Encoding

_CODECS = {"H.264": "avc", "VP9": "vp9", "VP8": "vp8"}
# A small picture needs more bits for each pixel, so it gets those of this many more.
_EXTRA_PIXELS = 2_000_000


def _options(codec: str, encoding: Encoding) -> Any:
    (height, width), aspect = encoding.size, encoding.pixel_aspect
    # For each pixel and 30 frames, it is 4 bits at a quality of 80, and doubles with each 20.
    bitrate = (height * width + _EXTRA_PIXELS) * 2 ** (encoding.quality / 20 - 2)
    return js_object(
        {
            "codec": _CODECS[codec],
            "height": height,
            "width": width,
            "bitrate": round(bitrate),
            # On Mediabunny's scale. At 80 it is a quantizer of 40 in 255, which keeps flat colours.
            "fineness": encoding.quality / 61,
            "matrix": "bt709" if encoding.matrix == BT709 else "smpte170m",
            "across": aspect.numerator,
            "down": aspect.denominator,
        }
    )


class BrowserOutput:
    maker = "this browser"

    def __init__(self, encoder: Any, name: str) -> None:
        self._encoder, self._name = encoder, name

    @classmethod
    async def create(cls, path: str | PathLike[str] | None, format: str) -> Self:
        check_site("writing a video file needs a muxer")
        require("VideoEncoder", "write_video, on a page from HTTPS or localhost,")
        library, encoders = await with_library("encoder")
        name = PurePath(path or f"video.{format}").name
        return cls(encoders.Encoder.new(library, format), name)

    async def _ask(self, method: str, *arguments: Any) -> Any:
        try:
            return await settled(self._encoder, method, *arguments)
        except JsException as error:
            raise OSError(f"the browser cannot write {self._name}: {error.message}") from None

    async def can_encode(self, codec: str, encoding: Encoding) -> bool:
        return bool(await self._ask("canEncode", _options(codec, encoding)))

    async def start(self, codec: str, encoding: Encoding, fps: float, sound: Any) -> None:
        height, width = encoding.size
        self._planes = js.Uint8Array.new(height * width * 3 // 2)
        await self._ask("start", _options(codec, encoding), sound and sound.track)

    def add_sound(self, data: bytes, time: float, duration: float) -> None:
        self._encoder.addSound(heap.js_bytes(data), time, duration)

    async def add_frame(
        self, planes: Sequence[Bytes] | Content, time: float, duration: float
    ) -> None:
        if not isinstance(planes, Sequence):
            await self._ask("addFrame", heap.js_bytes(planes), time, duration)
            return
        at = 0
        for plane in planes:
            heap.copy_to_js(self._planes, at, plane)
            at += plane.size
        await self._ask("addFrame", self._planes, time, duration)

    async def finish(self) -> Any:
        return await self._ask("finish", js_text(self._name))

    def close(self) -> None:
        self._encoder.close()
