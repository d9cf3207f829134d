"""The files that sites get from us. The wheel holds them as one, which compresses better."""

import json
from pathlib import Path

from pixlift.cli.cache import cached
from pixlift.cli.wheels import digest

_TEXTS = Path(__file__).with_name("shipped.json")


def shipped(name: str) -> Path:
    """The folder "worker" or "license_texts", or a file in one, unpacked into the cache."""

    def unpack(folder: Path) -> None:
        for path, text in json.loads(_TEXTS.read_bytes()).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())

    return cached("shipped", digest(_TEXTS), unpack) / name
