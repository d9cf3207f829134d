"""An export, from its first step to its last."""

import json
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from pixlift.cli.export import checkpoint, graph, weights
from pixlift.cli.export.folder import GRAPHS, Destination
from pixlift.cli.export.output import step


def export_checked(
    name: str,
    destination: Destination,
    task: str | None,
    precisions: Collection[str] | None,
    photos: Sequence[Path],
) -> None:
    with step(f"Reading {name}"):
        source = checkpoint.find(name, task)
    with step(f"Loading its weights, for {source.task}"):
        model, outputs = checkpoint.load(source)
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch)
        with step("Converting it to ONNX"):
            weights.save(graph.trace(model, source.processor, outputs), made / GRAPHS["fp32"])
        for file, config in source.configs(["fp32"]).items():
            (made / file).write_text(json.dumps(config, indent=1) + "\n")
        destination.fill_from(made)
