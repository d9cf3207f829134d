"""An export, from its first step to its last."""

import asyncio
import json
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from pixlift.cli import CommandError, say
from pixlift.cli.export import checkpoint, graph, precisions, weights
from pixlift.cli.export.browser_runtime import BrowserRuntime
from pixlift.cli.export.check import check
from pixlift.cli.export.folder import GRAPHS, Destination, files_of
from pixlift.cli.export.output import cause_of, step
from pixlift.cli.export.reference import Reference, read_photos


def export_checked(
    name: str,
    destination: Destination,
    task: str | None,
    named: Collection[str] | None,
    paths: Sequence[Path],
) -> None:
    with step(f"Reading {name}"):
        source = checkpoint.find(name, task)
    with step("Reading the photos"):
        photos = asyncio.run(read_photos(paths))
    runtime = BrowserRuntime()
    with step(f"Loading the weights, for {source.task}"):
        model, outputs = checkpoint.load(source)
    with step(f"Running PyTorch on {len(photos)} photos"):
        reference = Reference(source, model, outputs, photos)
        profile = precisions.profile(model, reference.cases[0].inputs)
    with step("Converting to ONNX"):
        traced = graph.trace(model, source.processor, outputs)
    del model

    def write_and_check(folder: Path, precision: str) -> str:
        if not named and (reason := precisions.why_no_faster(precision, profile)):
            raise CommandError(reason)
        say(f"Writing and checking {precision}...")
        weights.save(precisions.convert(traced, precision, profile), folder / GRAPHS[precision])
        errors = check(folder, precision, reference, runtime)
        size = sum(path.stat().st_size for path in files_of(folder, precision))
        listed = ", ".join(f"{name} {error:.2g}" for name, error in errors.items())
        return f"{size / 1e6:.1f} MB. Worst errors: {listed}"

    with tempfile.TemporaryDirectory() as scratch:
        made, written, report = Path(scratch), [], []
        _write_configs(made, source, list(GRAPHS))
        for precision in (one for one in GRAPHS if not named or one in named):
            try:
                report.append(f"{precision}: {write_and_check(made, precision)}")
                written.append(precision)
            except Exception as error:  # the libraries' errors share no base class
                cause = cause_of(error)
                is_system_error = isinstance(error, OSError) and error.errno is not None
                if named or precision == "fp32" or is_system_error:
                    raise CommandError(
                        f"{precision} failed, so nothing was written: {cause}"
                    ) from error
                report.append(f"{precision}: left out: {cause}")
                for path in files_of(made, precision):
                    path.unlink()
        _write_configs(made, source, written)
        destination.fill_from(made)
    print(f"Wrote {destination.path}, for {source.task}.", *report, sep="\n  ")


def _write_configs(folder: Path, source: checkpoint.Source, listed: list[str]) -> None:
    for name, config in source.configs(listed).items():
        (folder / name).write_text(json.dumps(config, indent=1) + "\n")
