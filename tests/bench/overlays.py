"""Overlays in a Chromium that has no GPU, beside `draw` of the frame alone."""

import tempfile
from pathlib import Path

from pixlift.cli.app import visible_files
from pixlift.cli.runtime import runtime_files
from tests.bench.inputs import write_planes
from tests.bench.report import table, verdict, write_between
from tests.harness.drivers import run_js, start_browser
from tests.harness.server import serving
from tests.harness.sites import wait_for

ROWS = {
    "classes": "Six classes, and their legend",
    "instances": "30 instance masks, with boxes and tags",
}
ROUNDS = 31
MOST_TIMES = 4


def measure():
    """Prints the table, and writes it into docs/performance.md."""
    files = visible_files(Path(__file__).with_name("page")) | runtime_files(None)
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(files | write_planes(Path(folder))) as server,
        start_browser("chromium", ("--disable-gpu",)) as driver,
    ):
        driver.get(f"{server.url}overlays.html")
        wait_for(driver, "!!window.measure")
        times = run_js(driver, "return measure(args[0])", ROUNDS)
    rows = []
    for name, title in ROWS.items():
        ratio = times[name] / times["alone"]
        rows.append([title, f"{times['alone']:.1f}", f"{times[name]:.1f}", f"{ratio:.1f}"])
        print(" ", *rows[-1], verdict(f"{MOST_TIMES} times", ratio <= MOST_TIMES), sep="  ")
    header = ["Overlay", "The frame alone, ms", "With the overlay, ms", "Times as long"]
    write_between("overlays", [table(header, rows)])
