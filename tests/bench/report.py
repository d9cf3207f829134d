"""The benchmark's results, as tables in docs/performance.md and as a chart."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from tests.bench.chart import chart
from tests.bench.rows import Peer, Row
from tools.toolchain import ROOT


def mark(text, met):
    return text if met else f"**{text}, missed**"


class Comparison(NamedTuple):
    row: Row
    peer: Peer
    peer_name: str
    theirs: float
    ours: float
    floor: float

    def cells(self):
        ratio = self.theirs / self.ours
        times = (f"{value:.1f}" for value in (self.theirs, self.ours, self.floor))
        shown = mark(f"{ratio:.1f}×", ratio >= self.peer.target) + (
            " (we lose)" if ratio < 1 else ""
        )
        return [self.row.title, self.peer_name, *times, shown, f"{self.peer.target:g}×"]


def table(header, rows):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def budgets(found):
    ours, stock = found["start"]
    extra = found["worker"]["worker"] - found["worker"]["page"]
    yield (
        "A crop of an 8×8 image",
        "under 0.2 ms",
        mark(f"{found['tiny']:.3f} ms", found["tiny"] < 0.2),
    )
    yield (
        "Suppression of 8,400 boxes, 300 above the threshold",
        "under 5 ms",
        mark(f"{found['suppress']:.2f} ms", found["suppress"] < 5),
    )
    yield (
        "Navigation to the first crop, against stock Pyodide importing NumPy",
        "0.6 or less",
        mark(f"{ours / stock:.2f} ({ours:.0f} ms, {stock:.0f} ms)", ours / stock <= 0.6),
    )
    yield (
        "A worker call on a 720p ImageData, over the same call on the page",
        "3 ms or less",
        mark(f"{extra:.1f} ms", extra <= 3),
    )
    for title, one, ten in found["scaling"]:
        time, memory = ten["time"] / one["time"], ten["peak"] / one["peak"]
        yield (
            f"{title}: time, and peak memory",
            "10× or less",
            mark(f"{time:.1f}×, {memory:.1f}×", round(max(time, memory), 1) <= 10),
        )
    if camera := found.get("camera"):
        first, last = camera["states"]
        yield (
            "The page's thread, for each frame of a 720p camera in a worker",
            "under 2 ms",
            mark(f"{camera['page']:.2f} ms", camera["page"] < 2),
        )
        heap, objects, resident = (
            last[key] - first[key] for key in ("heap", "objects", "resident")
        )
        growth = f"heap {heap / 1e6:+.0f} MB, {objects:+} proxies, all browser processes {resident / 1e6:+.0f} MB"
        yield (
            "Memory over 2,000 of those frames",
            "flat",
            mark(growth, heap <= 0 and objects <= 0 and resident < 50e6),
        )


def section(found):
    header = ["Work", "Peer", "Peer, ms", "pixlift, ms", "Floor, ms", "Ratio", "Target"]
    return "\n\n".join(
        [
            f"### {found['name']}",
            table(header, [result.cells() for result in found["comparisons"]]),
            f"WebGL renderer: {found['renderer']}.",
            table(["Measure", "Target", "Result"], budgets(found)),
        ]
    )


def write(results):
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = f"{processor[1] if processor else os.uname().machine}, {os.cpu_count()} cores"
    text = "\n\n".join([f"Machine: {machine}.", *map(section, results)])
    page = ROOT / "docs/performance.md"
    before, _, after = re.split(r"<!-- /?benchmark -->", page.read_text())
    page.write_text(f"{before}<!-- benchmark -->\n{text}\n<!-- /benchmark -->{after}")
    (ROOT / "docs/images/benchmark.svg").write_text(chart(results))
    print("Wrote docs/performance.md and docs/images/benchmark.svg")
