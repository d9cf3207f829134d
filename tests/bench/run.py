"""`./build.sh bench`: measures pixlift beside its peers, and writes the results into docs/."""

import argparse
import statistics
from pathlib import Path

from pixlift.cli import fetch
from pixlift.cli.app import visible_files
from pixlift.cli.runtime import runtime_files
from tests.bench import report
from tests.bench.rows import ROWS, SCALING
from tests.harness.drivers import run_js, start_browser
from tests.harness.server import serving
from tests.harness.sites import wait_for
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
CAMERA_FRAMES = 2000


def site(numpy):
    files = visible_files(Path(__file__).with_name("page")) | runtime_files(None, onnx=False)
    for folder in PEERS:
        files |= {
            f"peers/{folder}/{path.name}": path
            for path in (ROOT / "node_modules" / folder).iterdir()
        }
    stock = [*fetch.npm_package("pyodide", fetch.PYODIDE).iterdir(), numpy]
    return (
        files
        | {f"stock/{path.name}": path for path in stock}
        | {"sample.jpg": ROOT / "web/sample.jpg"}
    )


def compare(driver, row):
    """One result for each of the row's peers."""
    rivals = [(peer.library, variant) for peer in row.peers for variant in peer.variants]
    question = {"call": row.call, "backend": row.backend, "rivals": rivals, "bytes": row.bytes}
    answer = run_js(driver, "return bench.compare(args[0])", question)
    times = answer["times"]
    for peer in row.peers:
        names = [f"{peer.library} {variant}".strip() for variant in peer.variants]
        for name in names:
            difference = answer["differences"][name]
            assert difference <= peer.tolerance, f"{row.title}: {name} is {difference} away from us"
        best = min(names, key=times.get)
        result = report.Comparison(row, peer, best, times[best], times["pixlift"], times["floor"])
        print(" ", *result.cells(), flush=True)
        yield result


def start_up(driver, url, numpy):
    times = {"start.html": [], f"stock.html?{numpy.name}": []}
    for _ in range(STARTS):
        for page, found in times.items():
            driver.get("about:blank")
            driver.get(url + page)
            waiting = "while (!window.finished) await new Promise((r) => setTimeout(r, 50)); return finished"
            found.append(run_js(driver, waiting))
    return [statistics.median(found) for found in times.values()]


def resident_bytes(pid):
    """Of a process and all of its descendants."""
    children = [
        child
        for path in Path(f"/proc/{pid}/task").glob("*/children")
        for child in path.read_text().split()
    ]
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 + sum(
        map(resident_bytes, children)
    )


def camera(url):
    """The page's processor time for each frame, and memory after 200 frames and at the end."""
    with start_browser(
        "chromium", ("--disable-gpu", "--use-fake-device-for-media-stream=fps=60")
    ) as driver:
        driver.set_script_timeout(500)
        driver.get(f"{url}camera.html")
        wait_for(driver, "!!window.watch")
        driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        states = []
        for count in (200, CAMERA_FRAMES):
            state = run_js(driver, "return watch(args[0])", count)
            metrics = driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
            state["busy"] = next(
                metric["value"] for metric in metrics if metric["name"] == "TaskDuration"
            )
            states.append(state | {"resident": resident_bytes(driver.service.process.pid)})
    return {
        "page": (states[1]["busy"] - states[0]["busy"]) * 1000 / CAMERA_FRAMES,
        "states": states,
    }


def measure(browser, url, numpy, only):
    found = {}
    with start_browser(browser) as driver:
        driver.set_script_timeout(500)
        driver.get(url)
        wait_for(driver, "!!window.bench")
        found["name"] = (
            f"{browser.capitalize()} {driver.capabilities['browserVersion'].split('.')[0]}"
        )
        found["renderer"] = run_js(driver, "return bench.renderer()")
        print(found["name"], flush=True)
        rows = [
            row
            for row in ROWS
            if any(word in f"{row.call} on {row.backend}" for word in only or [""])
        ]
        found["comparisons"] = [result for row in rows for result in compare(driver, row)]

        def alone(calls, repeat=1):
            return run_js(driver, "return bench.alone(...args)", calls, repeat)

        others = {
            "tiny": lambda: alone(["crop tiny"], 200)[0]["time"],
            "suppress": lambda: alone(["suppress"], 10)[0]["time"],
            "scaling": lambda: [(title, *alone(calls, 3)) for title, *calls in SCALING],
            "worker": lambda: run_js(driver, "return bench.workerCall()"),
            "start": lambda: start_up(driver, url, numpy),
        }
        for key, take in others.items():
            if not only or key in only:
                found[key] = take()
                print(" ", key, found[key], flush=True)
    if browser == "chromium" and (not only or "camera" in only):
        found["camera"] = camera(url)
        print("  camera", found["camera"], flush=True)
    return found


def main():
    parser = argparse.ArgumentParser(prog="./build.sh bench")
    parser.add_argument("--browser", action="append", choices=("chromium", "firefox"))
    parser.add_argument("--only", action="append", help="print the rows that match; write nothing")
    arguments = parser.parse_args()
    numpy = fetch.pyodide_wheel("numpy", fetch.NUMPY)
    with serving(site(numpy)) as server:
        results = [measure(name, server.url, numpy, arguments.only) for name in arguments.browser]
    if not arguments.only:
        report.write(results)


if __name__ == "__main__":
    main()
