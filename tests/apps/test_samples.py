"""Each code sample in the manual draws or returns what Pillow or arithmetic says that it should."""

import asyncio
import base64
import io
import itertools
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter

from pixlift.cli.app import init
from pixlift.testing import load
from tests.apps.pages import (
    KEEP_STREAMS,
    REFUSE_CAMERA,
    Host,
    picture_on,
    unplug_camera,
    wait_for_canvas,
    wait_for_text,
)
from tests.desktop.users_tests import apps_forgotten, plain_pytest
from tests.harness import arithmetic, written_videos
from tests.harness.clip_maker import encode
from tests.harness.drivers import run_js
from tests.harness.manual import SAMPLES
from tests.harness.model_folders import COLOURS, folder_files, graph, write_folder
from tests.harness.samples import assert_same, noise
from tests.harness.sites import SUBPATH, build_site, hosting, wait_for
from tools.toolchain import ROOT
from tools.wheel import built_wheel

pytestmark = pytest.mark.usually_in("chromium")

PHOTO = Image.open(ROOT / "web/sample.jpg")
# Flat blocks of mild colours, which a camera's coarser colour planes hardly change.
SCENES = [(noise((30, 40, 3), seed=n) // 3 + 80).repeat(16, 0).repeat(16, 1) for n in range(2)]
CAMERA_LEVELS = 4
# The stand-in's likeliest object is red, and lies at these fractions of any picture.
DETR_BOX = np.multiply([0.15, 0.2, 0.45, 0.6], PHOTO.size * 2)
# The stand-in face detector sees the photo at half size, so its cells are 8 pixels a side.
FACE_CELLS = [(50, 40), (153, 70)]  # the second face overhangs the edge
FACE_MARKS = np.array([[0.35, 0.3], [0.8, 0.45], [0.5, 0.55], [0.25, 0.7], [0.6, 0.8]])
ARCFACE = np.array([[38.29, 51.7], [73.53, 51.5], [56.03, 71.74], [41.55, 92.37], [70.73, 92.2]])
CLIP_GREYS = range(30, 210, 10)  # a frame for each, 40 ms apart
CONFIG = {"image_processor_type": "ViTImageProcessor", "size": {"height": 48, "width": 64}}
# The page imports Pyodide itself. In Firefox, a test's import would belong to WebDriver's sandbox.
PLAIN_PAGE = (
    '<!doctype html><img src="sample.jpg"><canvas></canvas><script src="plain.js"></script>'
)
NOTEBOOK = """
import sys, types, warnings
warnings.simplefilter("error")
shown = []
display = types.SimpleNamespace(display=lambda bundle, raw: shown.append(bundle))
sys.modules["IPython"] = types.SimpleNamespace(get_ipython=object, display=display)
"""
CHECKS = {}


def checks(page, words):
    """Make a function the check of the one sample on that page that has these words."""
    return lambda check: CHECKS.setdefault((page, words), check)


def decoded(text):
    return io.BytesIO(base64.b64decode(text))


def crops_of(image, boxes, size):
    return arithmetic.crop_and_resize(np.array(image), np.array(boxes), None, size, "bilinear", 0)


def python_array(driver, expression):
    """An array from the Python in which a snippet ran."""
    code = f"""import base64, io, numpy
numpy.save(saved := io.BytesIO(), {expression})
base64.b64encode(saved.getvalue()).decode()"""
    return np.load(decoded(run_js(driver, "return pyodide.runPython(args[0], { globals })", code)))


def result_of(driver, function, picture="sample.jpg"):
    """Call a sample's function with a Frame, as its page would, and name what it gives `result`."""
    code = f"result = await {function}(pixlift.Frame(await pixlift.read_image({picture!r})))"
    run_js(driver, "await pyodide.runPythonAsync(args[0], { globals })", code)


def check_outline(shown, box):
    """The photo has a line at that box's lower edge, and nothing just above that."""
    left, _, right, bottom = np.round(box).astype(int)
    painted = (shown != PHOTO).any(axis=2)
    assert painted[bottom, left:right].all()
    assert not painted[bottom - 10, left:right].all()


def follows_the_camera(driver, filtered, mean_error):
    for number, scene in enumerate(SCENES):
        run_js(driver, f"await film('scene{number}.png')")
        wait_for_canvas(driver, "#crops", filtered(scene), mean_error)


@checks("README.md", "from_pixels_async")
def readme(driver):
    assert_same(python_array(driver, "pixels"), np.array(PHOTO))
    crops = crops_of(PHOTO, [[0.1, 0.2, 0.7, 0.8]], (224, 224))
    np.testing.assert_allclose(python_array(driver, "crops"), crops, atol=0.05, strict=True)
    wait_for_canvas(driver, "canvas", crops[0], 0.3)


@checks("README.md", "read_image")
def the_same_tensor(driver):
    batch = np.float32(PHOTO.resize((224, 224), Image.BICUBIC)).transpose(2, 0, 1)[None] / 255
    np.testing.assert_allclose(
        found := python_array(driver, "batch"), batch, atol=1e-6, strict=True
    )
    (sample,) = [s for s in SNIPPETS if check_of(s) is the_same_tensor]
    with tempfile.TemporaryDirectory() as folder, apps_forgotten():
        shutil.copy(ROOT / "web/sample.jpg", folder)
        (script := Path(folder, "app.py")).write_text(sample.code)
        assert_same(asyncio.run(load(script)).batch, found)


@checks("embedding.md", "loadPackage")
def own_pyodide(driver):
    halved = "(pixlift := __import__('pixlift')).resize(numpy.uint8([[0, 100]]), (1, 1), 'box')"
    assert python_array(driver, halved).tolist() == [[50]]
    assert python_array(driver, "pixlift.get_backend()") == "wasm"


@checks("embedding.md", "pixlift.show")
def notebook(driver):
    (png,) = python_array(driver, "[bundle['image/png'] for bundle in shown]")
    sheet = np.array(Image.open(decoded(png)))
    crops = crops_of(PHOTO, [[0, 0.2, 0.7, 0.8], [0.5, 0.5, 1, 1]], (96, 96))
    np.testing.assert_allclose([sheet[:, :96, :3], sheet[:, -96:, :3]], crops, atol=0.55)


@checks("preprocessing.md", "letterbox")
def letterbox(driver):
    column = np.repeat([114 / 255, 0, 114 / 255], [140, 360, 140])
    batch = python_array(driver, "prepared.batch[..., ::71]")
    np.testing.assert_allclose(batch, np.broadcast_to(column[:, None], (1, 3, 640, 10)), atol=1e-6)


@checks("preprocessing.md", "from_config")
def a_config(driver):
    # ViT's defaults are bilinear and -1..1. torchvision may round one level from Pillow.
    batch = np.float32(PHOTO.resize((64, 48), Image.BILINEAR)).transpose(2, 0, 1)[None] / 127.5 - 1
    found = python_array(driver, "pixel_values")
    np.testing.assert_allclose(found, batch, atol=1.01 / 127.5, strict=True)


@checks("pictures.md", "read_video")
def a_video_file(driver):
    times, greys = python_array(driver, "list(brightness.items())").T
    np.testing.assert_allclose(times, [0, 0.2, 0.4, 0.6])
    np.testing.assert_allclose(greys, CLIP_GREYS[::5], atol=3)


@checks("video.md", "write_video")
def a_written_video(driver):
    content = run_js(
        driver, "return [...new Uint8Array(await globals.get('result').arrayBuffer())]"
    )
    times = np.arange(len(CLIP_GREYS)) * 0.04
    written_videos.check(bytes(content), "H.264", times, areas=[(np.s_[:], CLIP_GREYS)])


@checks("results.md", "annotate")
def results(driver):
    (width, height), size = PHOTO.size, (320, round(320 * PHOTO.height / PHOTO.width))
    corners = np.subtract([[80, 80], [240, 200]], [0, (320 - size[1]) // 2])
    box = left, top, right, bottom = (corners * [width, height] / size).round().astype(int).ravel()
    blurred = PHOTO.copy()
    blurred.paste(PHOTO.crop(tuple(box)).filter(ImageFilter.GaussianBlur(8)), (left, top))
    saved = Image.open(io.BytesIO(python_array(driver, "bytearray(png)").tobytes()))
    assert_same(np.array(saved.convert("RGB")), np.array(blurred))
    painted = (picture_on(driver, "canvas") != np.array(blurred)).any(axis=2)
    assert painted[bottom, left:right].all()
    assert not painted[top + 40 : bottom - 5, left + 5 : right - 5].any()


@checks("kernels.md", "copy_only")
def a_backend(driver):
    pixels = "numpy.uint8([[0, 100]])"
    assert python_array(driver, f"pixlift.resize({pixels}, (1, 2))").tolist() == [[0, 100]]
    assert python_array(driver, f"pixlift.resize({pixels}, (1, 1))").tolist() == [[50]]
    assert python_array(driver, "counts['copies']") == 1


@checks("models.md", "Session.load")
def a_session(driver):
    np.testing.assert_allclose(python_array(driver, "outputs['logits']"), np.ones((2, 3)), 1e-5)


@checks("pipeline.md", "to_list")
def a_pipeline(driver):
    assert python_array(driver, "found.labels")[0] == "red"
    np.testing.assert_allclose(python_array(driver, "found.boxes")[0], DETR_BOX, atol=1e-3)


@checks("README.md", "find_objects")
def the_readmes_app(driver):
    result_of(driver, "find_objects")
    check_outline(python_array(driver, "result"), DETR_BOX)


@checks("tutorial.md", "def find_objects")
def the_tutorials_app(driver):
    result_of(driver, "find_objects")
    check_outline(python_array(driver, "result[0]"), DETR_BOX)
    np.testing.assert_allclose(python_array(driver, "result[1].boxes")[0], DETR_BOX, atol=1e-3)


@checks("tracking.md", "Tracker")
def tracking(driver):
    # The stand-in finds the same objects in every frame.
    ids = python_array(driver, "tracked.ids").tolist()
    assert ids == python_array(driver, "sorted(seen)").tolist() == [*range(1, len(ids) + 1)]
    assert python_array(driver, "tracked.labels")[0] == "red"
    assert python_array(driver, "hidden.index") == len(CLIP_GREYS) - 1


@checks("pipeline.md", "model.each(photos")
def many_pictures(driver):
    expected = [COLOURS[np.mean(picture, (0, 1)).argmax()] for picture in (PHOTO, *SCENES)]
    assert python_array(driver, "labels").tolist() == expected


@checks("pipeline.md", "deque")
def frames_beside_their_answers(driver):
    code = "written = [numpy.asarray(frame) async for frame in pixlift.read_video(video.file)]"
    run_js(driver, "await pyodide.runPythonAsync(args[0], { globals })", f"import numpy\n{code}")
    written = python_array(driver, "written").astype(int)
    np.testing.assert_allclose(written[:, 0, -1, 0], CLIP_GREYS, atol=4)
    assert (np.ptp(written, axis=(1, 2, 3)) > 60).all()  # each has its card of classes


@checks("workers.md", "each_photo")
def a_stream(driver):
    wait_for(driver, f"document.body.innerText.includes('sample.jpg: {np.mean(PHOTO):.0f}')")


@checks("webgl.md", "GREY")
def shader(driver):
    rgba = noise((3, 5, 4))
    source = {"data": rgba.tobytes(), "height": 3, "width": 5}
    grey = rgba[..., :3] @ [[0.299], [0.587], [0.114]]
    np.testing.assert_allclose(
        python_array(driver, f"pixlift.from_pixels({source}, 1)"), grey, atol=0.6
    )
    assert_same(python_array(driver, f"pixlift.from_pixels({source})"), rgba[..., :3])


@checks("workers.md", "def mirror")
def snapshot_and_mirror(driver):
    assert wait_for(driver, "window.logged?.at(-1)") == [64 * 64 * 3, [1, 64, 64, 3], "float32"]
    expected = crops_of(SCENES[0], [[0, 0, 1, 1]], (64, 64)).ravel()
    assert abs(run_js(driver, "return [...sampleData()]") - expected).mean() <= CAMERA_LEVELS
    follows_the_camera(driver, lambda scene: scene[:, ::-1], CAMERA_LEVELS)


@checks("recipes.md", "def edges")
def camera_filter(driver):
    def edges(scene):
        # From 16 pixels to 12, no sample mixes two blocks.
        green = scene[::16, ::16, 1].astype(int).repeat(12, 0).repeat(12, 1)
        change = abs(np.diff(green, axis=1))[1:] + abs(np.diff(green, axis=0))[:, 1:]
        return np.minimum(change * 4, 255)

    assert edges(SCENES[0]).mean() > 3 * CAMERA_LEVELS  # so a black canvas does not pass
    follows_the_camera(driver, edges, CAMERA_LEVELS)
    wait_for_text(driver, "status", "Running edges()")
    unplug_camera(driver)
    wait_for_text(driver, "status", "The camera stopped")


@checks("recipes.md", "detector.onnx")
def detect_crop_classify(driver):
    # Of the detector's three boxes, one overlaps a better one and one scores too little.
    gain = 640 / max(PHOTO.size)
    margins = [(640 - round(side * gain)) // 2 for side in PHOTO.size]
    corners = np.add([320, 300], np.outer([-0.5, 0.5], [280, 260])) - margins
    box = (corners * PHOTO.size / np.round(np.multiply(PHOTO.size, gain))).ravel()
    crop = np.array(PHOTO.crop(box.tolist()))
    result_of(driver, "name_objects")
    check_outline(python_array(driver, "result[0]"), box)
    assert_same(python_array(driver, "result[1].images"), crop[None])
    label = COLOURS[crop.mean((0, 1)).argmax()]
    assert python_array(driver, "result[1].captions").tolist() == [label]


def people_jpg():
    """Grey detail, with a magenta cell for each face and a paler one beside it to suppress."""
    pixels = noise((225, 320, 1)).repeat(4, 0).repeat(4, 1).repeat(3, 2)
    for (column, row), pale in zip(FACE_CELLS, (20, 30), strict=True):
        cells = pixels[8 * row : 8 * row + 8, 8 * column : 8 * column + 16]
        cells[:, :8], cells[:, 8:] = (255, pale - 20, 255), (255, pale + 20, 255)
    Image.fromarray(pixels).save(saved := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    return saved


def aligned(photo, points):
    """As complex numbers, a similarity is a line, which Pillow wants from the output back."""
    gain, shift = np.polyfit(points @ [1, 1j], (ARCFACE + 0.5) @ [1, 1j], 1)
    turn, origin = 1 / gain, -shift / gain
    back = turn.real, -turn.imag, origin.real, turn.imag, turn.real, origin.imag
    return photo.transform((112, 112), Image.AFFINE, back, Image.BILINEAR)


@checks("recipes.md", "def align_and_hide")
def faces(driver):
    photo = Image.open(people_jpg())
    result_of(driver, "align_and_hide", "people.jpg")
    shown, cut_out = python_array(driver, "result[0]"), python_array(driver, "result[1].images")
    is_far = np.ones(shown.shape[:2], bool)
    for (column, row), face in zip(FACE_CELLS, cut_out, strict=True):
        left, top = 8 * column - 96, 8 * row + 6 - 120
        hidden = shown[top : top + 240, left : left + 192].astype(int)
        assert abs(np.diff(hidden, axis=0)).max() <= 2
        is_far[top - 60 : top + 300, left - 48 : left + 240] = False
        upright = aligned(photo, FACE_MARKS * [192, 240] + [left, top])
        assert abs(face - np.float32(upright)).mean() <= 0.7  # Pillow rounds down
    assert_same(shown[is_far], np.array(photo)[is_far])

    result_of(driver, "align_and_hide", "scene0.png")
    assert_same(python_array(driver, "result[0]"), SCENES[0])
    assert python_array(driver, "len(result[1].images)") == 0


# An app is a sample that starts "# app.py", and the one after it.
APPS = [(a, b) for a, b in itertools.pairwise(SAMPLES) if a.code.startswith("# app.py")]
TESTS = [s for s in SAMPLES if s.code.startswith("# test_")]
SNIPPETS = [
    s
    for s in sorted(SAMPLES, key=lambda s: s.language)  # so that those in Python run together
    if s.language not in ("sh", "gitignore", "text")
    and s.page != "pages.md"  # test_generated.py uses its samples as a visitor does
    and not any(s in group for group in (*APPS, TESTS))
]


def check_of(sample):
    found = [
        c for (page, words), c in CHECKS.items() if page == sample.page and words in sample.code
    ]
    assert len(found) == 1, f"this sample in {sample.page} needs one @checks:\n{sample.code}"
    return found[0]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    app = tmp_path_factory.mktemp("manual") / "app"
    init(app, html=True)
    for file, name in (
        ("detector.onnx", "detector"),
        ("classifier.onnx", "mean colour"),
        ("centerface.onnx", "face detector"),
    ):
        (app / file).write_bytes(graph(name))
    for folder, name in (("classifier", "mean colour"), ("detr", "DETR")):
        write_folder(app / folder, folder_files(name))
    (app / "people.jpg").write_bytes(people_jpg().getvalue())
    for path in (ROOT / "web/sample.jpg", built_wheel(), Path(__file__).with_name("camera.js")):
        shutil.copy(path, app)
    for number, scene in enumerate(SCENES):
        Image.fromarray(scene).save(app / f"scene{number}.png")
    greys = [np.full((48, 64, 3), grey, float) for grey in CLIP_GREYS]
    (app / "clip.mp4").write_bytes(encode(greys, range(0, 40 * len(greys), 40), "h264", "mp4"))
    (app / "plain.html").write_text(PLAIN_PAGE)
    (app / "plain.js").write_text('window.loader = import("./pixlift/pyodide/pyodide.mjs");')
    with hosting(build_site(app, app.with_name("site"))) as hosted:
        yield hosted


def test_samples_and_checks_pair_up():
    used = [check_of(sample) for sample in (*SNIPPETS, *(python for python, _ in APPS))]
    assert sorted(used, key=id) == sorted(CHECKS.values(), key=id)


@pytest.mark.parametrize(
    ("python", "javascript"), APPS, ids=[check_of(a).__name__ for a, _ in APPS]
)
@pytest.mark.one_browser
def test_an_app(driver, server, python, javascript, tmp_path, monkeypatch):
    prelude = 'import "./camera.js";\nwindow.sampleData = () => data;\n'
    for name, code in (("app.py", python.code), ("main.js", prelude + javascript.code)):
        (tmp_path / name).write_text(code)
        monkeypatch.setitem(server.site_files, SUBPATH + name, tmp_path / name)
    driver.get(server.site_url)
    try:
        wait_for(driver, "!!window.sampleData")
        check_of(python)(driver)
    finally:
        driver.get("about:blank")  # or its camera loop would slow the tests that follow


def test_the_tutorials_test_passes_beside_its_app(tmp_path):
    (test,) = TESTS
    (app,) = [sample for sample in SNIPPETS if check_of(sample) is the_tutorials_app]
    folder = tmp_path / "app"
    write_folder(folder, {"app.py": app.code.encode(), "test_app.py": test.code.encode()})
    write_folder(folder / "detr", folder_files("DETR", ["cup", "spoon", "table"]))
    shutil.copy(ROOT / "web/sample.jpg", folder)
    # As in a clone, where the tutorial runs. pytest then has a package `app` of its own.
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --import-mode=importlib")
    assert "1 passed" in plain_pytest(tmp_path)


@pytest.mark.parametrize(
    ("script", "lost", "words"),
    [
        (REFUSE_CAMERA, None, "The camera did not start (NotAllowedError"),
        ("", "app.py", "app.py: HTTP status 404"),
    ],
    ids=["a refused camera", "no script"],
)
@pytest.mark.one_browser
def test_the_camera_filter_says_what_failed(
    driver, server, monkeypatch, tmp_path, script, lost, words
):
    host = Host(server, monkeypatch, tmp_path)
    ((python, javascript),) = [app for app in APPS if check_of(app[0]) is camera_filter]
    host.put("app.py", python.code)
    host.put("main.js", f"{KEEP_STREAMS}\n{script}\n{javascript.code}")
    if lost:
        host.lose(lost)
    driver.get(host.url)
    wait_for_text(driver, "status", words)
    assert not run_js(driver, "return streams.some((stream) => stream.active)")


@pytest.mark.parametrize("sample", SNIPPETS, ids=[check_of(s).__name__ for s in SNIPPETS])
def test_a_snippet(driver, server, sample):
    """The snippets in Python share one start. Each has its own globals, and the default backend."""
    if sample.language == "js" or not run_js(driver, "return !!window.isShared"):
        driver.get(f"{server.site_url}plain.html")
        run_js(
            driver,
            """window.pyodide = await (await loader).loadPyodide();
            pyodide.FS.writeFile("preprocessor_config.json", args[0]);""",
            json.dumps(CONFIG),
        )
    python = """await pyodide.loadPackage("pixlift");
        window.isShared = true;
        await pyodide.runPythonAsync(args[0], { globals });"""
    body = {"python": python, "js": sample.code}[sample.language]
    run_js(driver, f"window.globals = pyodide.toPy({{}}); {body}", NOTEBOOK + sample.code)
    try:
        check_of(sample)(driver)
    finally:
        run_js(driver, "pyodide.pyimport('pixlift').set_backend('wasm')")
