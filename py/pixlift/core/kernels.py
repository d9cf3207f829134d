# mypy: disable-error-code="empty-body"
"""How a kernel is declared, and the few that pictures need in order to be read at all.

`pixlift.backends.kernels` declares the others. The registry lies above this package, so it sets
`Op.dispatch` when it is imported.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Concatenate, Generic, ParamSpec, TypeVar

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from pixlift.core.pixels import Source
    from pixlift.core.recolouring import Recolouring
    from pixlift.core.values import Array, Bytes, Floats, Strips

P = ParamSpec("P")
R = TypeVar("R")

# The names that a user's kernel may serve. Every other begins with "_", and may change.
_PUBLIC = ("CropAndResize", "FromPixels", "NonMaxSuppression", "Resize")


class Op(Generic[P, R]):
    """Decorates a signature. Calling it runs the kernel of the first backend that takes the call.

    A built-in backend serves `find_regions`, named "_FindRegions", with `kernel` in its module of
    that name. Those that are declared here are small, and lie together in its module `pixels`.
    """

    dispatch: ClassVar[Callable[[str, dict[str, Any]], Any]]
    places: ClassVar[dict[str, tuple[str, str]]] = {}  # each op's module and function, by its name

    def __init__(self, signature: Callable[P, R]) -> None:
        function = signature.__name__
        name = function.title().replace("_", "")
        self.name = name if name in _PUBLIC else f"_{name}"
        is_here = signature.__module__ == __name__
        Op.places[self.name] = ("pixels", function) if is_here else (function, "kernel")

    def __call__(self, *_: P.args, **arguments: P.kwargs) -> R:
        result: R = Op.dispatch(self.name, arguments)
        return result

    def kernel(self, kernel: Callable[Concatenate[Any, P], R]) -> Callable[Concatenate[Any, P], R]:
        """Decorates a built-in kernel, so that mypy holds it to the signature."""
        return kernel


class ArrayOp(Op[P, "ArrayLike"]):
    """One whose result is an array.

    `out` is only an offer. A kernel may return anything that `np.asarray` reads, such as a buffer
    on a GPU, and the caller gets that as an ndarray, in `out` if there is one.
    """

    def __call__(self, *_: P.args, **arguments: P.kwargs) -> Array:
        result = Op.dispatch(self.name, arguments)
        out: Any = arguments.get("out")
        return deliver(np.asarray(result), out)


class StripsOp(Op[P, "Iterable[tuple[int, ArrayLike]]"]):
    """One whose result comes a few rows at a time. The caller gets each strip as an ndarray."""

    def __call__(self, *_: P.args, **arguments: P.kwargs) -> Strips:
        return ((top, np.asarray(strip)) for top, strip in Op.dispatch(self.name, arguments))


def deliver(result: Array, out: Array | None) -> Array:
    """A result, in `out` if there is one."""
    if out is None:
        return result
    if result is not out:
        np.copyto(out, result)
    return out


@ArrayOp
def copy(*, image: Array | Source, out: Array) -> ArrayLike:
    """The first channels of bytes, or of a source's R, G, B and A. `out` may have any strides."""


@Op
def is_opaque(*, rgba: Array) -> bool:
    """Whether every alpha is 255."""


@ArrayOp
def lay_over(*, rgba: Bytes, background: Floats) -> ArrayLike:
    """RGB, as Pillow's `alpha_composite` gives it."""


@ArrayOp
def recolour(
    *, luma: Array, chroma: Array, shifts: tuple[int, int], recolouring: Recolouring
) -> ArrayLike:
    """sRGB, from samples of (H, W, 1), and of two channels that `shifts` halve down and across."""


@StripsOp
def to_rgba(*, image: Array, white: float) -> Iterable[tuple[int, ArrayLike]]:
    """`white` is the value that becomes 255."""


@ArrayOp
def unfilter(*, filtered: Array, above: Array, pixel_bytes: int) -> ArrayLike:
    """Undoes a PNG's filters. Each row's first byte names its filter. `above` precedes them."""
