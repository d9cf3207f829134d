"""A model's folder, in the layout of the Hugging Face hub."""

import json
from collections.abc import Sequence
from typing import Any

from pixlift.core import check_limit
from pixlift.host import host


class ModelFolder:
    def __init__(self, source: str) -> None:
        self.name = source.rstrip("/")  # for messages

    def file(self, name: str) -> Any:
        """What `Session.load` takes for the file of this name."""
        return f"{self.name}/{name}"

    async def find(self, names: Sequence[str]) -> str | None:
        """The first of these names that a file has."""
        for name in names:
            if await self._read(name) is not None:
                return name
        return None

    async def read_json(self, name: str) -> dict[str, Any] | None:
        """None if there is no such file."""
        content = await self._read(name)
        return None if content is None else dict(json.loads(bytes(content)))

    async def _read(self, name: str) -> Any:
        try:
            _, content = await host.read_file(
                name, self.file(name), lambda size: check_limit(name, (size,), 1), lambda *_: None
            )
        except OSError:
            return None
        return content
