"""`hf://` names of files on the Hugging Face hub, and why the hub may refuse one."""

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeGuard
from urllib.parse import quote, unquote

_SCHEME = "hf://"
# The revision ends at a slash, unless it is one of the hub's own references.
_NAME = re.compile(
    r"(?P<repository>\w[\w.-]*/\w[\w.-]*)"
    r"(?:@(?P<revision>refs/(?:pr|convert)/[^/]+|[^/]+))?(?:/(?P<path>.*))?",
    re.ASCII,
)


def is_on_hub(file: Any) -> TypeGuard[str]:
    return isinstance(file, str) and file.startswith(_SCHEME)


def endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


class HubFile(NamedTuple):
    """A file or a folder in a repository."""

    repository: str
    revision: str
    path: str

    @classmethod
    def parse(cls, name: str) -> "HubFile":
        if found := _NAME.fullmatch(name.removeprefix(_SCHEME)):
            revision, parts = unquote(found["revision"] or "main"), (found["path"] or "").split("/")
            if ".." not in (*parts, *revision.split("/")):
                path = "/".join(part for part in parts if part not in ("", "."))
                return cls(found["repository"], revision, path)
        raise ValueError(
            f"{name!r} is no name on the hub; expected hf://owner/name, then any @revision, "
            "then any /path"
        )

    @classmethod
    def parse_file(cls, name: str) -> "HubFile":
        if not (file := cls.parse(name)).path:
            raise ValueError(
                f"{name} is a whole repository; pass it to pixlift.pipeline, or name one of its "
                f"files, as in {name.rstrip('/')}/onnx/model.onnx"
            )
        return file

    def __str__(self) -> str:
        revision = "" if self.revision == "main" else f"@{quote(self.revision, safe='')}"
        return f"{_SCHEME}{self.repository}{revision}/{self.path}"

    def missing(self) -> FileNotFoundError:
        return FileNotFoundError(f"cannot fetch {self}: the repository has no file {self.path}")

    def refusal(self, status: int, header: Callable[[str], str | None], remedy: str) -> OSError:
        """From the hub's answer. `remedy` is for a repository that needs a login."""
        code = header("X-Error-Code")
        if code == "EntryNotFound" or (status == 404 and not code):
            return self.missing()
        if code == "RevisionNotFound":
            cause = f"the repository has no branch, tag or commit {self.revision!r}"
        elif code == "GatedRepo":
            cause = f"the repository is gated. {remedy}"
        elif code == "RepoNotFound" or status == 401:  # the hub does not tell which to a stranger
            cause = f"{endpoint()} has no repository {self.repository}, or it is private. {remedy}"
        else:
            cause = f"HTTP status {status} from {endpoint()}. {header('X-Error-Message') or ''}"
        return OSError(f"cannot fetch {self}: {cause}".rstrip(". "))
