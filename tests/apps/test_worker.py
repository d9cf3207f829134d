"""PythonWorker, on a built site. The snippets use what script/main.js and script/app.py define."""

import numpy as np
import pytest

from tests.apps import worker_site
from tests.harness.server import serving
from tests.harness.sites import SUBPATH, wait_for
from tests.harness.video_tools import rgb_by_formula

pytestmark = pytest.mark.usually_in("firefox")

server, js = worker_site.server, worker_site.js


def test_start_takes_packages_and_files_and_reports_progress(js):
    names, progress = js("""
        const progress = [];
        const worker = await PythonWorker.start({
          script: "extras.py", packages: ["iniconfig-2.3.1-py3-none-any.whl"],
          files: ["lib/helper.py", "labels.txt"], onProgress: (step) => progress.push(step) });
        try { return [await worker.call("names"), progress]; } finally { worker.terminate(); }""")
    assert names == ["iniconfig", "helper", "café\n"]
    assert [step["stage"] for step in progress] == ["runtime", "packages", "script", "ready"]
    assert [step["fraction"] for step in progress] == sorted(step["fraction"] for step in progress)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("script: 'nowhere.py'", "nowhere.py: HTTP status 404"),
        ("script: 'broken.py'", 'File "broken.py", line 2'),
        ("script: 'app.py', packages: ['no-such-package']", "no-such-package"),
        ("script: 'app.py', signal: AbortSignal.timeout(50)", "TimeoutError"),
        ("", "needs a script"),
    ],
)
@pytest.mark.one_browser
def test_a_start_that_fails_says_why(js, options, expected):
    assert expected in str(js(f"return failure(PythonWorker.start({{ {options} }}))").values())


@pytest.mark.parametrize(
    "name", ["worker.js", "pyodide/pyodide.asm.wasm", "pyodide/python_stdlib.zip"]
)
def test_a_site_with_a_file_missing_does_not_hang(driver, js, server, name, monkeypatch):
    # Under another path, so that the browser has nothing of it in its cache.
    folder = f"{name.replace('/', '-')}/"
    for path, file in list(server.site_files.items()):
        if path.startswith(SUBPATH) and not path.endswith(f"/{name}"):
            monkeypatch.setitem(server.site_files, path.replace(SUBPATH, folder), file)
    failed = js(f"""const client = await import("/{folder}pixlift/client.js");
        return failure(client.PythonWorker.start({{ script: "app.py" }}))""")
    assert "Python worker" in failed["message"]


def test_plain_values_arrive_as_python_ones(js):
    assert js("""return python.call("describe", [null, undefined, true, 3, 0.5, NaN, -Infinity, 2n ** 70n,
        "é<b>", [1, [2]], { a: { $: "array" } }, new Map([[1, 2]]), new Set([4])])""") == [
        *("None", "None", "True", "3", "0.5", "nan", "-inf", str(2**70), "'é<b>'", "[1, [2]]"),
        *("{'a': {'$': 'array'}}", "{1: 2}", "{4}"),
    ]
    assert js("""const back = await python.call("echo", [[NaN, 2n ** 70n, new Set([1]), { $: "float" }]]);
        return [Number.isNaN(back[0]), back[1] === 2n ** 70n, back[2].has(1), back[3]]""") == [
        *(True, True, True, {"$": "float"})
    ]


