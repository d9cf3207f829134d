"""Short clips, encoded by FFmpeg's encoders, with the planes and the RGB that PyAV decodes."""

import io

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from tests.harness.samples import FIXTURES, noise

# FFmpeg's number for each matrix, and what its scaler calls it.
MATRICES = {"bt601": (6, Colorspace.ITU601), "bt709": (1, Colorspace.ITU709)}
CODECS = {"h264": ("libx264", "mp4"), "vp9": ("libvpx-vp9", "webm")}
FRAMES = 3


def picture(height, width):
    """Blocks of strong colours, different at every corner, under a little noise."""
    blocks = noise((-(-height // 6), -(-width // 6), 3)).repeat(6, 0).repeat(6, 1)
    return blocks[:height, :width] // 8 * 7 + noise((height, width, 3), seed=1) // 8


def encode(codec, container, matrix, full_range, size, rotation, pixel_format):
    (number, colorspace), file = MATRICES[matrix], io.BytesIO()
    colour_range = ColorRange.JPEG if full_range else ColorRange.MPEG
    with av.open(file, "w", container, options={"fflags": "+bitexact"}) as output:
        stream = output.add_stream(codec, rate=5, options={"crf": "12"})
        stream.height, stream.width, stream.pix_fmt = *size, pixel_format
        context = stream.codec_context
        context.colorspace = context.color_primaries = context.color_trc = number
        context.color_range = colour_range
        if rotation:
            stream.set_display_rotation(rotation)
        frame = av.VideoFrame.from_ndarray(picture(*size), "rgb24").reformat(
            format=pixel_format, dst_colorspace=colorspace, dst_color_range=colour_range
        )
        for frame.pts in range(FRAMES):
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return file.getvalue()


def decode(content):
    """The first frame, upright: R, G, B, and then Y, U, V with each sample over its whole block."""
    with av.open(io.BytesIO(content)) as clip:
        frame = next(clip.decode(video=0))
        planes = []
        for plane in frame.planes:
            samples = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[:, : plane.width]
            block = -(-frame.height // plane.height), -(-frame.width // plane.width)
            planes.append(samples.repeat(block[0], 0).repeat(block[1], 1))
        stacked = [part[: frame.height, : frame.width] for part in planes]
        return np.rot90(
            np.dstack([frame.to_ndarray(format="rgb24"), *stacked]), frame.rotation // 90
        )


def cases():
    clips = [
        (codec, matrix, full_range, (36, 52), 0, "yuv420p")
        for codec in CODECS
        for matrix in MATRICES
        for full_range in (False, True)
    ]
    clips += [("vp9", "bt709", False, (37, 51), 0, form) for form in ("yuv420p", "yuv444p")]
    clips += [("h264", "bt709", False, (36, 52), turn, "yuv420p") for turn in (90, 180, 270)]
    (FIXTURES / "videos").mkdir(exist_ok=True)
    for codec, matrix, full_range, size, rotation, form in clips:
        encoder, container = CODECS[codec]
        content = encode(encoder, container, matrix, full_range, size, rotation, form)
        words = (codec, matrix, "full" if full_range else "limited", size[1], rotation, form)
        name = f"{'-'.join(map(str, words))}.{container}"
        (FIXTURES / "videos" / name).write_bytes(content)
        yield {"name": name, "matrix": matrix, "full_range": full_range}, decode(content)
