"""Writing a site into a folder, without harming anything else that is there.

A file counts as the build's own only while it has a checksum that the manifest lists for it.
"""

import contextlib
import hashlib
import json
import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from filelock import FileLock

from pixlift.cli import CommandError, Files, writing
from pixlift.cli.cache import cache_root
from pixlift.cli.wheels import digest

MANIFEST = "pixlift/built.json"
_FORMAT = 1
# Every file is written here first, so the next build disposes of whatever a killed one leaves.
_PARTIAL = "pixlift/.partial"
_BLOCK_BYTES = 1 << 20


def read_manifest(site: Path) -> dict[str, list[str]]:
    """Each file that a build wrote there, with the checksums that it may have."""
    path = site / MANIFEST
    if not os.path.lexists(path):
        return {}
    with contextlib.suppress(ValueError, LookupError, TypeError):
        manifest = json.loads(path.read_bytes())
        if manifest["format"] == _FORMAT:
            return dict(manifest["files"])
    raise CommandError(f"{path} is not from a build that this pixlift knows; use another --out")


def _write_manifest(out: Path, checksums: dict[str, list[str]]) -> None:
    text = json.dumps({"format": _FORMAT, "files": checksums}, indent=1)
    _replace(out, MANIFEST, [text.encode()])


def _folded(path: Path) -> str:
    """The same for all the spellings that macOS or Windows take as one path."""
    return unicodedata.normalize("NFC", path.as_posix()).casefold()


def site_lock(out: Path) -> FileLock:
    """Held while building into `out`. It lies in the cache, so that it is never published."""
    key = hashlib.sha256(os.fsencode(_folded(out.resolve()))).hexdigest()[:12]
    return FileLock(cache_root() / f"site-{key}.lock")


def _blocks(source: Path, checksum: str) -> Iterator[bytes]:
    """The content of `source`, which must still be what the manifest is about to say."""
    found = hashlib.sha256()
    with source.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            found.update(block)
            yield block
    if found.hexdigest() != checksum:
        raise CommandError(f"{source} changed during the build; build again")


def _replace(out: Path, name: str, blocks: Iterable[bytes]) -> None:
    path, partial = out / name, out / _PARTIAL
    with writing(path):
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)
        try:
            with partial.open("xb") as file:
                file.writelines(blocks)
            # Hosts tell versions apart by their times, in whole seconds.
            if path.is_file() and int(path.stat().st_mtime) >= int(partial.stat().st_mtime):
                os.utime(partial, (path.stat().st_mtime + 1,) * 2)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _remove(path: Path) -> None:
    with writing(path):
        path.unlink()
    with contextlib.suppress(OSError):  # stops at the first folder that is not empty
        os.removedirs(path.parent)


def _is_direct(path: Path) -> bool:
    """Whether it is reached through no link and no `..`."""
    return path.resolve() == path


class _ObsoleteFiles:
    """The earlier build's files that this one does not have. They are removed first."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = list(paths)
        self._by_spelling: dict[str, list[Path]] = {}
        for path in self.paths:
            self._by_spelling.setdefault(_folded(path), []).append(path)

    def __contains__(self, path: Path) -> bool:
        alike = self._by_spelling.get(_folded(path), ())
        return path.is_file() and _is_direct(path) and any(map(path.samefile, alike))

    def leave_free(self, path: Path) -> bool:
        """Whether a file can be made at `path` once these are gone, and replace nothing."""
        if not _is_direct(path):
            return False
        if path.is_dir():
            inside = list(path.iterdir())
            return bool(inside) and all(map(self.leave_free, inside))
        in_the_way = [p for p in (path, *path.parents) if os.path.lexists(p) and not p.is_dir()]
        return all(file in self for file in in_the_way)


def write_site(files: Files, out: Path) -> None:
    """Bring `out` up to date. If that would overwrite someone else's file, change nothing."""
    out = out.resolve()
    earlier = read_manifest(out)
    wanted = {name: digest(source) for name, source in files.items()}
    found = {
        name: digest(path)
        for name in {*earlier, *wanted}
        if _is_direct(path := out / name) and path.is_relative_to(out) and path.is_file()
    }
    ours = {name: found[name] for name in earlier if found.get(name, "") in earlier[name]}
    obsolete = _ObsoleteFiles(out / name for name in ours if name not in wanted)
    changed = [name for name in wanted if found.get(name) != wanted[name] or out / name in obsolete]
    if blocked := [n for n in changed if n not in ours and not obsolete.leave_free(out / n)]:
        raise CommandError(
            f"the build would overwrite what it did not make, or what was edited since: "
            f"{', '.join(blocked[:5])} in {out}. Move that away or use another --out; "
            "nothing was changed"
        )

    # Until the last file is written, both its old and its new content count as ours.
    final = {name: [wanted[name]] for name in sorted({*changed, *(ours.keys() & wanted.keys())})}
    meanwhile = final | {name: [ours[name], *final.get(name, ())] for name in ours}
    _write_manifest(out, meanwhile)
    for path in obsolete.paths:
        _remove(path)
    for name in changed:
        _replace(out, name, _blocks(files[name], wanted[name]))
    _write_manifest(out, final)
