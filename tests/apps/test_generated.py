"""The page that pixlift.ui generates, used as a visitor does. Most tests share one start of Python."""

import base64
import io
import re
from pathlib import Path
from urllib.parse import unquote

import av
import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from tests.apps.pages import (
    Host,
    drop,
    picture_on,
    unplug_camera,
    wait_for_canvas,
    wait_for_new_pictures,
)
from tests.apps.visitor import SHOWN, SMALL_CAMERA, Visitor
from tests.harness.manual import SAMPLES
from tests.harness.model_folders import folder_files, write_folder
from tests.harness.samples import FIXTURES, noise
from tests.harness.sites import build_site, hosting, wait_for

EXAMPLE, *FURTHER = [s.code for s in SAMPLES if (s.page, s.language) == ("pages.md", "python")]
MARKUP = "<img src=x id=injected>"
PHOTO = noise((30, 40, 3))
GREYS = range(60, 180, 20)  # a frame for each, 40 ms apart


def png(pixels, **options):
    Image.fromarray(np.uint8(pixels)).save(saved := io.BytesIO(), "png", **options)
    return saved.getvalue()


def clip(*, is_from_a_phone=False):
    """A phone's has sound, and is stored on its side. Either is shown as 240 by 320."""
    height, width = (320, 240) if is_from_a_phone else (240, 320)
    with av.open(saved := io.BytesIO(), "w", "mp4") as file:
        video = file.add_stream("libx264", rate=25, width=width, height=height)
        if is_from_a_phone:
            video.set_display_rotation(-90)
            sound = file.add_stream("aac", rate=48_000, layout="mono")
        for grey in GREYS:
            pixels = np.full((height, width, 3), grey, np.uint8)
            file.mux(video.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(video.encode())
        if is_from_a_phone:
            tone = np.float32(np.sin(np.arange(1920 * len(GREYS))[None] / 20) / 2)
            samples = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
            samples.rate, samples.pts = 48_000, 0
            file.mux([*sound.encode(samples), *sound.encode()])
    return saved.getvalue()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    app = tmp_path_factory.mktemp("generated") / "app"
    tabs = "\n".join([Path(__file__).with_name("generated_app.py").read_text(), *FURTHER])
    write_folder(app, {"app.py": EXAMPLE.encode(), "tabs/app.py": tabs.encode()})
    write_folder(app / "tabs", {"my photo.png": png(PHOTO), "style.css": b"h1 { color: red }"})
    write_folder(app / "detr", folder_files("DETR"))
    with hosting(build_site(app, app.with_name("site"))) as hosted:
        hosted.folder = app.with_name("site")
        yield hosted


@pytest.fixture(scope="module")
def tabs(driver, server):
    (visitor := Visitor(driver, f"{server.site_url}tabs/")).js(SMALL_CAMERA)
    return visitor


@pytest.fixture
def visitor(tabs):
    yield tabs
    tabs.check_tidy()


def saved_picture(visitor):
    visitor.js(
        "window.link = null; HTMLAnchorElement.prototype.click = function () { window.link = this }"
    )
    visitor.press("Save picture")
    name = wait_for(visitor.driver, "window.link?.download")
    data = visitor.js(
        """const { href } = window.link, blob = blobs.get(href);
        URL.revokeObjectURL(href);
        return new Uint8Array(await blob.arrayBuffer()).toBase64();"""
    )
    return name, np.asarray(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGBA"))


def frames_of(content):
    with av.open(io.BytesIO(content)) as file:
        return [(f.time, f.to_ndarray(format="rgb24")) for f in file.decode(video=0)]


@pytest.mark.one_browser
def test_a_photo_is_offered_dropped_or_pasted_and_failures_say_what_to_do(visitor, driver):
    visitor.sees(".text", r"\(30, 40, 3\) None index None")
    wait_for_canvas(driver, f"{SHOWN} .photo", PHOTO, 0)
    assert visitor.texts(".about p") == [f"{MARKUP} stays text."]
    assert (
        visitor.js("return getComputedStyle(document.querySelector('h1')).color")
        == "rgb(255, 0, 0)"
    )

    heic = (FIXTURES / "images/photo.heic").read_bytes()
    for name, content, words in (
        (f"{MARKUP} 照片🙂.jpg", b"some notes", "cannot decode"),
        ("empty.png", b"", "empty"),
        ("empty.mp4", b"", "empty"),
        ("IMG_1.HEIC", heic, "add --heic"),
    ):
        drop(driver, name, content)
        error = visitor.sees(".error", name[-9:])
        assert "Choose a JPEG" in error
        assert name in error
        assert words in error.replace(name, "")
        assert visitor.texts(".text") == []
    visitor.press("lost.png")
    assert "404" in visitor.sees(".error", "The site lacks a file")
    drop(driver, "clear.png", png(np.zeros((5, 6, 4))))
    wait_for_canvas(driver, f"{SHOWN} .photo", np.full((5, 6), 255), 0)

    (turned := Image.Exif())[0x0112] = 6
    visitor.js(
        """const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(args[0])], "pasted.png"));
        dispatchEvent(Object.assign(new Event("paste"), { clipboardData }));""",
        list(png(PHOTO, exif=turned)),
    )
    wait_for_canvas(driver, f"{SHOWN} .photo", np.rot90(PHOTO, -1), 0)
    assert not visitor.find(".error").is_displayed()

    visitor.type("Level", "13")
    traceback = visitor.sees(".error pre", "ZeroDivisionError")
    assert re.findall(r'File "(.*?)"', traceback) == ["app.py"]
    assert "return 1 / 0" in traceback
    visitor.type("Level", "51")
    wait_for_canvas(driver, f"{SHOWN} .picture", np.full((20, 30), 51), 2)
    name, pixels = saved_picture(visitor)
    assert name == "pasted-photo.png"
    assert (pixels[..., 3] == 51).all()
    visitor.type("Level", "")


@pytest.mark.one_browser
def test_a_click_is_in_the_pictures_pixels_and_can_be_made_by_keys(visitor, driver):
    visitor.press("my photo.png")
    visitor.sees(".text", r"\(30, 40, 3\) None")
    frame = visitor.find(".frame")
    visitor.js("scrollTo(0, 0)")
    scale = frame.size["width"] / 40
    assert scale > 5
    offset = round((10.5 - 20) * scale), round((22.5 - 15) * scale)
    ActionChains(driver, duration=0).move_to_element_with_offset(frame, *offset).click().perform()
    visitor.sees(".text", r"\(10, 22\)")
    frame.send_keys(Keys.RIGHT, *[Keys.DOWN] * 10)
    visitor.sees(".text", r"\(11, 29\)")
    drop(driver, "other.png", png(PHOTO[:9]))
    visitor.sees(".text", r"\(9, 40, 3\) None")


@pytest.mark.one_browser
def test_the_camera_and_its_recording_outlive_an_error_and_it_says_why_it_stopped(visitor, driver):
    visitor.press("Use the camera")
    visitor.sees(".text", r"index [1-9]")
    assert visitor.find(".frame video").is_displayed()
    visitor.type("Level", "255")
    wait_for_canvas(driver, f"{SHOWN} .picture", np.full((20, 30), 255), 0)
    visitor.press("Record")
    visitor.sees(".state", "frames a second")
    visitor.type("Level", "13")
    visitor.sees(".error", "ZeroDivisionError")
    visitor.type("Level", "255")
    visitor.sees(".text", r"index [3-9]")
    unplug_camera(driver)
    visitor.sees(".error", "Check that no other app is using it")
    times = [time for time, _ in frames_of(visitor.saved(".recorded")[1])]
    assert np.diff(times).max() > 0.9  # the wait after the error, with frames on both sides of it
    visitor.type("Level", "")

    for name, advice in (("NotFoundError", "No camera was"), ("NotAllowedError", "Allow it for")):
        visitor.js(
            "window.permission = { then: (_, no) => no(new DOMException('', args[0])) }", name
        )
        visitor.press("Use the camera")
        visitor.sees(".error", advice)
    visitor.js("delete window.permission")


@pytest.mark.one_browser
def test_each_control_gives_its_type_and_each_result_is_shown_as_text(visitor, driver):
    visitor.press("Photo")
    driver.switch_to.active_element.send_keys(Keys.RIGHT)
    assert (
        visitor.sees(".text", "right")
        == f"(0.125, 2, False, '{MARKUP}', 'right', <Channel.GREEN: 1>)"
    )
    assert driver.switch_to.active_element.text == f"{MARKUP} 控件 🎛"
    assert unquote(driver.current_url).endswith("#控件")
    assert visitor.texts(".bars span") == [MARKUP, "75.0%", "dog", "25.0%"]
    cells = ["label", "score", "box", MARKUP, "0.50", "0, 2, 30, 40", MARKUP, "0.5"]
    assert visitor.texts(":is(th, td)") == cells

    visitor.type("Count", "1.5")
    visitor.sees(".state", "Count needs a whole number")
    visitor.type("Count", "7")
    visitor.control("Share").send_keys(Keys.END)
    visitor.control("Loud").click()
    visitor.type("Word", "é")
    Select(visitor.control("Side")).select_by_visible_text("left")
    Select(visitor.control("Channel")).select_by_visible_text("Red")
    assert visitor.sees(".text", "RED") == "(1.0, 7, True, 'é', 'left', <Channel.RED: 0>)"
    assert visitor.saved(".results") == (f"{MARKUP}.txt", "é".encode())


@pytest.mark.one_browser
def test_a_plain_slow_function_skips_the_values_in_between_and_cancel_says_that_it_waits(visitor):
    visitor.press("Slow")
    visitor.sees(".text", "value 0 ")
    seconds = visitor.js(
        """const start = performance.now();
        for (let value = 1; value <= 60; value++) {
          Object.assign(args[0], { value }).dispatchEvent(new Event("input"));
          await new Promise((resolve) => setTimeout(resolve, 15));
        }
        return (performance.now() - start) / 1000;""",
        visitor.control("Value"),
    )
    # The first run, those that fit into the drag, and the last.
    assert int(visitor.sees(".text", "value 60 ").split()[3]) <= 3 + seconds / 0.2
    visitor.control("Value").send_keys(Keys.END)
    visitor.press("Cancel")
    visitor.sees(".state", "Cancelling")
    visitor.sees(".state", "Cancelled")
    assert "value 60 " in visitor.texts(".text")[0]


@pytest.mark.one_browser
def test_a_generators_items_replace_one_another_until_it_is_cancelled(visitor):
    visitor.press("Endless")
    visitor.sees(".state", r"\d+ of 10000, about .* left")
    assert visitor.texts(".text") == ["second, closed 0 times"]
    assert visitor.texts("[role=status]") in ([""], ["Running"])
    visitor.press("Cancel")
    visitor.press("Run again")
    visitor.sees(".text", "closed 1 times")
    visitor.press("Cancel")


@pytest.mark.one_browser
def test_a_video_file_has_a_preview_and_cancel_keeps_the_one_from_before(visitor, driver):
    visitor.press("Slow video")
    visitor.js("args[0].onclick = () => !(window.wasAsked = true)", visitor.find("[type=file]"))
    visitor.find(".hint").click()
    assert visitor.js("return wasAsked")
    drop(driver, "clip.mp4", clip())
    visitor.sees(".state", r"Frame \d+ of 6, [\d.]+ frames a second, about \d+ s left")
    assert np.ptp(preview := picture_on(driver, f"{SHOWN} .picture")) < 3
    assert 255 - GREYS[-1] - 3 < preview.mean() < 255 - GREYS[0] + 3
    visitor.type("Seconds", "0")
    _, content = visitor.saved(".stage")
    means = [pixels.mean() for _, pixels in frames_of(content)]
    np.testing.assert_allclose(means, np.subtract(255, GREYS), atol=4)
    assert visitor.texts(".text") == ["frame 5"]
    visitor.type("Seconds", "1")
    visitor.sees(".state", "Frame 1 of")
    visitor.press("Cancel")
    assert visitor.saved(".stage")[1] == content


@pytest.mark.one_browser
def test_the_guides_gallery_and_time_lapse(visitor, driver, tmp_path):
    visitor.press("Darkest first")
    visitor.sees(".state", "Choose photos to begin")
    for name, pixels in (("light.png", PHOTO // 2 + 128), ("dark.png", PHOTO // 2)):
        (tmp_path / name).write_bytes(png(pixels))
    visitor.control("Choose photos").send_keys(f"{tmp_path}/light.png\n{tmp_path}/dark.png")
    visitor.press("light.png")
    assert visitor.texts(".gallery span") == ["dark.png", "light.png"]
    wait_for(driver, "document.querySelector('.gallery img').naturalWidth === 40")
    wait_for_canvas(driver, f"{SHOWN} .further canvas", PHOTO // 2 + 128, 0)

    drop(driver, "notes.png", b"no picture")
    assert "cannot decode notes.png" in visitor.sees(".error", "Choose another")

    visitor.press("Time lapse")
    drop(driver, "notes.mp4", b"no video")
    assert "not an MP4" in visitor.sees(".error", "Choose another")
    drop(driver, "clip.mp4", clip())
    means = [pixels.mean() for _, pixels in frames_of(visitor.saved(".stage")[1])]
    np.testing.assert_allclose(means, GREYS[::4], atol=4)


@pytest.mark.one_browser
def test_a_missing_model_says_what_to_run_and_a_failed_download_can_be_tried_again(
    visitor, server, monkeypatch, tmp_path
):
    visitor.press("Fetching")
    Select(visitor.control("What")).select_by_visible_text("a model")
    assert "run: pixlift export" in visitor.sees(".error", "detr has no config.json")
    with Host(server, monkeypatch, tmp_path).failing("my photo.png", 503):
        Select(visitor.control("What")).select_by_visible_text("a photo")
        visitor.sees(".error", "Check your connection")
    visitor.press("Run again")
    visitor.sees(".text", "40")
    assert not visitor.find(".error").is_displayed()


@pytest.mark.one_browser
def test_the_camera_photos_and_videos_leave_nothing_behind(visitor, driver):
    def footprint(turn):
        visitor.press("Memory")  # which also stops the camera
        assert not visitor.js("return streams.some((stream) => stream.active)")
        visitor.type("Turn", str(turn))
        return map(int, visitor.sees(".text", f"turn {turn}:").split()[2:])

    def use(frames, files):
        visitor.press("Edits")
        for number in range(files):
            drop(driver, "clip.mp4", video)
            visitor.saved(".stage")
            drop(driver, "photo.png", png(np.full((600 + number, 800), 128)))
            wait_for(
                driver, f"document.querySelector('{SHOWN} .picture').height === {600 + number}"
            )
        visitor.press("Use the camera")
        wait_for(driver, f"document.querySelector('{SHOWN} .text')?.innerText.slice(6) >= {frames}")

    video = clip()
    visitor.js(
        """window.pictures = [];
        window.VideoFrame = new Proxy(VideoFrame, {
          construct: (target, given) => pictures[pictures.push(new target(...given)) - 1],
        });
        const { get } = Object.getOwnPropertyDescriptor(MessageEvent.prototype, "data");
        Object.defineProperty(MessageEvent.prototype, "data", {
          get() {
            const data = get.call(this);
            pictures.push(...(data?.attachments ?? []).filter((one) => one instanceof ImageBitmap));
            return data;
          },
        });"""
    )
    footprint(1)
    use(frames=3, files=1)
    _, _, heap, proxies, frames = footprint(2)
    use(frames=20, files=3)
    seen, still_open, heap_after, proxies_after, frames_after = footprint(3)
    assert (seen > 23, still_open, heap_after) == (True, 0, heap)
    assert proxies_after <= proxies + 2  # those of the call before may be in flight
    assert frames_after <= frames
    made, still_open = visitor.js(
        "return [pictures.length, pictures.filter((one) => one.width || one.codedWidth).length]"
    )
    assert (made > 3 * 23, still_open) == (True, 0)
    assert visitor.js("return [...blobs.values()].filter((blob) => !blob.size).length") == 0


@pytest.mark.one_browser
def test_every_tab_fits_a_phone_and_the_source_is_offered(visitor, driver):
    assert not visitor.js("return document.querySelector('details').open")
    driver.find_element("css selector", "summary").click()
    wait_for(driver, "document.querySelector('.source pre').innerText.includes('def time_lapse')")
    driver.set_window_size(500, 900)  # the least that a window can be
    visitor.js("document.body.style.width = '360px'")
    for tab in driver.find_elements("css selector", "[role=tab]"):
        tab.click()
        assert visitor.js("return document.body.scrollWidth") == 360, tab.text
    driver.set_window_size(1280, 900)


# The tests from here on leave the page that those above share.


@pytest.mark.one_browser
def test_a_start_that_fails_says_why(driver, server, monkeypatch, tmp_path):
    with Host(server, monkeypatch, tmp_path).failing("pyodide-lock.json", 503):
        driver.get(server.site_url)
        error = wait_for(driver, "document.querySelector('.error')?.innerText")
    assert "Check your connection" in error
    assert "Reload" in error
    driver.get((server.folder / "index.html").as_uri())
    wait_for(driver, "document.body.innerText.includes('needs a web server')")


def test_the_example_runs_on_a_photo_the_camera_and_a_video_file(driver, server):
    def has_box(pixels, grey):
        """The stand-in's likeliest object has its lower edge at these fractions of any picture."""
        height, width = pixels.shape[:2]
        edge = pixels[round(0.6 * height), round(0.2 * width) : round(0.4 * width)]
        return (abs(edge - float(grey)).max(axis=1) > 25).all()

    def drop_early():
        wait_for(driver, "!!document.querySelector('footer')")
        drop(driver, "grey.png", png(grey))

    grey = np.full((240, 320, 3), 128)
    visitor = Visitor(driver, server.site_url, drop_early)
    assert driver.title == "Find objects"
    assert re.search(r"Loading a model\s+[\d.]+ of [\d.]+ MB", visitor.js("return loadings.join()"))
    visitor.sees(".models", r"Model on the CPU \(wasm\), 1 thread")
    assert has_box(saved_picture(visitor)[1][..., :3], 128)
    visitor.control("Threshold").send_keys(Keys.END)
    wait_for_canvas(driver, ".picture", grey, 0)
    visitor.control("Threshold").send_keys(*[Keys.LEFT] * 30)

    visitor.js(SMALL_CAMERA)
    visitor.press("Use the camera")
    visitor.sees(".state", "frames a second")
    visitor.press("Switch camera")
    wait_for(driver, "streams.length === 2 && streams[1].active && !streams[0].active")
    visitor.sees(".state", "frames a second")
    visitor.press("Record")
    wait_for_new_pictures(driver, ".picture")
    visitor.press("Stop the camera")
    times = [time for time, _ in frames_of(visitor.saved(".recorded")[1])]
    assert times[0] == 0 < times[1]
    assert not visitor.js("return streams.some((stream) => stream.active)")

    drop(driver, "my clip.mp4", clip(is_from_a_phone=True))
    name, content = visitor.saved(".stage")
    assert name == "my clip-find_objects.mp4"
    for number, ((time, pixels), level) in enumerate(zip(frames_of(content), GREYS, strict=True)):
        assert time == pytest.approx(number / 25, abs=0.002)
        assert has_box(pixels, level)
        assert np.median(pixels) == pytest.approx(level, abs=4)
    with av.open(io.BytesIO(content)) as file:
        assert max(part.to_ndarray().max() for part in file.decode(audio=0)) > 0.4
    wait_for(driver, "document.querySelector('.player video').videoWidth === 320")
    visitor.check_tidy()
    driver.get("about:blank")
