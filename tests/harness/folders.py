"""Running the command line in this process, and looking at what it did to folders."""

from pixlift.cli import wheels
from pixlift.cli.__main__ import main

TEMPLATE = {"index.html", "main.js", "start.js", "style.css", "app.py"}


def build(*flags, out="site", onnx=False):
    """Without onnxruntime-web, which is most of a site's bytes, unless `onnx` is true."""
    return main(["build", "app", "--out", out, *flags, *([] if onnx else ["--no-onnx"])])


def write(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def snapshot(folder):
    """The checksum of each file, hidden ones too."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): wheels.digest(path) for path in files}


def added(site):
    """The files of a site that come neither from pixlift nor from its template."""
    return {name for name in snapshot(site) if not name.startswith("pixlift/")} - TEMPLATE
