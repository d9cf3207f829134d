"""Calls that overlap or wait: what they hold, and what becomes of them."""

import numpy as np
import pytest

from tests.apps import worker_site
from tests.harness.drivers import start_browser
from tests.harness.video_tools import assert_converted, noisy_planes

pytestmark = pytest.mark.usually_in("chromium")

server, js = worker_site.server, worker_site.js


@pytest.fixture(scope="module")
def driver(browser_name):
    """With a simulated GPU, Chromium copies each frame there, and its camera cannot stall."""
    with start_browser(browser_name, ("--disable-gpu",)) as started:
        yield started


# Makes a call for each of 40 new frames. If the camera stalls, it throws.
FILM = """
    const film = async (call) => {
      const stream = await camera(), video = await playing(stream), calls = [];
      const presented = () => new Promise((resolve) => video.requestVideoFrameCallback(resolve));
      try {
        while (calls.length < 40) {
          if (!await Promise.race([presented(), sleep(60000)])) throw new Error(`stalled at ${calls.length}`);
          calls.push(call(video));
        }
        return calls;
      } finally { stream.getTracks()[0].stop(); }
    };"""


@pytest.mark.parametrize(
    "call",
    [
        "python.call('hold', [video, 40])",
        "((frame) => python.call('hold', [frame, 40], { transfer: [frame] }))(new VideoFrame(video))",
    ],
    ids=["video", "frame"],
)
def test_calls_that_run_do_not_stall_the_camera(js, call):
    marks = js(f"{FILM} return Promise.all(await film((video) => {call}))")
    assert len(set(marks)) > 20  # a frame may run ahead of its callback, and so come twice


def test_calls_that_wait_do_not_stall_the_camera(js):
    failures = js(f"""{FILM}
        const worker = await PythonWorker.start({{ script: "app.py" }});
        failure(worker.call("block", [1000]));
        const calls = await film((video) => failure(worker.call("echo", [video])))
          .finally(() => worker.terminate());
        return Promise.all(calls)""")
    assert [failed["message"] for failed in failures] == ["the Python worker was terminated"] * 40


@pytest.mark.parametrize("waits", [False, True])
@pytest.mark.parametrize(
    ("form", "matrix", "full_range"), [("I420", "bt709", True), ("NV12", "smpte170m", False)]
)
def test_the_copy_of_a_frame_is_read_as_the_frame(js, form, matrix, full_range, waits):
    planes, yuva = noisy_planes(form, 18, 38)
    turns, found, pixels = js(
        """const [planes, format, matrix, fullRange, waits] = args;
        const frame = new VideoFrame(Uint8Array.from(planes), {
          format, codedWidth: 38, codedHeight: 18, timestamp: 7, duration: 9, rotation: 90, flip: true,
          colorSpace: { matrix, fullRange, primaries: "bt709", transfer: "bt709" } });
        if (waits) python.call("wait", [0]);
        const turns = "rotation" in frame, call = python.call("frame_in_full", [frame]);
        frame.close();
        const [found, { data, shape }] = await call;
        return [turns, found, [shape, [...data]]]""",
        *(planes.tolist(), form, matrix, full_range, waits),
    )
    assert found == [pixels[0], 7e-6, None]
    yuv = np.rot90(yuva, -1)[:, ::-1, :3] if turns else yuva[..., :3]
    assert_converted(np.uint8(pixels[1]).reshape(pixels[0]), yuv, matrix, full_range)


def test_the_copy_of_a_cameras_frame_has_its_colours(js):
    """Firefox's camera names no matrix, and a new frame would be given another."""
    original, copy = js("""
        const stream = await camera();
        try {
          const video = await playing(stream);
          while (!await python.call("sum_of", [video])) await sleep(20);
          const frame = new VideoFrame(video), sum = await python.call("sum_of", [frame]);
          python.call("wait", [0]);
          return [sum, await python.call("sum_of", [frame], { transfer: [frame] })];
        } finally { stream.getTracks()[0].stop(); }""")
    assert copy == original > 0


def test_a_frame_that_hides_its_bytes_is_copied_by_drawing_it(js):
    colour, was_drawn = js("""
        const frame = new VideoFrame(painted("#c86432"), { timestamp: 0 }), { clone } = frame;
        frame.clone = () => Object.defineProperty(clone.call(frame), "format", { value: null });
        python.call("wait", [0]);
        const { prototype } = OffscreenCanvasRenderingContext2D, { drawImage } = prototype;
        let wasDrawn = false;
        prototype.drawImage = function (...given) { wasDrawn = true; drawImage.apply(this, given); };
        try { return [await python.call("colour_of", [frame]), wasDrawn]; }
        finally { frame.close(); prototype.drawImage = drawImage; }""")
    assert (colour[3:], was_drawn) == ([200, 100, 50], True)


