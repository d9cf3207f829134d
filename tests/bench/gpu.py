"""From a 1080p frame to the screen on WebGPU, beside hand-made JavaScript and transformers.js.

A software adapter runs all the same code, but its times say nothing of a GPU's, and are dropped.
"""

import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from pixlift.cli import fetch
from pixlift.cli.app import visible_files
from pixlift.cli.cache import cached
from pixlift.cli.extras import EXTRAS
from pixlift.cli.runtime import runtime_files
from tests.bench.inputs import write_planes
from tests.bench.report import is_software, table, verdict, write_between
from tests.bench.video import write_clip
from tests.bench.whole import peer_files
from tests.harness.drivers import SOFTWARE_WEBGPU, run_js, start_browser
from tests.harness.lowest import export_python
from tests.harness.server import serving
from tests.harness.sites import wait_for
from tools.toolchain import ROOT

HARDWARE_WEBGPU = (
    *("--enable-gpu", "--ignore-gpu-blocklist", "--enable-unsafe-webgpu", "--use-angle=vulkan"),
    *("--enable-features=Vulkan", "--disable-vulkan-surface"),
    "--enable-webgpu-developer-features",  # or the adapter does not tell its name
)


class Work(NamedTuple):
    folder: str
    title: str
    # Targets, as a peer's time over ours
    by_hand: float
    transformers: float
    over_video: float | None = None


WORKS = (
    Work("mobilenet", "MobileNetV2", 0.8, 1),
    Work("resnet", "ResNet-50", 0.9, 1),
    Work("matte", "A matte, blended", 0.8, 3, 1.1),
    Work("segformer", "SegFormer-B0, overlaid", 0.8, 3, 1.1),
)
LIGHT = ("mobilenet",)  # a software adapter takes minutes over the others, so stand-ins are checked
MOST_BUSY_MS = 4

# The most that each side may differ. Ours is compared with the CPU's path. It has the same input,
# so only the order of sums differs, which can turn a near tie between two classes. The peers are
# compared with ours. They do not antialias, and have the browser's colours, so their input is a few
# levels off, and that moves a mask's edges. transformers.js also picks classes before it stretches.
# Logits are compared by their deviations, in which unrelated ones would be 1.4 apart. A
# wrong stretch, tint or blend would put nearly every pixel over 2 levels.
TOLERANCES = {
    "pixlift": {"logits": 1e-4, "over 2 levels": 0.002},
    "by hand": {"input": 4, "logits": 0.1, "over 2 levels": 0.25},
    "transformers.js": {"input": 4, "logits": 0.2, "over 2 levels": 0.5},
}


class Plan(NamedTuple):
    flags: tuple[str, ...]
    warm_up: int
    rounds: int
    clip_frames: int
    plays: int
    loop_frames: int  # in each of LOOPS loops, for the time of Python's thread


ON_HARDWARE = Plan(HARDWARE_WEBGPU, 30, rounds=101, clip_frames=150, plays=3, loop_frames=50)
IN_SOFTWARE = Plan(SOFTWARE_WEBGPU, 0, rounds=1, clip_frames=2, plays=1, loop_frames=1)
LOOPS = 9
SMALL_FRAMES = 20  # for the browser to optimise Python's wasm, before those loops


def _export_models(folder):
    photo = Image.open(ROOT / "web/sample.jpg").resize((1920, 1080), Image.BICUBIC)
    photo.save(folder / "photo.jpg", quality=92)
    script = ("-Wignore", "-m", "tests.bench.gpu_models", folder / "photo.jpg", folder)
    subprocess.run([export_python(), *script], cwd=ROOT, check=True)


def site(transformers):
    here, runtime = Path(__file__).parent, EXTRAS["webgpu"]
    models = cached("gpu-models", (here / "gpu_models.py").read_text(), _export_models)
    package = fetch.npm_package(runtime.package, runtime.version)
    files = {f"peers/by-hand/{Path(name).name}": package / name for name in runtime.files}
    files |= visible_files(models) | visible_files(here / "page") | peer_files(transformers)
    return files | runtime_files(None, ["onnx", "webgpu", "video"])


def hardware_adapter():
    """Its name, or None."""
    asking = """const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
        if (!adapter || adapter.info.isFallbackAdapter) return null;
        return adapter.info.description || `${adapter.info.vendor} ${adapter.info.architecture}`;"""
    page = {"index.html": Path(__file__).with_name("page") / "gpu.html"}  # without its scripts
    with serving(page) as server, start_browser("chromium", HARDWARE_WEBGPU) as driver:
        driver.get(server.url)
        name = run_js(driver, asking)
    return None if name is None or is_software(name) else name


