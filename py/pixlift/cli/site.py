"""Writing a site into a folder, without harming anything else that is there.

A file counts as the build's own only while it has a checksum that the manifest lists for it.
"""

import contextlib
import json
import os
import secrets
from pathlib import Path

from pixlift.cli import CommandError
from pixlift.cli.app import MANIFEST, Files
from pixlift.cli.wheels import digest

Checksums = dict[str, list[str]]

_FORMAT = 1


def _read_manifest(out: Path) -> Checksums:
    path = out / MANIFEST
    if not os.path.lexists(path):
        return {}
    with contextlib.suppress(ValueError, LookupError, TypeError):
        manifest = json.loads(path.read_bytes())
        if manifest["format"] == _FORMAT:
            return dict(manifest["files"])
    raise CommandError(f"{path} is not from a build that this pixlift knows; use another --out")


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _write_manifest(out: Path, checksums: Checksums) -> None:
    manifest = {"format": _FORMAT, "files": checksums}
    _replace(out / MANIFEST, json.dumps(manifest, indent=1).encode())


def _checksum_in_place(path: Path) -> str | None:
    """None for anything but a plain file that is reached through no link and no `..`."""
    return digest(path) if path.resolve() == path and path.is_file() else None


def write_site(files: Files, out: Path) -> None:
    """Bring `out` up to date. If that would overwrite someone else's file, change nothing."""
    out = out.resolve()
    earlier = _read_manifest(out)
    wanted = {name: digest(source) for name, source in files.items()}
    found = {name: _checksum_in_place(out / name) for name in [*earlier, *wanted]}
    ours = {
        name: checksum
        for name, checksum in found.items()
        if checksum and checksum in earlier.get(name, ()) and (out / name).is_relative_to(out)
    }
    changed = [name for name in wanted if found[name] != wanted[name]]
    if blocked := [name for name in changed if name not in ours and not _is_free(out / name)]:
        raise CommandError(
            f"the build would overwrite what it did not make, or what was edited since: "
            f"{', '.join(blocked[:5])} in {out}. Move that away or use another --out; "
            "nothing was changed"
        )

    # Until the last file is written, both its old and its new content count as ours.
    final = {name: [wanted[name]] for name in wanted if name in ours or name in changed}
    _write_manifest(out, final | {name: [ours[name], *final.get(name, ())] for name in ours})
    for name in changed:
        _replace(out / name, files[name].read_bytes())
    for name in ours.keys() - wanted.keys():
        (out / name).unlink()
        with contextlib.suppress(OSError):  # stops at the first folder that is not empty
            os.removedirs((out / name).parent)
    _write_manifest(out, final)


def _is_free(path: Path) -> bool:
    under_a_file = any(parent.is_file() for parent in path.parents)
    return not (os.path.lexists(path) or path.resolve() != path or under_a_file)
