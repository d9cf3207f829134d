"""The WebGL backend. What it cannot do as accurately as it promises passes to wasm."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pixlift.host.webgl.context import Context
from pixlift.host.webgl.errors import ContextLostError, GLError

_FLOAT32_BITS = 23


class Backend:
    """What a WebGL kernel gets as its first argument."""

    def __init__(self, *, packed: bool = True, debug: bool = False) -> None:
        self.packed, self.debug = packed, debug
        self._context = Context(debug=debug)
        if self._context.diagnostics()["shader_precision_bits"] < _FLOAT32_BITS:
            self._context.dispose()
            raise RuntimeError("this GPU's fragment shaders have no 32-bit floats")

    @property
    def context(self) -> Context:
        """The context. One that was lost is replaced, as soon as the browser gives another."""
        if self._context.lost:
            self._context.dispose()
            with suppress(RuntimeError):
                self._context = Context(debug=self.debug)
        return self._context

    def diagnostics(self) -> dict[str, Any]:
        return {"packed": self.packed, "debug": self.debug, **self.context.diagnostics()}

    def dispose(self) -> None:
        self._context.dispose()


start = Backend


@contextmanager
def unless_the_gpu_fails(backend: Backend, context: Context) -> Iterator[None]:
    """Leave the block quietly on a lost context or a GL error, so that the kernel can decline."""
    try:
        yield
    except Exception as error:
        # A lost context returns null from everything, which then fails in all sorts of ways.
        is_lost = isinstance(error, ContextLostError) or context.lost
        if not (is_lost or (isinstance(error, GLError) and not backend.debug)):
            raise
