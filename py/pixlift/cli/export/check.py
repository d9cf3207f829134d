"""Holding a written model to PyTorch's answers, on the desktop and in a site's runtime."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from pixlift.cli import CommandError
from pixlift.cli.export.browser_runtime import BrowserRuntime
from pixlift.cli.export.folder import files_of
from pixlift.cli.export.reference import Case, Errors, Reference
from pixlift.tasks.pipeline import pipeline

_FATAL_ONLY = {"logSeverityLevel": 4}


def check(folder: Path, precision: str, reference: Reference, runtime: BrowserRuntime) -> Errors:
    """The worst of each error. One that is over its bar is a CommandError."""
    worst = dict.fromkeys(reference.bars, 0.0)
    for where, case, errors in _runs(folder, precision, reference, runtime):
        for name, error in errors.items():
            bar = reference.bars[name].full if precision == "fp32" else reference.bars[name].reduced
            if not error <= bar:  # which NaN is not
                raise CommandError(
                    f"it differs from PyTorch {where}, on {case.name}: its error in {name} is "
                    f"{error:.3g}, and {bar:g} is allowed"
                )
            worst[name] = max(worst[name], error)
    return worst


def _runs(
    folder: Path, precision: str, reference: Reference, runtime: BrowserRuntime
) -> Iterator[tuple[str, Case, Errors]]:
    with asyncio.Runner() as loop:
        model = loop.run(pipeline(folder, precision=precision, options=_FATAL_ONLY))
        feeds = [{key: c.inputs[key] for key in model.session.inputs} for c in reference.cases]
        for case, inputs in zip(reference.cases, feeds, strict=True):
            answer = loop.run(model(case.photo, **reference.task.options))
            outputs = loop.run(model.session.run(inputs))
            yield "on the desktop", case, reference.errors(case, outputs, answer)
        loop.run(model.close())
    # wasm is slow, and only int8's arithmetic differs between hosts.
    found = runtime.run(files_of(folder, precision), feeds if precision == "int8" else feeds[:1])
    for case, outputs in zip(reference.cases, found, strict=False):
        answer = reference.decode(outputs, case.photo)
        yield "in onnxruntime-web", case, reference.errors(case, outputs, answer)
