"""The gallery's apps of one Python file, on the models of tests/oracle/stand_ins.py."""

import io
import time

import av
import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from tests.apps.pages import PHOTO, drop, picture_on, wait_for_canvas
from tests.apps.printed import THICKNESS, half_length, printed, rectangle
from tests.apps.visitor import Visitor
from tests.harness.model_folders import folder_files, graph
from tests.harness.sites import wait_for

pytestmark = pytest.mark.usually_in("chromium")

PICTURE = ".stage .picture"
MAGENTA, YELLOW = (255, 0, 255), (255, 255, 0)
FRAMES, MISSED, FACE = 14, range(6, 11), 48
LINES = [("<b é", (330, 130), -14), ("éb<", (800, 280), 97), ("bbé<<", (350, 420), 20)]


def png(pixels):
    Image.fromarray(np.uint8(pixels)).save(saved := io.BytesIO(), "png")
    return saved.getvalue()


def scene(number, colour):
    """A chequered face that moves right, over a pattern that any blur would flatten."""
    rows, columns = np.ogrid[:240, :320]
    squares = ((rows // 8 + columns // 8) % 2)[..., None]
    pixels = np.uint8(np.repeat(90 + 70 * squares, 3, axis=2))
    place = np.s_[96 : 96 + FACE, 64 + 4 * number : 64 + 4 * number + FACE]
    pixels[place] = squares[:FACE, :FACE] * colour
    return pixels, place


def clip_of(pictures):
    with av.open(saved := io.BytesIO(), "w", "mp4") as file:
        video = file.add_stream("libx264", 25, {"crf": "8"}, width=320, height=240)
        sound = file.add_stream("aac", rate=48_000, layout="mono")
        for pixels in pictures:
            file.mux(video.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        tone = np.float32(np.sin(np.arange(1920 * len(pictures))[None] / 20) / 2)
        samples = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
        samples.rate, samples.pts = 48_000, 0
        file.mux([*video.encode(), *sound.encode(samples), *sound.encode()])
    return saved.getvalue()


def decoded(content):
    """A file's pictures, and its sound."""
    with av.open(io.BytesIO(content)) as file:
        frames = list(file.decode())
    pictures = [f.to_ndarray(format="rgb24") for f in frames if isinstance(f, av.VideoFrame)]
    sound = np.hstack([f.to_ndarray()[0] for f in frames if isinstance(f, av.AudioFrame)])
    return np.array(pictures, float), sound


def contrast(face):
    """How much lighter a face's coloured squares are than its black ones, in red."""
    rows, columns = np.ogrid[:FACE, :FACE]
    is_coloured = (rows // 8 + columns // 8) % 2 == 1
    return abs(face[is_coloured, 0].mean() - face[~is_coloured, 0].mean())


@pytest.mark.one_browser
def test_a_face_that_is_missed_for_five_frames_stays_hidden(driver, host):
    host.put("anonymise/faces.onnx", graph("magenta finder"))
    visitor = Visitor(driver, f"{host.url}anonymise/")
    scenes = [scene(n, YELLOW if n in MISSED else MAGENTA) for n in range(FRAMES)]
    drop(driver, "street.mp4", clip := clip_of([pixels for pixels, _ in scenes]))
    (before, sound), (after, kept) = decoded(clip), decoded(visitor.saved(".stage")[1])
    assert len(after) == FRAMES
    for number, (_, place) in enumerate(scenes):
        assert contrast(before[number][place]) > 200
        assert contrast(after[number][place]) < 10, f"the face shows in frame {number}"
        far = np.ones((240, 320), bool)
        far[56:184, place[1].start - 40 : place[1].stop + 40] = False
        assert abs(after[number] - before[number])[far].mean() < 4
    np.testing.assert_allclose(kept[4096:20_000], sound[4096:20_000], atol=0.01)

    # The detector does miss a yellow face, and the last video's face is not held over this one.
    unseen, place = scene(FRAMES, YELLOW)
    drop(driver, "next.mp4", clip_of([unseen] * 2))
    visitor.sees(".stage a[download]", "next")
    assert contrast(decoded(visitor.saved(".stage")[1])[0][0][place]) > 200
    visitor.check_tidy()


def wait_for_boxes(driver, *expected):
    """Wait until the stand-in's cup and spoon are drawn or not, as told by their lower edges."""
    deadline = time.monotonic() + 30
    while True:
        pixels, drawn = picture_on(driver, PICTURE), []
        height, width = pixels.shape[:2]
        for left, right, bottom in ((190, 450, 430), (75, 105, 220)):  # in its 640 by 640
            row = round((bottom - 320) * width / 640 + height / 2)
            edge, below = pixels[[row, row + 10], left * width // 640 : right * width // 640]
            drawn.append(np.ptp(edge, axis=0).max() < 3 and abs(edge - below).max(1).min() > 25)
        if tuple(drawn) == expected:
            return
        assert time.monotonic() < deadline, f"the boxes are {drawn}; expected {expected}"


@pytest.mark.one_browser
def test_the_threshold_chooses_yolos_boxes_on_the_camera(driver, host):
    host.put("yolo/yolo11n.onnx", graph("detector"))
    visitor = Visitor(driver, f"{host.url}yolo/")
    visitor.press("Use the camera")
    visitor.sees(".state", "frames a second")
    # The cup scores 0.9, and the spoon 0.1.
    for key, cup, spoon in ((Keys.LEFT, 1, 0), (Keys.HOME, 1, 1), (Keys.END, 0, 0)):
        visitor.control("Threshold").send_keys(key)
        visitor.sees(".text", f"Objects: {cup + spoon}")
        wait_for_boxes(driver, cup, spoon)
    assert visitor.js("return streams.map((stream) => stream.active)") == [True]
    visitor.check_tidy()


@pytest.mark.one_browser
def test_the_background_is_removed_or_replaced(driver, host):
    host.put_folder("background/matting", folder_files("matting"))
    visitor = Visitor(driver, f"{host.url}background/")
    # The stand-in's matte is 0.5 + 1.5 * red, with red in -1..1. The photo has the model's size.
    photo = np.uint8([[[255, 40, 90], [0, 200, 120], [136, 60, 250], [10, 0, 0]]])
    photo = photo.repeat(256, axis=0).repeat(64, axis=1)
    matte = (0.5 + 1.5 * (photo[..., :1] / 127.5 - 1)).clip(0, 1)
    drop(driver, "portrait.png", png(photo))
    picture_on(driver, PICTURE)
    visitor.js("HTMLAnchorElement.prototype.click = function () { window.link = this; }")
    visitor.press("Save picture")
    wait_for(driver, "window.link?.download")
    saved = visitor.js("return [...new Uint8Array(await blobs.get(link.href).arrayBuffer())]")
    cutout = np.asarray(Image.open(io.BytesIO(bytes(saved))), float)
    np.testing.assert_allclose(cutout[..., 3:], 255 * matte, atol=0.51)
    np.testing.assert_allclose(cutout[..., :3], photo * (matte > 0), atol=1)

    Select(visitor.control("Background")).select_by_visible_text("green")
    wait_for_canvas(driver, PICTURE, matte * photo + (1 - matte) * [0, 177, 64], 0.5)
    Select(visitor.control("Background")).select_by_visible_text("blurred")
    weights = np.exp(-0.5 * ((np.arange(256) - np.arange(256)[:, None]) / (256 / 50)) ** 2)
    blurred = weights / weights.sum(axis=1, keepdims=True) @ photo[0]
    wait_for_canvas(driver, PICTURE, matte * photo + (1 - matte) * blurred, 0.5)


@pytest.mark.one_browser
def test_a_click_finds_the_nearest_of_30_photos(driver, host):
    host.put_folder("search/dinov2", folder_files("embedder"))
    visitor = Visitor(driver, f"{host.url}search/")
    colours = np.random.default_rng(0).integers(0, 256, (30, 3))
    photos = [(f"{n}.png", list(png(np.full((30, 40, 3), one)))) for n, one in enumerate(colours)]
    visitor.js(
        """const dataTransfer = new DataTransfer();
        for (const [name, bytes] of args) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));""",
        *photos,
    )
    visitor.sees(".gallery span", "29.png")
    assert visitor.texts(".gallery span") == [name for name, _ in photos]
    vectors = colours - 127.5
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for clicked in (3, 28):
        cosines = vectors @ vectors[clicked]
        nearest = np.argsort(-cosines)[1:6]
        visitor.find(f".gallery li:nth-child({clicked + 1}) button").click()
        visitor.sees(".further span", f"^{nearest[0]}.png: {cosines[nearest[0]]:.2f}")
        assert visitor.texts(".further span") == [f"{n}.png: {cosines[n]:.2f}" for n in nearest]
    visitor.check_tidy()


def assert_outlined(driver, photo, quads):
    """The picture is the photo, with a line along each side of each quad, and nothing far away."""
    wait_for_canvas(driver, PICTURE, photo, 15)
    changed = abs(picture_on(driver, PICTURE) - photo).max(axis=2) > 30
    far = np.ones_like(changed)
    for quad in quads:
        for share in (0.5, 0.8):
            for x, y in np.rint(quad + share * (np.roll(quad, -1, axis=0) - quad)).astype(int):
                assert changed[y - 2 : y + 2, x - 2 : x + 2].any(), f"there is no line at {x}, {y}"
        (left, top), (right, bottom) = np.int32([quad.min(0) - 40, quad.max(0) + 40]).clip(0)
        far[top:bottom, left:right] = False
    assert not (changed & far).any()


@pytest.mark.full
@pytest.mark.one_browser
def test_the_detector_marks_its_example(driver, host):
    host.put_folder("detect/detr", folder_files("DETR"))
    Visitor(driver, f"{host.url}detect/")
    boxes = np.array([[0.15, 0.2, 0.45, 0.6], [0.5, 0.5, 0.999, 0.9]])  # as fractions
    assert_outlined(driver, PHOTO, boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]] * PHOTO.shape[1::-1])


@pytest.mark.full
@pytest.mark.one_browser
def test_the_classifier_labels_its_example_and_a_photo(driver, host):
    host.put_folder("classify/model", folder_files("mean colour"))
    visitor = Visitor(driver, f"{host.url}classify/")
    visitor.sees(".bars li:first-child", "red")
    drop(driver, "blue.png", png(np.full((9, 9, 3), (0, 0, 255))))
    visitor.sees(".bars li:first-child", rf"blue\s*{100 * np.e / (np.e + 2 / np.e):.1f}%")


@pytest.mark.full
@pytest.mark.one_browser
def test_the_reader_reads_and_outlines_tilted_and_upright_lines(driver, host):
    host.put("read/det.onnx", graph("text detector"))
    host.put("read/rec.onnx", graph("text recogniser"))
    host.put("page.jpg", png(page := np.asarray(printed([*LINES, ("", (620, 560), 0)]))))
    visitor = Visitor(driver, f"{host.url}read/")
    assert visitor.sees(".text", "é") == "\n".join(text for text, _, _ in LINES)
    quads = []  # the last bar has no text, and so no outline
    for text, centre, degrees in LINES:
        length, thickness = 2 * half_length(text) + 1, THICKNESS + 1  # Pillow inks the edges too
        margin = 1.6 * length * thickness / (2 * (length + thickness))
        reach = length / 2 + margin
        quads.append(rectangle(centre, degrees, -reach, reach, thickness / 2 + margin) + 0.5)
    assert_outlined(driver, page, quads)
    drop(driver, "blank.png", png(np.full((64, 96, 3), 255)))
    visitor.sees(".text", "No text was found")
