"""A model's files on the desktop. huggingface_hub downloads and keeps those of the hub."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pixlift.host.desktop import files, library
from pixlift.host.hub import HubFile, endpoint, is_on_hub
from pixlift.host.interface import Content, OnBytes

_LOG_IN = "If you have access to it, log in with `hf auth login`, or set HF_TOKEN"


class DesktopReader:
    def __init__(self) -> None:
        self._commits: dict[tuple[str, str], str] = {}  # by repository and revision

    async def read(
        self, argument: str, file: Any, check_size: Callable[[int], None], on_bytes: OnBytes
    ) -> tuple[str, Content]:
        if is_on_hub(file):
            return file, files.read_file(argument, self._download(file), check_size)[1]
        return files.read_file(argument, file, check_size)

    async def read_if_there(self, file: Any, check_size: Callable[[int], None]) -> bytes | None:
        try:
            return bytes((await self.read("file", file, check_size, lambda *_: None))[1])
        except (FileNotFoundError, NotADirectoryError):
            return None

    async def has(self, file: Any) -> bool:
        if not is_on_hub(file):
            return files.exists(file)
        try:
            self._download(file)
        except FileNotFoundError:
            return False
        return True

    async def names_in(self, folder: Any) -> set[str]:
        return set()

    def pinned(self, file: Any) -> Any:
        return str(self._at_commit(HubFile.parse(file))) if is_on_hub(file) else file

    async def discard(self) -> None:
        """huggingface_hub checks its own downloads, and nothing else is kept."""

    def _at_commit(self, file: HubFile) -> HubFile:
        commit = self._commits.get((file.repository, file.revision))
        return file._replace(revision=commit or file.revision)

    def _download(self, name: str) -> Path:
        hub, errors = (library(f"huggingface_hub{part}", "hf://") for part in ("", ".errors"))
        file = HubFile.parse_file(name)
        revision = self._at_commit(file).revision
        # Its cache remembers what a commit lacks, so a folder loads again with no network.
        if revision in self._commits.values():
            cached = hub.try_to_load_from_cache(file.repository, file.path, revision=revision)
            if cached is hub._CACHED_NO_EXIST:
                raise file.missing()
        try:
            # It reads HF_ENDPOINT only as it is imported, which may be before that is set.
            path = Path(
                hub.hf_hub_download(
                    file.repository, file.path, revision=revision, endpoint=endpoint()
                )
            )
        except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError) as error:
            # It takes a mirror's 404, which lacks the hub's own headers, for a lost connection.
            cause = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__
            if isinstance(cause, errors.HfHubHTTPError):
                answer = cause.response
                raise file.refusal(answer.status_code, answer.headers.get, _LOG_IN) from None
            raise OSError(
                f"cannot fetch {file}: it is not in the cache, and {endpoint()} gave no answer "
                f"that could be used ({cause or error})"
            ) from None
        # The cache has the file at snapshots/<commit>/<path>.
        self._commits[file.repository, file.revision] = path.parents[file.path.count("/")].name
        return path
