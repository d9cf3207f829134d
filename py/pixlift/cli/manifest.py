"""A built site's list of the files that the build made."""

import contextlib
import json
import os
from pathlib import Path

from pixlift.cli import CommandError

MANIFEST = "pixlift/built.json"

# From a path in the site to the checksums that the build's own file may have.
Checksums = dict[str, list[str]]

_FORMAT = 1


def read_manifest(site: Path) -> Checksums:
    """Empty if nothing was built there."""
    path = site / MANIFEST
    if not os.path.lexists(path):
        return {}
    with contextlib.suppress(ValueError, LookupError, TypeError):
        manifest = json.loads(path.read_bytes())
        if manifest["format"] == _FORMAT:
            return dict(manifest["files"])
    raise CommandError(f"{path} is not from a build that this pixlift knows; use another --out")


def manifest_bytes(checksums: Checksums) -> bytes:
    return json.dumps({"format": _FORMAT, "files": checksums}, indent=1).encode()