def test_arrays_cross_in_every_dtype_and_the_callers_stay_whole(js):
    found = js("""
        const found = [];
        for (const Kind of [Uint8Array, Uint8ClampedArray, Int8Array, Uint16Array, Int16Array, Uint32Array,
                            Int32Array, Float16Array, Float32Array, Float64Array, BigInt64Array, BigUint64Array]) {
          const all = Kind.from([9, 1, 2, 3, 4, 5, 6], Kind.name.startsWith("Big") ? BigInt : Number);
          const { data, shape, dtype } = await python.call("echo", [{ data: all.subarray(1), shape: [2, 3] }]);
          found.push([dtype, data.constructor.name, shape, String(data), all.length]);
        }
        return found""")
    for dtype, kind, *rest in found:
        assert kind.lower().removeprefix("big") == f"{dtype}array"
        assert rest == [[2, 3], "1,2,3,4,5,6", 7]
    assert len({dtype for dtype, *_ in found}) == 11
    assert js("""return python.call("describe",
        [new Float32Array(0), { data: new Uint8Array([1, 0]), shape: [2], dtype: "bool" }])""") == [
        *("array([], dtype=float32)", "array([ True, False])")
    ]


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("{ data: new Uint8Array(5), shape: [2, 3] }", "5 values"),
        ("{ data: new Uint8Array(4), shape: [1], dtype: 'float32' }", "Uint8Array"),
        ("() => 1", "Function cannot be sent"),
        ("((list) => (list.push(list), list))([])", "contains itself"),
        ("document.createElement('video')", "no frame yet"),
        ("new Image()", "broken or still loading"),
        ("new OffscreenCanvas(0, 0)", "it has no size"),
        ("((b) => (b.close(), b))(await createImageBitmap(painted('red')))", "has been closed"),
        (
            "((f) => (f.close(), f))(new VideoFrame(painted('red'), { timestamp: 0 }))",
            "has been closed",
        ),
        ("((a) => (a.buffer.transfer(), a))(new Float32Array(2))", "was detached"),
        ("((a) => (a.transfer(), a))(new ArrayBuffer(2))", "was detached"),
        ("((i) => (i.data.buffer.transfer(), i))(new ImageData(2, 2))", "was detached"),
    ],
)
def test_an_argument_that_cannot_be_sent_costs_the_caller_nothing(js, argument, expected):
    failed, length, usable = js(f"""
        const bytes = new Uint8Array(4), canvas = document.createElement("canvas");
        const call = python.call("describe", [bytes, canvas, {argument}], {{ transfer: [bytes.buffer, canvas] }});
        return [await failure(call), bytes.length, !!canvas.getContext("2d")]""")
    assert expected in str(failed)
    assert (length, usable) == (4, True)


SOURCES = {
    "canvas": "painted('#c86432')",
    "OffscreenCanvas": "painted('#c86432', new OffscreenCanvas(1, 1))",
    "ImageData": "painted('#c86432').getContext('2d').getImageData(0, 0, 32, 16)",
    "raw": "{ data: painted('#c86432').getContext('2d').getImageData(0, 0, 32, 16).data, width: 32, height: 16 }",
    "ImageBitmap": "await createImageBitmap(painted('#c86432'))",
    "VideoFrame": "new VideoFrame(painted('#c86432'), { timestamp: 0 })",
    "img": "await ((i) => i.decode().then(() => i))(Object.assign(new Image(), { src: painted('#c86432').toDataURL() }))",
}


@pytest.mark.parametrize("kind", SOURCES)
def test_a_source_is_snapshotted_and_can_be_sent_again(js, kind):
    both = js(f"""const source = {SOURCES[kind]};
        const both = [await python.call("colour_of", [source]), await python.call("colour_of", [source])];
        source.close?.();
        return both""")
    assert both == [[16, 32, 3, 200, 100, 50]] * 2


def test_canvases_that_are_large_enough_for_the_gpu_keep_their_colours(js):
    assert js("""
        const colours = [];
        for (let red = 100; red < 112; red++) {
          const canvas = Object.assign(document.createElement("canvas"), { width: 700, height: 700 });
          Object.assign(canvas.getContext("2d"), { fillStyle: `rgb(${red} 20 30)` }).fillRect(0, 0, 700, 700);
          colours.push((await python.call("colour_of", [canvas])).slice(3));
        }
        return colours""") == [[red, 20, 30] for red in range(100, 112)]


def test_the_snapshot_is_of_the_moment_of_the_call_and_can_be_kept(js):
    colour, later = js("""
        const canvas = painted("#c86432"), call = python.call("colour_of", [canvas]);
        painted("black", canvas);
        return [await call, await python.call("read_kept")]""")
    assert colour[3:] == later[3:] == [200, 100, 50]


def test_a_picture_is_a_frame_that_comes_back_as_a_bitmap_with_its_edits(js):
    assert js("""
        const canvas = painted("#c86432"), [traits] = await python.call("frame_in_full", [canvas]);
        const { plain, edited } = await python.call("with_left_half_hidden", [canvas]);
        const corners = (bitmap) => {
          const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
          context.drawImage(bitmap, 0, 0);
          return [0, 31].map((x) => [...context.getImageData(x, 15, 1, 1).data]);
        };
        return [traits, corners(plain), corners(edited)]""") == [
        [[16, 32, 3], None, None],
        [[200, 100, 50, 255], [200, 100, 50, 255]],
        [[0, 0, 0, 255], [200, 100, 50, 255]],
    ]


