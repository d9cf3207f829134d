"""Session in a built site: files beside a model, threads, and a worker of its own."""

import time

import pytest

from tests.apps.session_site import opened, session_app
from tests.harness.drivers import run_js, start_browser
from tests.harness.sites import build_site, hosting, plain_host

pytestmark = pytest.mark.usually_in("chromium")

JOSTLED = [1, 2, 3] * 3 + [4, None, 5]
GPU_FIRST = {"providers": ["webgpu", "wasm"]}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    app = session_app(tmp_path_factory.mktemp("sessions"))
    return build_site(app, app.with_name("site"), "--isolate")


@pytest.fixture(scope="module")
def call(driver, site):
    """On a host that sends the headers of the site's `_headers`."""
    _, *lines = (site / "_headers").read_text().strip().splitlines()
    headers = dict(line.strip().split(": ") for line in lines)
    with hosting(site, headers) as server:
        yield opened(driver, server.site_url)


def test_weights_come_from_beside_the_model_with_progress_and_past_the_heap(driver, call, site):
    found = call("at_start")
    assert found["y"] == [2 * i + 0.5 for i in range(64)]
    assert found["inputs"] == {"x": ["float32", [64]]}
    assert found["peak"] < 2e6
    total = (
        sum((site / "models" / name).stat().st_size for name in ("two files.onnx", "b.bin")) + 256
    )
    loaded = [step[0] for step in found["steps"]]
    assert loaded == sorted(loaded)
    assert len({*loaded}) > 3
    assert found["steps"][-1] == [total, total]

    steps = run_js(driver, "return steps")
    fractions = [step["fraction"] for step in steps]
    assert fractions == sorted(fractions)
    assert (steps[-2]["loaded"], steps[-2]["message"]) == (
        total,
        "Loading a model: 24.0 of 24.0 MB",
    )
    assert 0.9 < fractions[-2] < fractions[-1] == 1


def test_a_model_cannot_name_a_file_outside_its_folder(call):
    with pytest.raises(AssertionError, match="outside its folder"):
        call("load", "escaping.onnx", {})


def test_threads(driver, call):
    cores = min(run_js(driver, "return navigator.hardwareConcurrency"), 4)
    assert call("at_start")["threads"] == cores
    _, threads, (warning,) = call("load", "slow.onnx", {"threads": cores + 1})
    assert (threads, "first session" in warning) == (cores, True)
    assert call("jostle", {}, 64) == ["wasm", JOSTLED]


def test_python_goes_on_beside_a_worker(call):
    assert call("load", "slow.onnx", {"worker": True, "threads": 3}) == ["wasm", 3, []]
    ticks, level = call("ticks_during_a_run")
    assert (ticks > 3, level) == (True, 7)  # in Python's own thread, it would be 1
    call("close")
    call("load", "odd.onnx", {"worker": True, "threads": 1})
    assert call("strings") == [["é", "b"]]
    call("close")
    assert call("jostle", {"worker": True, "threads": 1}, 128) == ["wasm", JOSTLED]
    with pytest.raises(AssertionError, match=r"cannot load models/b\.bin as an ONNX model"):
        call("load", "b.bin", {"worker": True})


@pytest.mark.full
def test_with_no_headers_and_no_adapter_it_warns_and_downloads_no_more(site):
    with start_browser("chromium", ("--disable-gpu",)) as driver, plain_host(site) as server:
        call = opened(driver, server.url)
        assert call("load", "slow.onnx", {}) == ["wasm", 1, []]
        provider, threads, warnings = call("load", "slow.onnx", GPU_FIRST | {"threads": 2})
        assert (provider, threads) == ("wasm", 1)
        for words in ("no WebGPU adapter", "--isolate"):
            assert sum(words in warning for warning in warnings) == 1
        assert not [path for path in server.sent if "ort.webgpu" in path or "asyncify" in path]

        def wait_for_workers(count):
            deadline = time.monotonic() + 20
            while count != sum(
                t["type"] == "worker"
                for t in driver.execute_cdp_cmd("Target.getTargets", {})["targetInfos"]
            ):
                assert time.monotonic() < deadline
                time.sleep(0.1)

        for _ in range(2):
            call("load", "slow.onnx", {"worker": True})
        wait_for_workers(3)
        call("close")
        wait_for_workers(2)
        run_js(driver, "(await starting).terminate()")
        wait_for_workers(0)
