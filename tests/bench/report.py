"""The benchmark's results, as tables in docs/performance.md and as a chart."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from tests.bench.chart import chart
from tests.bench.rows import Peer, Row
from tools.toolchain import ROOT


class Comparison(NamedTuple):
    row: Row
    peer: Peer
    peer_name: str
    theirs: float
    ours: float
    floor: float
    difference: list[float] | None  # the mean and the greatest

    def cells(self):
        times = [f"{value:.1f}" for value in (self.theirs, self.ours, self.floor)]
        if self.difference is None:
            return [self.row.title, self.peer_name, *times, f"{self.ours / self.theirs:.2f}"]
        mean, most = self.difference
        error = (
            f"{mean:.1f}, at most {most:.0f}" if most >= 0.5 else "None" if not most else "Rounding"
        )
        name = self.peer.library if self.row.source else self.peer_name
        return [self.row.title, name, *times, f"{self.theirs / self.ours:.1f}×", error]

    def verdict(self):
        target = self.peer.target
        if target is None:
            return ""
        shown = f"{target:g}×" if self.difference else f"{1 / target:g} times"
        return verdict(shown, self.theirs / self.ours >= target)


def verdict(target, met):
    return f"[target {target}: {'met' if met else 'MISSED'}]"


def is_software(renderer):
    """Whether this name is that of a processor which acts as a GPU."""
    return bool(
        re.search("swiftshader|llvmpipe|lavapipe|softpipe|software|basic render", renderer, re.I)
    )


def table(header, rows):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


class Budget(NamedTuple):
    title: str
    result: str
    target: str
    met: bool


def under(title, milliseconds, most):
    return Budget(title, f"{milliseconds:.2g} ms", f"under {most} ms", milliseconds < most)


def model_budgets(threads, places, rates, run, gap):
    one, two = threads
    shown = f"{one / two:.2f}× ({one:.0f} ms, {two:.0f} ms)"
    yield Budget("Six convolutions on two threads, against one", shown, "1.5×", one / two >= 1.5)
    yield under("What `worker=True` adds to a run on a 640² input", places[1] - places[0], 3)
    yield under("The longest that a 5 ms sleep takes during such a worker's run", gap, 25)
    alone, beside = rates
    shown = f"{beside:.0f} frames a second; alone, {alone:.0f}"
    yield Budget(
        f"A 720p preview beside a {run:.0f} ms model", shown, "the same", beside > 0.95 * alone
    )


def budgets(found):
    yield under("A crop of an 8×8 image", found["tiny"], 0.2)
    yield under(
        "`Preprocessor`, for each of 10,000 small boxes, kernel included", found["small"], 0.1
    )
    yield under("Suppression of 8,400 boxes, 300 above the threshold", found["suppress"], 5)
    yield under(
        "`Tracker`, for a frame of 100 objects, with `hold` and `smoothing`", found["track"], 1
    )
    held = found["labels"] / 1e6
    yield Budget(
        "Peak memory, from 21 logits to 720p labels", f"{held:.1f} MB", "under 10", held < 10
    )
    extra = found["worker"]["worker"] - found["worker"]["page"]
    yield under("A worker call on a 720p ImageData, over the same call on the page", extra, 3)
    ours, stock = found["start"]
    yield Budget(
        "Navigation to the first crop, against stock Pyodide importing NumPy",
        f"{ours / stock:.2f} ({ours:.0f} ms, {stock:.0f} ms)",
        "0.33 or less",
        ours / stock <= 0.33,
    )
    ours, bare, copied = (found["video"][key] for key in ("ours", "bare", "copied"))
    yield Budget(
        "`read_video` of 1080p H.264, against a bare decoder",
        f"{ours / bare:.2f} ({ours:.0f} and {bare:.0f} frames a second; {copied:.0f} with its `copyTo`)",
        "0.8 or more",
        ours / bare >= 0.8,
    )
    ours, theirs = (found["video"][key] for key in ("rewritten", "converted"))
    yield Budget(
        "`read_video` and `write_video` of 1080p H.264, against Mediabunny's conversion",
        f"{ours / theirs:.2f} ({ours:.0f} and {theirs:.0f} frames a second)",
        "0.8 or more",
        ours / theirs >= 0.8,
    )
    for title, one, ten in found["scaling"]:
        time, memory = ten["time"] / one["time"], ten["peak"] / one["peak"]
        met = round(max(time, memory), 1) <= 10
        yield Budget(
            f"{title}: time, and peak memory", f"{time:.1f}×, {memory:.1f}×", "10× or less", met
        )
    if "models" in found:
        yield from model_budgets(**found["models"])
    if camera := found.get("camera"):
        yield under("The page's thread, for each frame of a camera in a worker", camera["page"], 2)
        heap, objects, resident = (camera[key] for key in ("heap", "objects", "resident"))
        yield Budget(
            "Memory over 2,000 of those frames",
            f"heap {heap / 1e6:+.0f} MB, {objects:+} proxies, all browser processes {resident / 1e6:+.0f} MB",
            "flat",
            heap <= 0 and objects <= 0 and resident < 50e6,
        )


def print_budgets(results):
    for found in results:
        for title, result, target, met in budgets(found):
            print(f"{found['name']}: {title}: {result}", verdict(target, met))


def camera_loops(camera):
    rows = [
        [
            {"page": "On the page", "worker": "In a worker"}[loop["place"]],
            "The letterbox, and `draw` of the frame" if loop["draws"] else "The letterbox",
            f"{loop['rate']:.0f}",
            f"{loop['delay']:.0f}",
        ]
        for loop in camera["loops"]
    ]
    return table(["Camera loop", "Work for each frame", "Frames a second", "Delay, ms"], rows)


def section(found):
    times = ["pixlift, ms", "Floor, ms"]
    peers = ["Work", "Peer", "Peer, ms", *times, "Speed-up", "Peer's error, levels"]
    costs = ["Work", "Beside", "That, ms", *times, "Times as long"]
    parts = [
        f"### {found['name']}",
        table(peers, [result.cells() for result in found["frames"]]),
        *([camera_loops(found["camera"])] if "camera" in found else []),
        table(costs, [result.cells() for result in found["costs"]]),
        table(peers, [result.cells() for result in found["kernels"]]),
        table(peers, [result.cells() for result in found["pipelines"]]),
        "WebGL is untimed, as it has only a software renderer here."
        if is_software(found["renderer"])
        else f"WebGL renderer: {found['renderer']}.",
        table(["Measure", "Result"], [budget[:2] for budget in budgets(found)]),
    ]
    return "\n\n".join(parts)


def write_between(marker, parts):
    """Replace what lies between a pair of comments in docs/performance.md."""
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = f"{processor[1] if processor else os.uname().machine}, {os.cpu_count()} cores"
    text = "\n\n".join([f"Machine: {machine}.", *parts])
    page = ROOT / "docs/performance.md"
    before, _, after = re.split(f"<!-- /?{marker} -->", page.read_text())
    page.write_text(f"{before}<!-- {marker} -->\n{text}\n<!-- /{marker} -->{after}")


def write(results):
    write_between("benchmark", map(section, results))
    (ROOT / "docs/images/benchmark.svg").write_text(chart(results))
    print("Wrote docs/performance.md and docs/images/benchmark.svg")
