"""From what names a model to an engine that runs it, on the first provider that can."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pixlift.backends import webgpu
from pixlift.core import foreign_class, warn
from pixlift.host import host
from pixlift.host.engine import Engine, ModelFiles, RefusedError, Settings, UnavailableError
from pixlift.host.interface import OnBytes
from pixlift.onnx.model_files import fetch


class Variants(NamedTuple):
    """Files of one model, with the same inputs and outputs."""

    on_gpu: tuple[Any, ...]  # the best first
    on_cpu: Any


class Identity(NamedTuple):
    """What tells that a model has changed between two reads."""

    size: int
    metadata: dict[str, str]

    @classmethod
    def of(cls, files: ModelFiles) -> "Identity":
        size = len(files.content) + sum(map(len, files.external.values()))
        return cls(size, files.description.metadata)


class Loader:
    def __init__(
        self,
        model: Any,
        external: Mapping[str, Any],
        settings: Settings,
        *,
        on_progress: OnBytes | None = None,
        identity: Identity | None = None,
    ) -> None:
        """It checks the settings now. `identity` is that of an earlier read of the model."""
        self._start, self._settings = host.model_runtime(settings), settings
        self._model, self._external, self._on_progress = model, external, on_progress
        self._source, self._identity = model, identity  # of the last read
        self._files: ModelFiles | None = None

    async def files(self, provider: str) -> ModelFiles:
        source = self._model
        if isinstance(source, Variants):
            source = source.on_gpu[0] if provider == "webgpu" else source.on_cpu
        if source is not self._source:
            self._source, self._identity, self._files = source, None, None
        if self._files is None:
            files = await fetch(source, self._external, self._on_progress)
            if self._identity not in (None, Identity.of(files)):
                raise OSError(f"{files.name} has changed since it was loaded")
            self._identity, self._files = Identity.of(files), files
        return self._files

    def take_next_for_gpu(self) -> bool:
        """Whether there is another file for a GPU, which is then the one that is read."""
        if not (isinstance(model := self._model, Variants) and model.on_gpu[1:]):
            return False
        self._model = model._replace(on_gpu=model.on_gpu[1:])
        return True

    def let_go(self) -> None:
        """Hold the files no longer, if they can be read again."""
        self._on_progress = None
        if all(map(_lasts, (self._source, *self._external.values()))):
            self._files = None

    async def start(self, provider: str) -> Engine:
        return await self._start(await self.files(provider), provider, self._settings)

    async def first_to_start(self, providers: Sequence[str]) -> tuple[Engine, ModelFiles]:
        """With no providers, WebGPU may be passed over quietly, but not for the model's sake."""
        waiting, failures, refusal = [*providers] or ["webgpu", "wasm"], [], None
        for provider in waiting:
            files = await self.files(provider)
            try:
                engine = await self.start(provider)
            except (UnavailableError, RefusedError) as error:
                is_refused = isinstance(error, RefusedError)
                if providers or is_refused or provider != "webgpu":
                    failures.append(f"{provider!r}: {error}")
                if provider == "webgpu":
                    webgpu.note_absence(str(error))
                    waiting += ["wasm"] if is_refused and "wasm" not in waiting else []
                refusal = error if is_refused else refusal
                continue
            if failures:
                others = "; or ".join(failures)
                warn(f"{files.name} runs on {engine.provider!r}, and not on {others}")
            return engine, files
        if refusal is None:
            raise RuntimeError(f"none of the providers can start. {'; '.join(failures)}")
        too_new = files.too_new if self._settings.runtime is None else None
        cause = files.damage or too_new or refusal
        raise OSError(f"cannot load {files.name} as an ONNX model: {cause}") from refusal


def _lasts(source: Any) -> bool:
    """Whether it will give the same bytes later. A blob's URL may be revoked."""
    kind = foreign_class(source)
    if isinstance(source, str) or kind == "URL":
        return not str(source).startswith("blob:")
    return isinstance(source, bytes) or kind in ("Blob", "File")
