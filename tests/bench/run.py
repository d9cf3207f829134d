"""`./build.sh bench`: measures pixlift beside its peers, and writes the results into docs/."""

import argparse
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from pixlift.cli import fetch
from pixlift.cli.app import visible_files
from pixlift.cli.runtime import runtime_files
from tests.bench import camera, gpu, models, overlays, report, video, whole
from tests.bench.inputs import write_inputs
from tests.bench.rows import (
    CAMERA_ROWS,
    COST_ROWS,
    KERNEL_ROWS,
    PIPELINE_ROWS,
    SCALING,
    without_webgl,
)
from tests.harness.drivers import SOFTWARE_WEBGL, run_js, start_browser
from tests.harness.server import serving
from tests.harness.sites import wait_for
from tools.browsers import BENCHMARKED
from tools.toolchain import ROOT

PEERS = (
    "@opencvjs/web/lib",
    "pica/dist",
    *(
        f"@tensorflow/tfjs-{part}/dist"
        for part in ("core", "backend-cpu", "backend-wasm", "backend-webgl")
    ),
)
STARTS = 7
TRANSFORMERS = "4.3.2"


def transformers():
    """Fetched alone, as its dependencies are for Node.js and take hundreds of megabytes."""
    return fetch.npm_package("@huggingface/transformers", TRANSFORMERS)


def site(numpy):
    files = visible_files(Path(__file__).with_name("page")) | runtime_files(None, ["video"])
    for folder in PEERS:
        files |= {
            f"peers/{folder}/{path.name}": path
            for path in (ROOT / "node_modules" / folder).iterdir()
        }
    files["peers/transformers.js"] = transformers() / "dist/transformers.min.js"
    stock = [*fetch.npm_package("pyodide", fetch.PYODIDE).iterdir(), numpy]
    return (
        files
        | {f"stock/{path.name}": path for path in stock}
        | {"sample.jpg": ROOT / "web/sample.jpg"}
    )


def compare(driver, row):
    """One result for each of the row's peers."""
    rivals = [(peer.library, variant) for peer in row.peers for variant in peer.variants]
    answer = run_js(driver, "return bench.compare(args[0])", row._asdict() | {"rivals": rivals})
    times, differences = answer["times"], answer["differences"]
    for peer in row.peers:
        names = [f"{peer.library} {variant}".strip() for variant in peer.variants]
        for name in names if peer.tolerance is not None else ():
            assert differences[name][0] <= peer.tolerance, (row.title, name, differences[name])
        best = min(names, key=times.get)
        result = report.Comparison(
            row, peer, best, times[best], times["pixlift"], times["floor"], differences.get(best)
        )
        print(" ", *result.cells(), result.verdict(), sep="  ", flush=True)
        yield result


@contextmanager
def bench_page(browser, url, flags):
    with start_browser(browser, flags) as driver:
        driver.set_script_timeout(500)
        driver.get(url)
        wait_for(driver, "!!window.bench")
        yield driver


def start_up(driver, url, numpy):
    times = {"start.html": [], f"stock.html?{numpy.name}": []}
    for _ in range(STARTS):
        for page, found in times.items():
            driver.get("about:blank")
            time.sleep(1)  # for the last page's threads to end
            driver.get(url + page)
            waiting = "while (!window.finished) await new Promise((r) => setTimeout(r, 50)); return finished"
            found.append(run_js(driver, waiting))
    return [statistics.median(found) for found in times.values()]


def measure(browser, url, numpy, only):
    def compare_all(rows):
        wanted = (r for r in rows if any(w in f"{r.call} on {r.backend}" for w in only or [""]))
        return [result for row in wanted for result in compare(driver, row)]

    # With software WebGL, Chromium would read every canvas back from a simulated GPU.
    with bench_page(browser, url, ("--disable-gpu",)) as driver:
        name = f"{browser.capitalize()} {driver.capabilities['browserVersion'].split('.')[0]}"
        print(name, flush=True)
        found = {"name": name, "frames": compare_all(CAMERA_ROWS), "costs": compare_all(COST_ROWS)}
        found["pipelines"] = compare_all(PIPELINE_ROWS)
    has_gpu = browser == "chromium" and gpu.hardware_adapter()
    with bench_page(browser, url, gpu.HARDWARE_WEBGPU if has_gpu else SOFTWARE_WEBGL) as driver:
        found["renderer"] = run_js(driver, "return bench.renderer()")
        in_software = report.is_software(found["renderer"])
        found["kernels"] = compare_all(without_webgl(KERNEL_ROWS) if in_software else KERNEL_ROWS)

        def alone(calls, repeat=1):
            return run_js(driver, "return bench.alone(...args)", calls, repeat)

        others = {
            "tiny": lambda: alone(["crop tiny"], 200)[0]["time"],
            "small": lambda: alone(["small boxes"])[0]["time"] / 10_000,
            "suppress": lambda: alone(["suppress"], 10)[0]["time"],
            "track": lambda: run_js(driver, "return bench.tracker()"),
            "labels": lambda: alone(["labels"])[0]["peak"],
            "scaling": lambda: [(title, *alone(calls, 3)) for title, *calls in SCALING],
            "worker": lambda: run_js(driver, "return bench.workerCall()"),
            "start": lambda: start_up(driver, url, numpy),
        }
        for key, take in others.items():
            if not only or key in only:
                found[key] = take()
                print(" ", key, found[key], flush=True)
    if browser == "chromium" and (not only or "camera" in only):
        found["camera"] = camera.measure(url)
        print("  camera", found["camera"], flush=True)
    if browser == "chromium" and (not only or "models" in only):
        found["models"] = models.measure()
        print("  models", found["models"], flush=True)
    if not only or "read_video" in only:
        found["video"] = video.measure(browser, url)
        print("  read_video", found["video"], flush=True)
    return found


def parse(arguments=None):
    parser = argparse.ArgumentParser(prog="./build.sh bench")
    parser.add_argument("--browser", action="append", choices=BENCHMARKED)
    parser.add_argument(
        "--only", action="append", help='print the rows that match. Only "overlay" writes its table'
    )
    parser.add_argument(
        "--pipelines", action="store_true", help="whole pipelines, with real models"
    )
    parser.add_argument("--gpu", action="store_true", help="from a frame to the screen, on WebGPU")
    return parser.parse_args(arguments)


def main():
    arguments = parse()
    if arguments.gpu:
        gpu.measure(transformers(), arguments.only)
        return
    if arguments.pipelines:
        whole.measure(transformers())
        return
    if "chromium" in arguments.browser and "overlay" in (arguments.only or ["overlay"]):
        overlays.measure()
    if arguments.only == ["overlay"]:
        return
    numpy = fetch.pyodide_wheel("numpy", fetch.NUMPY)
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(
            site(numpy) | write_inputs(Path(folder)) | video.write_clip(Path(folder))
        ) as server,
    ):
        results = [measure(name, server.url, numpy, arguments.only) for name in arguments.browser]
    if not arguments.only:
        report.print_budgets(results)
        report.write(results)


if __name__ == "__main__":
    main()
