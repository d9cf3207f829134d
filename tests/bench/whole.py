"""Whole pipelines in Chromium, beside transformers.js, on a host with no special headers."""

import json
import subprocess
from pathlib import Path

from PIL import Image

from pixlift.cli import fetch
from pixlift.cli.app import visible_files
from pixlift.cli.cache import cached
from pixlift.cli.runtime import runtime_files
from tests.bench.report import table, verdict, write_between
from tests.harness.drivers import run_js, start_browser
from tests.harness.lowest import export_python
from tests.harness.server import serving
from tests.harness.sites import wait_for
from tools.toolchain import ROOT

# Each model's folder, title and task, and how to word a distance from PyTorch.
ROWS = (
    ("resnet", "ResNet-50", "image-classification", "{:.1e} in a score"),
    ("dinov2", "DINOv2-small", "image-feature-extraction", "{:.1e} in the cosine"),
    ("detr", "DETR", "object-detection", "{:.2g} px; {} objects of {}"),
    ("segformer", "SegFormer-B0", "image-segmentation", "{:.3%} of the pixels"),
    ("depth", "Depth Anything small", "depth-estimation", "{:.1e} of the range"),
)
PHOTOS_FOR_EACH = 40
LEAST_GAIN_OF_EACH = 1.6


def _export_models(folder):
    photo = Image.open(ROOT / "web/sample.jpg").resize((1920, 1080), Image.BICUBIC)
    photo.save(folder / "photo.jpg", quality=92)
    script = ("-m", "tests.oracle.bench_models", folder / "photo.jpg", folder)
    subprocess.run([export_python(), *script], cwd=ROOT, check=True)


def site(transformers):
    sources = [ROOT / "tests/oracle/bench_models.py", *ROOT.glob("py/pixlift/cli/export/*.py")]
    key = "".join(path.read_text() for path in sorted(sources))
    files = visible_files(cached("bench-models", key, _export_models)) | peer_files(transformers)
    return files | visible_files(Path(__file__).with_name("page")) | runtime_files(None, ["onnx"])


def peer_files(transformers):
    """`transformers` is the folder of the npm package. It gets the runtime that it names."""
    version = json.loads((transformers / "package.json").read_bytes())["dependencies"]
    runtime = fetch.npm_package("onnxruntime-web", version["onnxruntime-web"]) / "dist"
    files = {f"peers/{path.name}": path for path in runtime.glob("ort-wasm-*")}
    return files | {"peers/transformers.js": transformers / "dist/transformers.min.js"}


def measure(transformers):
    """Prints the tables, and writes them into docs/performance.md."""
    files, beside, pooled = site(transformers), [], []
    with serving(files) as server, start_browser("chromium", ("--disable-gpu",)) as driver:
        driver.set_script_timeout(590)

        def on_a_new_page(call, *arguments):
            driver.get(f"{server.url}whole.html")
            wait_for(driver, "!!window.bench")
            return run_js(driver, f"return bench.{call}(...args)", *arguments)

        for name, title, task, wording in ROWS:
            weights = sum(file.startswith(f"{name}/onnx/model.onnx_data") for file in files)
            found = on_a_new_page("compare", name, task, weights)
            (ours, theirs), distances = found["times"], found["distances"][::-1]
            beside.append([title, f"{theirs:.0f}", f"{ours:.0f}", f"{theirs / ours:.2f}×"])
            beside[-1] += [wording.format(*distance) for distance in distances]
            print(" ", *beside[-1], _verdict(theirs / ours, 1), sep="  ", flush=True)
        for name, title, *_ in ROWS[:2]:
            loop, each = on_a_new_page("loopAndEach", name, PHOTOS_FOR_EACH)
            pooled.append([title, f"{loop:.0f}", f"{each:.0f}", f"{loop / each:.2f}×"])
            print(" ", *pooled[-1], _verdict(loop / each, LEAST_GAIN_OF_EACH), sep="  ", flush=True)
    times = ["Model", "transformers.js, ms", "pixlift, ms", "Speed-up"]
    tables = (
        table([*times, "Its distance from PyTorch", "Ours"], beside),
        table(["Model", "A plain loop, ms a photo", "`each`, ms a photo", "Speed-up"], pooled),
    )
    write_between("whole pipelines", tables)


def _verdict(ratio, target):
    return verdict(f"{target:g}×", ratio >= target)