@pytest.mark.parametrize("kind", ["ImageData", "ImageBitmap", "VideoFrame"])
def test_what_is_listed_in_transfer_moves(js, kind):
    colour, left = js(f"""const source = {SOURCES[kind]};
        const colour = await python.call("colour_of", [source], {{ transfer: [source] }});
        return [colour, source.data?.length ?? source.width ?? source.codedWidth]""")
    assert (colour[3:], left) == ([200, 100, 50], 0)


def test_a_video_frame_is_read_from_its_planes(js, browser_name):
    found, before, after = js("""
        const planes = new Uint8Array(24).fill(90, 0, 16).fill(200, 16, 20).fill(60, 20);
        const frame = new VideoFrame(planes, { format: "I420", codedWidth: 4, codedHeight: 4, timestamp: 0 });
        const before = await python.call("snapshots");
        const found = await python.call("colour_of", [frame], { transfer: [frame] });
        await python.call("colour_of", [painted("red")]);
        return [found, before, await python.call("snapshots")]""")
    assert found == [4, 4, 3, *np.rint(rgb_by_formula(np.uint8([90, 200, 60]), "bt709", False))]
    # WebKit cannot be trusted to make a frame of a bitmap.
    expected = [1, 0, 1] if browser_name == "webkit" else [1, 1, 0]
    assert [after[way] - before[way] for way in ("planes", "bytes", "drawn")] == expected


def test_a_broken_video_is_the_error_that_it_is_on_a_page(js):
    failed = js("""const video = Object.assign(document.createElement("video"), { src: "no.webm" });
        return failure(python.call("watch", [live(video), 1]))""")
    assert (failed["name"], failed["message"][:19]) == ("BrokenSourceError", "the video is broken")


def test_files_and_the_browsers_own_lists_arrive_as_they_were_at_the_call(js):
    texts, *colours = js("""
        const [input, chosen] = [document.createElement("input"), new DataTransfer()];
        for (const text of ["héllo", "again"]) chosen.items.add(new File([text], "a.txt"));
        Object.assign(input, { type: "file", files: chosen.files });
        const texts = python.call("texts_of", [input.files]), holder = document.createElement("p");
        input.value = "";
        holder.append(painted("#010203"), painted("#040506"));
        return Promise.all([texts, ...[holder.children, holder.querySelectorAll("canvas")].map(
          (list) => python.call("colours_of", [list]))])""")
    assert texts == ["héllo", "again"]
    assert colours == [[[1, 2, 3], [4, 5, 6]]] * 2


