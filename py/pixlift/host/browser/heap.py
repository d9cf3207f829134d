"""Bytes between NumPy's memory and JavaScript's typed arrays.

Pyodide's own helpers (`assign`, `assign_to`, `to_js`, `to_py`) raise or silently give zeros for
addresses above 2 GB, and `to_py` is fatal on a full heap. So every byte crosses here instead.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Self, SupportsBytes, TypeVar

import numpy as np

from pixlift.core import Array, addresses, check_limit, foreign_class, type_name
from pixlift.core.arguments.arrays import MOST_AXES
from pixlift.core.values import from_foreign
from pixlift.host.browser.runtime import JsException, JsProxy, class_of, js, pyodide_js

T = TypeVar("T")

TYPED_ARRAYS = {
    "uint8": "Uint8Array",
    "int8": "Int8Array",
    "uint16": "Uint16Array",
    "int16": "Int16Array",
    "uint32": "Uint32Array",
    "int32": "Int32Array",
    "uint64": "BigUint64Array",
    "int64": "BigInt64Array",
    "float32": "Float32Array",
    "float64": "Float64Array",
}
DTYPES = {name: dtype for dtype, name in TYPED_ARRAYS.items()} | {"Uint8ClampedArray": "uint8"}


# A lookup in JavaScript that gives an object makes a new proxy, which takes longer than most calls.
@cache
def _heap() -> Any:
    return pyodide_js._module.HEAPU8  # private, but the one way that is right in every version


@cache
def _maker(kind: str) -> tuple[Any, int]:
    """A typed array's constructor, and the size of its items."""
    return getattr(js, kind).new, getattr(js, kind).BYTES_PER_ELEMENT


def on_heap(action: Callable[[Any], T]) -> T:
    """Call `action` with a Uint8Array of the whole heap. It must be safe to call twice.

    Any allocation, even that of a proxy, may grow the heap. That detaches its views, and some
    browser functions ignore a detached view without raising, so the action is then run again.
    """
    while True:
        heap = _heap()
        try:
            result = action(heap)
        except JsException:
            if heap.length:
                raise
        else:
            if heap.length:
                return result
        _heap.cache_clear()


def _address(array: Array) -> int:
    if not array.flags.c_contiguous:
        raise ValueError("an array must be contiguous to cross to or from JavaScript")
    return addresses.address(array)


def with_view(array: Array, action: Callable[[Any], T], kind: str = "Uint8Array") -> T:
    """Call `action` with a typed array on `array`'s own memory, which it must not keep."""
    address, (make, item_size) = _address(array), _maker(kind)
    return on_heap(lambda heap: action(make(heap.buffer, address, array.nbytes // item_size)))


def copy_from_js(target: Array, buffer: Any, offset: int) -> None:
    """Fill `target` from an ArrayBuffer, starting `offset` bytes in."""
    make, _ = _maker("Uint8Array")
    address, piece = _address(target), make(buffer, offset, target.nbytes)
    on_heap(lambda heap: heap.set(piece, address))


def writer() -> Callable[[Any, int], None]:
    """A function that copies a typed array of bytes to an address.

    It is called between a kernel's strips, which evict the interpreter from the cache, so it does
    very little.
    """
    fill = on_heap(lambda heap: heap.set)

    def write(piece: Any, address: int) -> None:
        nonlocal fill
        try:
            fill(piece, address)
        except JsException:  # the heap has grown
            on_heap(lambda heap: heap.set(piece, address))
            fill = on_heap(lambda heap: heap.set)

    return write


def copy_to_js(target: Any, offset: int, array: Array) -> None:
    """Copy `array` into a typed array of bytes, starting `offset` bytes in."""
    address = _address(array)
    on_heap(lambda heap: target.set(heap.subarray(address, address + array.nbytes), offset))


def bytes_of_member(owner: Any, name: str) -> Any:
    """A Uint8Array on the memory of the typed array `owner[name]`, even a Float16Array.

    Pyodide raises on any sight of a Float16Array, so the member stays inside a JavaScript Array
    while Reflect.get is mapped over it.
    """
    get = js.Reflect.apply.bind(None, js.Reflect.get, None)
    boxed = js.Array.of(js.Array.of(owner, name)).map(get)
    pairs = (boxed.concat(key) for key in ("buffer", "byteOffset", "byteLength"))
    buffer, offset, length = js.Array.of(*pairs).map(get)
    return js.Uint8Array.new(buffer, offset, length) if length else js.Uint8Array.new(0)


def from_typed_array(typed: Any, dtype: str | None = None) -> Array:
    """A flat copy of a typed array, with its own dtype unless another is named for its bytes."""
    item = np.dtype(dtype or DTYPES[class_of(typed)])
    array = np.empty(typed.byteLength // item.itemsize, item)
    if array.size:
        copy_from_js(array, typed.buffer, typed.byteOffset)
    return array


def to_typed_array(array: Array, kind: str | None = None) -> Any:
    """A flat copy that JavaScript owns. Bools are bytes, and float16 is its bits, as uint16."""
    array = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    kind = kind or TYPED_ARRAYS.get(array.dtype.name) or f"Uint{8 * array.itemsize}Array"
    data = js.Uint8Array.new(array.nbytes)
    copy_to_js(data, 0, array)
    return getattr(js, kind).new(data.buffer)


class JsBytes:
    """A Uint8Array, as the `Content` of a file."""

    def __init__(self, data: Any) -> None:
        self.data = data

    def __len__(self) -> int:
        return int(self.data.length)

    def __getitem__(self, part: slice) -> Self:
        return type(self)(self.data.subarray(part.start, part.stop))

    def __bytes__(self) -> bytes:
        return from_typed_array(self.data).tobytes()


def js_bytes(content: SupportsBytes) -> Any:
    """A Uint8Array, which is a copy unless the bytes lie in JavaScript already."""
    if isinstance(content, JsBytes):
        return content.data
    return to_typed_array(np.frombuffer(bytes(content), np.uint8))


@from_foreign.register(JsProxy)
def _from_js(value: Any, name: str, depth: int = 0) -> Any:
    """Typed arrays as ndarrays and Arrays as lists, all the way down."""
    kind = foreign_class(value)
    if kind in DTYPES:
        check_limit(name, (value.length,), value.BYTES_PER_ELEMENT)
        return from_typed_array(value)
    if kind == "Array" and depth < MOST_AXES:
        check_limit(name, (value.length,), 8)
        return [_from_js(item, name, depth + 1) for item in value]
    if kind:
        raise TypeError(f"{name} is or holds {type_name(value)}; expected an array of numbers")
    return value