@pytest.mark.parametrize("name", ["block", "doze"])
def test_aborted_calls_that_have_not_begun_are_dropped(js, name):
    names, events = js(f"""
        const stop = new AbortController(), {{ signal }} = stop, calls = [];
        for (let i = 0; i < 50; i++) calls.push(failure(python.call("{name}", [0.1, i], {{ signal }})));
        const other = python.call("note", ["other"], {{ signal: new AbortController().signal }});
        await calls[0];
        stop.abort();
        await other;
        return [(await Promise.all(calls)).map(({{ name }}) => name), await python.call("take_events")]""")
    assert names[1:] == ["AbortError"] * 49
    assert events == [0, "other"]


def test_calls_with_signals_begin_in_order_too(js):
    assert js("""
        const { signal } = new AbortController(), frame = new VideoFrame(new Uint8Array(24),
          { format: "I420", codedWidth: 4, codedHeight: 4, timestamp: 0 });
        await Promise.all([0, 1, 2, 3, 4, 5].map((i) =>
          python.call("note", [i, i % 3 ? null : frame], i % 2 ? { signal } : {})));
        frame.close();
        return python.call("take_events")""") == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("end", ["", "stop.abort()"])
def test_the_bytes_that_wait_are_limited_and_come_back(js, end):
    """Each call counts the frame as 16 MiB, though they share it and so spare this machine."""
    outcomes, left, after = js(f"""
        const frame = new VideoFrame(new Uint8Array(16 << 20).fill(255),
          {{ format: "RGBX", codedWidth: 2048, codedHeight: 2048, timestamp: 0 }});
        const stop = new AbortController(), {{ signal }} = stop, bytes = new Uint8Array(9000);
        const calls = Array.from({{ length: 64 }}, () => python.call("class_of", [frame], {{ signal }}));
        calls.push(python.call("class_of", [frame]), python.call("echo", [bytes], {{ transfer: [bytes] }}));
        calls.push(python.call("echo", ["text".repeat(9000)]), python.call("echo", ["small"]));
        const outcomes = Promise.all(calls.map(failure));
        await sleep(0);
        {end};
        try {{ return [await outcomes, bytes.length, await python.call("class_of", [frame])]; }}
        finally {{ frame.close(); }}""")
    names = [outcome.get("name") for outcome in outcomes]
    assert names[63:] == ["AbortError" if end else None, *["RangeError"] * 3, None]
    assert "RangeError" not in names[:64]
    assert "1 GiB limit" in outcomes[64]["message"]
    assert (left, after) == (9000, "Frame")


@pytest.mark.parametrize("first", ["paint", "absent", "aborted"])
def test_a_canvas_can_be_passed_again_before_its_transfer_is_done(js, first):
    assert (
        js(f"""
        const canvas = document.createElement("canvas"), stop = new AbortController();
        const calls = [
          python.call("{first}", [canvas, 1], {{ transfer: [canvas], signal: stop.signal }}).catch(() => {{}}),
          python.call("class_of", [canvas]), python.call("class_of", [canvas])];
        if ("{first}" === "aborted") stop.abort();
        return (await Promise.all(calls)).slice(1)""")
        == ["OffscreenCanvas"] * 2
    )


def test_a_call_that_was_refused_leaves_its_canvas_a_source(js):
    assert js("""
        const canvas = painted("#c86432");
        python.call("echo", [canvas, () => 1], { transfer: [canvas] }).catch(() => {});
        return python.call("colour_of", [canvas])""") == [16, 32, 3, 200, 100, 50]


def test_two_loops_on_one_argument_and_one_that_outlives_its_call(js):
    counts, failures = js("""
        const stream = await camera();
        try {
          const counts = await python.call("watch_twice", [stream]);
          await python.call("leave_loops_behind", [stream]);
          return [counts, await python.call("how_loops_ended")];
        } finally { stream.getTracks()[0].stop(); }""")
    assert counts == [6, 3]
    assert ["the call that was given this video has ended" in text for text in failures] == [
        True
    ] * 2
