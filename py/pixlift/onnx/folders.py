"""A model's folder, in the layout of the Hugging Face hub: at a path, at a URL or on the hub."""

import json
import re
from collections.abc import Sequence
from typing import Any

from pixlift.core import check_limit, type_name
from pixlift.formats.stand_ins import HTML_PAGE, stand_in
from pixlift.host import host
from pixlift.host.hub import HubFile, is_on_hub


class ModelFolder:
    def __init__(self, source: str) -> None:
        self.name = source[:120].rstrip("/") or "."  # for messages
        self._reader, self._query, self._is_url = host.model_reader(), "", host.is_url(source)
        if is_on_hub(source):
            source = str(HubFile.parse(source))
        elif self._is_url:
            source, self._query = re.findall(r"([^?#]*)([^#]*)", source)[0]
        self._path = f"{source.rstrip('/')}/" if source else "./"

    def file(self, name: str) -> Any:
        """What `Session.load` takes for the file of this name. On the hub, it names the commit."""
        return self._reader.pinned(self._path + name + self._query)

    async def find(self, names: Sequence[str]) -> str | None:
        """The first of these names that a file has."""
        listed = await self._listed()
        if found := next((name for name in names if name in listed), None):
            return found
        # A site's list lacks a model that was too large to deploy with the rest.
        failure = None
        for name in names:
            try:
                if await self._reader.has(self.file(name)):
                    return name
            except OSError as error:  # another origin's 404 may come without its CORS header
                failure = failure or error
        if failure:
            raise failure
        return None

    async def read_json(self, name: str) -> dict[str, Any] | None:
        """None if there is no such file."""
        if (listed := await self._listed()) and name not in listed:
            return None
        content = await self._reader.read_if_there(
            self.file(name), lambda size: check_limit(name, (size,), 1)
        )
        if content is None:
            return None
        kind = stand_in(content[:4096]) if content.strip() else "empty"
        if kind == HTML_PAGE and self._is_url:  # as some hosts answer for any missing file
            return None
        try:
            value = json.loads(content)
        except UnicodeDecodeError as error:
            cause = f"it is not UTF-8, at byte {error.start}; save it as that"
        except (ValueError, RecursionError) as error:
            cause = f"it is {kind}, and not JSON" if kind else f"it is not valid JSON: {error}"
        else:
            if isinstance(value, dict):
                return value
            cause = f"it holds {type_name(value)}; expected a JSON object"
        raise ValueError(f"cannot read {self.name}/{name}: {cause}")

    async def _listed(self) -> set[str]:
        """Empty if nothing lists the folder, as when it was added to a site after the build."""
        names = await self._reader.names_in(self._path)
        return names if "config.json" in names else set()