class Page:
    """gpu.html, with one model loaded for all sides."""

    def __init__(self, driver, url, folder):
        self._driver, self._folder = driver, folder
        driver.get(f"{url}gpu.html")
        wait_for(driver, "!!window.bench")
        driver.execute_cdp_cmd("Performance.enable", {})
        self.call("load", folder)

    def call(self, name, *arguments):
        return run_js(self._driver, f"return bench.{name}(...args)", *arguments)

    def check(self):
        for side, distances in self.call("check").items():
            shown = ", ".join(f"{name} {value:.2g}" for name, value in distances.items())
            print(f"  {self._folder}, {side}, differs by: {shown}", flush=True)
            for name in distances.keys() & TOLERANCES[side].keys():
                assert distances[name] <= TOLERANCES[side][name], (self._folder, side, name)

    def busy(self, loop, frames):
        """The processor's milliseconds for each frame, on the page's thread, which is Python's."""
        return (self._cost_of(loop, frames) - self._cost_of(loop, 0)) / frames

    def steadily_busy(self, loop, frames):
        self.busy(loop, frames)  # to warm up
        return statistics.median(self.busy(loop, frames) for _ in range(LOOPS))

    def _cost_of(self, loop, frames):
        self.call("stage", frames)
        before = self._thread_time()
        self.call("loop", loop)
        return self._thread_time() - before

    def _thread_time(self):
        metrics = self._driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return 1000 * next(one["value"] for one in metrics if one["name"] == "ThreadTime")


def _timed(page, work, plan):
    times = page.call("race", plan.warm_up, plan.rounds)
    return times, work.over_video and page.call("rates", plan.clip_frames, plan.plays)


def _measure_one(driver, url, work, plan):
    found, runs_real_model = {}, plan is ON_HARDWARE or work.folder in LIGHT
    if runs_real_model:
        page = Page(driver, url, work.folder)
        page.check()
        if plan is ON_HARDWARE:
            found["times"], found["rates"] = _timed(page, work, plan)
        found["model"] = page.busy("onnxruntime", plan.rounds)
        page.call("close")

    page = Page(driver, url, f"{work.folder}-stand-in")
    if not runs_real_model:
        page.check()
    if plan is IN_SOFTWARE and work.folder == "matte":  # to see that the timing's code works
        _timed(page, work, plan)
    page.call("warmUp", SMALL_FRAMES)
    loops = "pixlift", "by hand", "onnxruntime", "copy"
    found["busy"] = {loop: page.steadily_busy(loop, plan.loop_frames) for loop in loops}
    found["bytes"] = [page.call("traffic", side) for side in ("pixlift", "by hand")]
    page.call("close")
    return found


def _speed_rows(work, times, rates):
    """Each row's cells, and its verdict. With no times, they are untimed."""
    rows = [
        (work.title, "by hand", work.by_hand, times, "ms"),
        (work.title, "transformers.js", work.transformers, times, "ms"),
        (f"{work.title}, over a video", "by hand", work.over_video, rates, "frames a second"),
    ]
    for title, peer, target, found, unit in rows[: 3 if work.over_video else 2]:
        cells, said = ["untimed"] * 3, ""
        if found:
            theirs, ours = found[peer], found["pixlift"]
            ratio = theirs / ours if unit == "ms" else ours / theirs
            cells = [f"{theirs:.1f} {unit}", f"{ours:.1f} {unit}", f"{ratio:.2f}×"]
            said = verdict(f"{target:g}×", ratio >= target)
        yield [title, peer.replace("by", "By"), *cells, f"{target:g}×"], said


def _size(count):
    return f"{count / 1e6:.2f} MB" if count >= 100_000 else f"{count / 1e3:.1f} KB"


def _cost_row(work, found):
    busy = found["busy"]
    own = busy["pixlift"] - busy["onnxruntime"] - busy["copy"]
    sizes = [f"{_size(side['up'])}, {_size(side['down'])}" for side in found["bytes"]]
    theirs = busy["by hand"] - busy["onnxruntime"]
    times = [f"{time:.1f}" for time in (own, theirs, busy["copy"], busy["onnxruntime"])]
    times.append(f"{found['model']:.1f}" if "model" in found else "untimed")
    return [work.title, *sizes, *times], verdict(f"under {MOST_BUSY_MS} ms", own < MOST_BUSY_MS)


SPEEDS = ["Work", "Peer", "Peer's result", "pixlift's", "Speed-up", "Target"]
COSTS = [
    *("Work", "pixlift: up, down", "By hand: up, down", "pixlift's own code, ms"),
    *("The peer's own code, ms", "Copying the planes, ms"),
    *("onnxruntime, stand-in, ms", "onnxruntime, real model, ms"),
]


def measure(transformers, only):
    """Prints the tables. Unless `only` chooses some works, it writes them into the docs."""
    adapter, speeds, costs = hardware_adapter(), [], []
    plan = ON_HARDWARE if adapter else IN_SOFTWARE
    named = (
        f"GPU: {adapter}." if adapter else "It has no GPU, so this is Chromium's software adapter."
    )
    print(named, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        inputs = write_planes(Path(scratch)) | write_clip(Path(scratch), plan.clip_frames)
        with (
            serving(site(transformers) | inputs) as server,
            start_browser("chromium", plan.flags) as driver,
        ):
            driver.set_script_timeout(590)
            for work in (work for work in WORKS if not only or work.folder in only):
                found = _measure_one(driver, server.url, work, plan)
                speeds += _speed_rows(work, found.get("times"), found.get("rates"))
                costs.append(_cost_row(work, found))
    tables = []
    for header, rows in ((SPEEDS, speeds), (COSTS, costs)):
        tables.append(table(header, [cells for cells, _ in rows]))
        print("", table(header, [[*cells, said] for cells, said in rows]), sep="\n")
    if not only:
        write_between("gpu", [named, *tables])
