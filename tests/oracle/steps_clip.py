"""Writes a clip whose picture says which frame it is: python -m tests.oracle.steps_clip

Frame i is a grey of 20 * (i + 1), and there are five to a second.
"""

import av
import numpy as np

from tests.harness.samples import FIXTURES

if __name__ == "__main__":
    with av.open(FIXTURES / "videos/steps.mp4", "w", options={"fflags": "+bitexact"}) as output:
        stream = output.add_stream("libx264", rate=5, options={"crf": "12"})
        stream.height, stream.width, stream.pix_fmt = 48, 64, "yuv420p"
        for index in range(10):
            grey = np.full((48, 64, 3), 20 * (index + 1), np.uint8)
            frame = av.VideoFrame.from_ndarray(grey, "rgb24").reformat(format="yuv420p")
            frame.pts = index
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