@pytest.mark.parametrize("size", ["", 'width="100%" height="100%"', 'height="20"', 'width="2400"'])
def test_an_svg_with_no_size_of_its_own_arrives_as_the_img_shows_it(js, size):
    (height, width), shape, runs = js(
        """const urlOf = (colour) => URL.createObjectURL(new Blob([
          `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 40 10" ${args[0]}>
           <rect width="40" height="10" fill="blue"/><rect width="20" height="10" fill="${colour}"/></svg>`,
        ], { type: "image/svg+xml" }));
        const img = Object.assign(new Image(), { src: urlOf("red") });
        await img.decode();
        const natural = [img.naturalHeight, img.naturalWidth];
        const call = python.call("runs_of", [img]);
        if (img.naturalWidth < 2400) img.src = urlOf("lime");
        return [natural, ...await call]""",
        size,
    )
    assert shape == [height, width, 3]
    assert runs == [[[255, 0, 0], width // 2], [[0, 0, 255], width // 2]] * height


@pytest.mark.parametrize("given", ["canvas", "canvas.transferControlToOffscreen()"])
def test_python_draws_on_a_transferred_canvas_in_call_after_call(js, given):
    levels = js(f"""
        const canvas = document.body.appendChild(document.createElement("canvas")), given = {given};
        const context = new OffscreenCanvas(1, 1).getContext("2d"), levels = [];
        const level = () => (context.drawImage(canvas, 0, 0), context.getImageData(0, 0, 1, 1).data[0]);
        for (const wanted of [70, 140]) {{
          await python.call("paint", [given, wanted], {{ transfer: [given] }});
          for (let i = 0; i < 3000 && level() !== wanted; i++) await sleep(20);
          levels.push(level());
        }}
        return levels""")
    assert levels == [70, 140]


def test_results_of_every_kind(js):
    assert (
        js("""
        const result = await python.call("results"), { image } = result;
        result.image = [image instanceof ImageData, image.width, ...image.data];
        return JSON.parse(JSON.stringify(result, (_, v) => (ArrayBuffer.isView(v) ? [...v] : v)))""")
        == {
            "nested": [[{"data": [0, 3, 1, 4, 2, 5], "shape": [3, 2], "dtype": "int16"}]],
            "scalars": [0.5, 7, True, None],
            "found": {
                "label": "cat",
                "score": 0.25,
                "box": {"data": [1, 2], "shape": [2], "dtype": "float64"},
            },
            "image": [True, 2, 7, 7, 7, 255, 9, 9, 9, 255],
            "bytes": [97, 98],
            "labels": ["a", "b"],
            "by_class": {"3": "dog"},
        }
    )


def test_an_exception_has_its_type_and_only_the_users_frames(js):
    failed = js("return failure(python.call('fail'))")
    assert (failed["name"], failed["message"][:22]) == ("ValueError", "boxes has shape (1, 3)")
    frames = [line for line in failed["traceback"].splitlines() if line.startswith("  File")]
    assert [line.split()[-1] for line in frames] == ["fail", "inner"]
    assert "pixlift.crop_and_resize(np.zeros" in failed["traceback"]


@pytest.mark.parametrize(
    ("call", "name", "words"),
    [
        ("'leave'", "SystemExit", "3"),
        ("'absent'", "AttributeError", "it defines ['echo', 'describe'"),
        ("'echo'", "TypeError", "missing 1 required"),
        ("'unsendable', [false]", "TypeError", "cannot be sent"),
        ("'unsendable', [true]", "TypeError", "cannot be sent"),
        ("'knotted', ['list']", "ValueError", "a list that contains itself"),
        ("'knotted', ['dataclass']", "ValueError", "a Detection that contains itself"),
        ("'knotted', ['array']", "ValueError", "a ndarray that contains itself"),
        ("'knotted', ['deep']", "ValueError", "nested too deeply"),
        ("'fail_obscurely', ['__str__']", "ObscureError", "__str__ then raised KeyError"),
        ("'fail_obscurely', ['__getattribute__']", "ObscureError", "the cause"),
    ],
)
def test_the_worker_outlives_a_call_that_fails(js, call, name, words):
    failed, after = js(
        f"return [await failure(python.call({call})), await python.call('echo', [1])]"
    )
    assert (failed["name"], after) == (name, 1)
    assert words in failed["message"]


def test_calls_begin_in_order_and_async_ones_overlap(js):
    assert js("""
        const slow = python.call("wait", [0.3]).then(() => python.call("note", ["slow"]));
        await Promise.all([python.call("note", [1, painted("red")]), python.call("note", [2]), slow]);
        return python.call("take_events")""") == [1, 2, "slow"]


def test_a_signal_abandons_a_call(js):
    early, late, events = js("""
        const early = await failure(python.call("note", ["ran"], { signal: AbortSignal.abort() }));
        const stop = new AbortController(), late = failure(python.call("wait", [60], stop));
        await python.call("echo", [1]);  // calls begin in order, so that one has begun
        stop.abort(new DOMException("too late", "TimeoutError"));
        return [early, await late, await takeUntil("cancelled", () => python.call("take_events"))]""")
    assert (early["name"], late["name"], events) == ("AbortError", "TimeoutError", ["cancelled"])


@pytest.mark.parametrize(
    "end",
    [
        "worker.terminate()",
        *(f"worker.call('die', ['{how}']).catch(() => {{}})" for how in ("trap", "exit", "close")),
    ],
)
def test_the_end_of_the_worker_rejects_pending_and_later_calls(js, end):
    failures = js(f"""
        const worker = await PythonWorker.start({{ script: "app.py" }});
        const pending = [failure(worker.call("wait", [60])), failure(worker.call("wait", [60]))];
        {end};
        return [...await Promise.all(pending), await failure(worker.call("echo", [1]))]""")
    assert ["Python worker" in failed["message"] for failed in failures] == [True] * 3


@pytest.mark.parametrize("removed", ["", "VideoFrame", "requestVideoFrameCallback"])
@pytest.mark.parametrize("argument", ["stream", "live(video)"])
def test_a_camera_streams_to_python(js, argument, removed):
    seen, snapshot, height, state = js(f"""
        const stream = await camera(), video = await playing(stream), [track] = stream.getTracks();
        const owner = "{removed}" === "VideoFrame" ? window : HTMLVideoElement.prototype;
        const saved = owner["{removed}"];
        owner["{removed}"] = undefined;
        try {{
          return [await python.call("watch", [{argument}, 4]), await python.call("colour_of", [video]),
                  video.videoHeight, track.readyState];
        }} finally {{ owner["{removed}"] = saved; track.stop(); }}""")
    assert [(frame["shape"][0], frame["index"]) for frame in seen] == [
        (height, n) for n in range(4)
    ]
    assert (snapshot[0], state) == (height, "live")


def test_a_slow_consumer_gets_the_newest_frame_and_the_loop_ends_with_the_stream(js):
    seen = js("""
        const canvas = painted("black"), stream = canvas.captureStream(), start = performance.now();
        // The red level is the clock: 100 a second, round and round.
        const paint = () => painted(`rgb(${((performance.now() - start) / 10) % 256} 0 0)`, canvas);
        const timer = setInterval(paint, 20), watching = python.call("watch", [stream, 1000, 0.4]);
        while (await python.call("count_watched") < 5) await sleep(20);
        clearInterval(timer);
        stream.getTracks()[0].stop();
        return watching""")
    steps = np.diff([frame["red"] for frame in seen]) % 256
    assert 4 <= len(steps) <= 8
    # A queue would give neighbouring frames, which are 2 levels apart.
    assert np.median(steps) > 15


def test_a_bare_video_is_not_a_stream(js):
    failed = js("""const stream = await camera();
        try { return await failure(python.call("watch", [await playing(stream), 1])); }
        finally { stream.getTracks()[0].stop(); }""")
    assert "live(video)" in failed["message"]


@pytest.mark.full
@pytest.mark.one_browser
def test_thousands_of_calls_leave_the_heap_and_the_proxies_flat(js):
    before, after = js("""
        const source = new ImageData(64, 48), canvas = new OffscreenCanvas(1, 1), found = [];
        for (const count of [100, 5000]) {
          for (let i = 0; i < count; i++) await python.call("crop_and_draw", [source, canvas], { transfer: [canvas] });
          found.push(await python.call("footprint"));
        }
        return found""")
    assert after[0] == before[0]
    assert after[1] <= before[1] + 5  # the previous call's callbacks may be in flight


def test_a_heap_above_2_gb_and_then_a_full_one(js):
    high, full, recovered = js("""
        const worker = await PythonWorker.start({ script: "app.py" });
        const data = Uint8Array.from({ length: 8 << 20 }, (_, i) => i % 251), text = "words ".repeat(400000);
        const survives = async () => {
          const [array, words] = await worker.call("echo", [[data, text]]);
          return words === text && array.data.length === data.length && array.data.every((v, i) => v === data[i]);
        };
        await worker.call("use_heap", [2200]);
        const high = await survives();
        await worker.call("use_heap", [5000]);
        const full = await failure(worker.call("echo", [data]));
        await worker.call("use_heap", [0]);
        try { return [high, full, await survives()]; } finally { worker.terminate(); }""")
    assert (high, full["name"], recovered) == (True, "MemoryError", True)


def test_frames_that_share_a_reused_buffer_do_not_mix(js):
    firsts = js("""
        const returned = [];
        for (let level = 1; level <= 6; level++) {
          const frame = new ImageData(200, 200);
          frame.data.fill(level);
          returned.push(await python.call("echo", [frame]));
          await sleep(5);
        }
        return returned.map(({ data }) => [...new Set(data)])""")
    assert firsts == [[1], [2], [3], [4], [5], [6]]


def test_an_img_that_is_cut_short_is_our_error_or_what_it_shows(js):
    """Chromium cannot make a bitmap of it. The others give the rows that there are."""
    failed, has_bitmap = js("""
        const file = await (await fetch("sample.jpg")).blob(), img = new Image();
        img.src = URL.createObjectURL(file.slice(0, file.size / 2, "image/jpeg"));
        await new Promise((resolve) => { img.onload = img.onerror = resolve; });
        return [await failure(python.call("colour_of", [img])),
                await createImageBitmap(img).then(() => true, () => false)]""")
    if has_bitmap:
        assert failed["unexpected"][2] == 3
    else:
        assert failed["name"] == "TypeError"
        assert failed["message"].startswith("an img cannot be sent to Python: it")


@pytest.mark.full
def test_pixels_from_another_origin_are_our_error(driver, js, server):
    # The site's own policy would bar such an img, so this page has none.
    with serving(server.site_files) as own, serving(server.site_files) as other:
        home = driver.current_window_handle
        driver.switch_to.new_window("window")
        try:
            driver.get(own.url + SUBPATH)
            wait_for(driver, "!!window.PythonWorker")
            failures = js(f"""
                const img = Object.assign(new Image(), {{ src: "{other.url}{SUBPATH}sample.jpg" }});
                await img.decode();
                const canvas = painted("red"), worker = await PythonWorker.start({{ script: "app.py" }});
                canvas.getContext("2d").drawImage(img, 0, 0);
                return Promise.all([img, canvas, await createImageBitmap(img)].map((source) =>
                  failure(worker.call("echo", [source]))))""")
        finally:
            driver.close()
            driver.switch_to.window(home)
    assert [failed["name"] for failed in failures] == ["TypeError"] * 3
    assert all("Set crossOrigin" in failed["message"] for failed in failures)


def test_a_canvas_that_cannot_be_transferred_is_our_error(js):
    failed = js("""const canvas = painted("red");
        return failure(python.call("paint", [canvas, 1], { transfer: [canvas] }))""")
    assert failed["name"] == "TypeError"
    assert "a canvas that has a context" in failed["message"]


def test_a_video_file_is_sent_as_its_current_frame_or_not_at_all(js):
    first, during, after, streamed = js("""
        const load = () => new Promise(async (resolve) => {
          const src = URL.createObjectURL(await (await fetch("steps.mp4")).blob());
          Object.assign(document.createElement("video"), { src, onloadeddata() { resolve(this); } });
        });
        const video = await load(), first = await python.call("colour_of", [video]);
        const seeked = new Promise((resolve) => { video.onseeked = resolve; });
        video.currentTime = 1.1;
        const during = await failure(python.call("colour_of", [video]));
        await seeked;
        return [first, during, await python.call("colour_of", [video]),
                await python.call("watch", [live(await load()), 1])]""")
    levels = [first[3], after[3], streamed[0]["red"]]
    np.testing.assert_allclose(levels, [20, 120, 20], atol=3)
    assert "it is seeking" in during.get("message", "") or during["unexpected"] == after


def test_an_hdr_video_arrives_as_sdr(js):
    still, streamed = js("""
        const video = await new Promise((resolve) =>
          Object.assign(document.createElement("video"), { src: "hlg.mp4", onloadeddata() { resolve(this); } }));
        return [await python.call("middle_of", [video]), await python.call("middle_of", [live(video)])]""")
    np.testing.assert_allclose([still, streamed], 128, atol=6)


def test_nothing_is_lost_from_a_result(js):
    found = js("""
        const spell = (_, value) =>
          value?.[Symbol.toStringTag] === "Map" ? { map: [...value] } : ArrayBuffer.isView(value) ? String(value) : value;
        return JSON.parse(JSON.stringify(await python.call("awkward"), (key, value) =>
          Number.isNaN(value) ? "NaN" : spell(key, value)))""")
    assert found == {
        "keys": {"map": [[1, "a"], ["1", "b"]]},
        "bool": {"map": [[True, "a"], ["true", "b"]]},
        "distinct": {"1": "a", "2": "b"},
        "masked": {"data": "NaN,2", "shape": [2], "dtype": "float32"},
        "unmasked": {"data": "1,2", "shape": [2], "dtype": "uint8"},
        "mean": "NaN",
        "words": [None, "b"],
        "fields": {
            "x": {"data": "1,3", "shape": [2], "dtype": "uint8"},
            "y": {"data": "2,NaN", "shape": [2], "dtype": "float32"},
        },
        "row": {"x": 1, "y": 2},
        "twice": [[1], [1]],
    }


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("'lossy', ['enum']", "are one key in JavaScript"),
        ("'lossy', ['mask']", "a masked array of uint8, which has no NaN"),
        ("'echo', [new Map([[1, 'a'], [true, 'b']])]", "1 and True, which are one key in Python"),
        ("'echo', [new Set([null, undefined])]", "None and None, which are one key in Python"),
        ("'echo', [{ data: new Uint8Array(1), shape: [1], label: 'cat' }]", 'shape and ["label"]'),
    ],
)
def test_what_would_lose_a_part_is_refused(js, call, words):
    assert words in js(f"return failure(python.call({call}))")["message"]
