"""WebGPU as the default, in a built site. The software adapter is disguised as hardware."""

import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.apps.pages import drop, picture_on, wait_for_new_pictures
from tests.apps.session_site import opened, session_app
from tests.apps.visitor import SMALL_CAMERA, Visitor
from tests.harness import families
from tests.harness.drivers import SOFTWARE_WEBGPU, start_browser
from tests.harness.environments import GPU_SPY
from tests.harness.model_folders import folder_files, graph, write_folder
from tests.harness.sites import build_site, plain_host, wait_for

APP = Path(__file__).with_name("webgpu_app.py")
DISGUISE = f"globalThis.ADAPTER = 'hardware';\n{GPU_SPY}\n"
PAGE = b"""
import pixlift
from pixlift import ui

model = await pixlift.pipeline("../segformer")

@ui.page
async def segment(frame: pixlift.Frame):
    return frame.annotate(await model(frame))
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    app = session_app(tmp_path_factory.mktemp("webgpu"))
    shutil.copy(APP, app / "app.py")
    write_folder(app, {"page/app.py": PAGE, "models/pool.onnx": graph("pool")})
    families.write_model("segformer", app / "segformer")
    colours = folder_files("mean colour", pixlift={"precisions": ["fp32", "fp16", "int8"]})
    colours |= {f"onnx/model_{name}.onnx": graph("mean colour") for name in ("fp16", "int8")}
    write_folder(app / "colours", colours)
    matting = write_folder(app / "matting", folder_files("matting")) / "preprocessor_config.json"
    small = {"size": {"shortest_edge": 8}, "size_divisibility": 8}
    matting.write_text(json.dumps(json.loads(matting.read_text()) | small))
    site = build_site(app, app.with_name("site"))
    for name in ("worker.js", "model_worker.js"):
        (script,) = site.glob(f"pixlift/worker-*/{name}")
        script.write_text(DISGUISE + script.read_text())
    with plain_host(site) as hosted:
        yield hosted


@pytest.fixture(scope="module")
def driver():
    with start_browser("chromium", SOFTWARE_WEBGPU) as started:
        started.set_window_size(1280, 900)
        started.set_script_timeout(300)
        yield started


@pytest.fixture(scope="module")
def call(driver, server):
    return opened(driver, server.url)


def test_only_hardware_is_the_default_and_only_its_runtime_is_downloaded(call, server):
    for adapter in ("software", "llvmpipe"):
        provider, state = call("provider_on", adapter, {})
        assert (provider, state["state"]) == ("wasm", "unavailable")
        assert "is software" in state["reason"]
    assert not [path for path in server.sent if re.search("/gpu/|ort.webgpu|asyncify", path)]
    assert call("provider_on", "software", {"providers": ["webgpu"]})[0] == "webgpu"
    assert call("provider_on", "hardware", {"providers": ["wasm"]})[0] == "wasm"
    provider, state = call("provider_on", "hardware", {"threads": 3})
    assert (provider, state["state"], state["reason"]) == ("webgpu", "ready", None)
    assert state["adapter"]["architecture"] == "disguised"
    assert state["bytes"]["uploaded"] >= 4 * 3 * 14 * 14


@pytest.mark.parametrize(
    "story",
    [
        ("a_loss_between_calls_loses_none",),
        ("a_failure_during_a_call_loses_none", "submit", "lose"),
        ("a_failure_during_a_call_loses_none", "mapAsync", "lose"),
        ("a_failure_during_a_call_loses_none", "dispatchWorkgroups", "fail"),
        ("weights_that_do_not_fit_load_on_wasm",),
        ("bad_input_leaves_a_model_on_the_gpu",),
        ("a_model_in_a_worker_outlives_its_device",),
    ],
    ids="-".join,
)
def test_when_the_gpu_fails(call, story):
    call(*story)


def test_a_pipeline_goes_from_fp16_to_the_file_that_suits_wasm(call, server):
    assert call("colours", {}) == ["webgpu", "wasm"]
    files = [Path(path).name for path in server.sent if path.startswith("/colours/onnx")]
    assert files == ["model_fp16.onnx", "model_int8.onnx"]
    assert call("colours", {"precision": "int8", "threads": 1}) == ["wasm", "wasm"]


def test_a_pipeline_whose_fp16_does_not_compile_stays_on_the_gpu_in_fp32(call, server):
    before = len(server.sent)
    call("fp16_that_does_not_compile")
    assert "/colours/onnx/model.onnx" in server.sent[before:]


@pytest.mark.full
def test_memory_on_the_gpu_is_flat_over_2000_frames(call):
    """onnxruntime's buffers count too. The pools vary a little with how the frames overlap."""
    first, *later = marks = np.array(call("gpu_memory"))
    assert len(later) == 9
    assert (np.max(later, axis=0) <= 1.25 * first).all(), marks


def test_an_unchanged_app_runs_on_the_gpu_and_goes_on_without_it(driver, server):
    def result_for(name):
        Image.fromarray(families.PHOTOS[0]).save(photo := io.BytesIO(), "png")
        drop(driver, name, photo.getvalue())
        wait_for(driver, "document.querySelector('.picture').width === 131")
        return picture_on(driver, ".picture")

    visitor = Visitor(driver, f"{server.url}page/")
    visitor.js(f"""{SMALL_CAMERA}
        window.widths = [];
        window.drawings = new BroadcastChannel("drawn on the GPU");
        drawings.onmessage = ({{ data }}) => widths.push(data);""")
    on_gpu = result_for("first.png")
    visitor.press("Use the camera")
    visitor.sees(".state", "frames a second")
    wait_for_new_pictures(driver, ".picture")
    visitor.sees(".models", r"Model on the GPU \(WebGPU\)")
    assert {131, 320} <= set(visitor.js("return widths"))

    visitor.js("new BroadcastChannel('lose the device').postMessage(0)")
    visitor.sees(".models", r"Model on the CPU \(wasm\)")
    wait_for_new_pictures(driver, ".picture")
    visitor.press("Stop the camera")
    on_cpu = result_for("second.png")
    assert np.abs(on_cpu - families.PHOTOS[0]).mean() > 10
    assert (np.abs(on_gpu - on_cpu) <= 2).mean() > 0.98
    visitor.check_tidy()
