"""PythonWorker's arguments and results. worker/values.js is the other end.

Values cross as JSON. What JSON cannot hold is an object with the key "$", which names its kind.
Buffers and browser objects travel as attachments, in a list beside the text.
"""

import dataclasses
import enum
import json
import math
from collections.abc import AsyncGenerator, Generator, Iterable, Mapping
from typing import Any

import numpy as np

from pixlift.core import Array, Frame, brief, check_limit, foreign_class
from pixlift.core.detections import Detections
from pixlift.core.mask import Mask
from pixlift.core.picture import Picture
from pixlift.host.messages import Outbox, array_of, js_text

_SAFE_INTEGER = 2**53 - 1


def _refuse_merging(
    keys: Iterable[Any], identities: Iterable[Any], where: str, language: str
) -> None:
    """Each language tells apart some keys that the other takes for one."""
    seen: dict[Any, Any] = {}
    for key, identity in zip(keys, identities, strict=True):
        if identity in seen:
            raise ValueError(
                f"{where} has both {brief(seen[identity])} and {brief(key)}, which are one key in "
                f"{language}; use keys of one type"
            )
        seen[identity] = key


def decode(text: str, attachments: Any) -> Any:
    def revive(node: dict[str, Any]) -> Any:
        match node.get("$"):
            case "array":
                return array_of(attachments[node["at"]], node["dtype"]).reshape(node["shape"])
            case "object":
                return attachments[node["at"]]
            case "float":
                return float(node["text"])
            case "integer":
                return int(node["text"])
            case "map":
                keys = [key for key, _ in node["items"]]
                _refuse_merging(keys, keys, "an argument", "Python")
                return dict(node["items"])
            case "set":
                _refuse_merging(node["items"], node["items"], "an argument", "Python")
                return set(node["items"])
        return node

    return json.loads(text, object_hook=revive)


def _fit_an_object(keys: list[Any]) -> bool:
    """Whether each key can be a property's name, and no two would be the same name."""
    if not all(isinstance(key, str | int) for key in keys):
        return False
    return len({key if isinstance(key, str) else json.dumps(key) for key in keys}) == len(keys)


def _masked_as_nan(array: Any) -> Any:
    if array.dtype.kind != "f":
        raise ValueError(
            f"the result holds a masked array of {array.dtype}, which has no NaN to put where it "
            "is masked; return its filled(value), or its astype(float)"
        )
    return np.where(array.mask, np.nan, array.data)


def _map_key(node: Any) -> Any:
    """Equal for the nodes that a Map takes for one key. Arrays and objects are each their own."""
    if isinstance(node, dict) and "text" in node:
        return node["$"], node["text"]
    return id(node) if isinstance(node, dict | list) else (isinstance(node, bool), node)


class _Encoder:
    def __init__(self) -> None:
        self.outbox = Outbox()
        self._parents: set[int] = set()

    def node(self, value: Any) -> Any:
        """`value` as something that json.dumps takes."""
        if isinstance(value, enum.Enum):
            return self.node(value.value)
        if isinstance(value, np.dtype):
            return value.name
        if isinstance(value, np.ndarray | np.void) and value.dtype.names:
            value = {name: value[name] for name in value.dtype.names}
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"$": "float", "text": json.dumps(value)}
        if isinstance(value, int) and abs(value) > _SAFE_INTEGER:
            return {"$": "integer", "text": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if id(value) in self._parents:
            raise ValueError(
                f"the result holds a {type(value).__name__} that contains itself, which cannot be "
                "sent to the page; leave out the reference that leads back to it"
            )
        self._parents.add(id(value))
        node = self._compound(value)
        self._parents.remove(id(value))
        return node

    def _compound(self, value: Any) -> Any:
        if isinstance(value, Detections):
            return self.node(value.to_list())
        if isinstance(value, np.ndarray | Mask):
            return self._array(np.asanyarray(value))
        if isinstance(value, bytes | bytearray | memoryview):
            return {"$": "bytes", "at": self.outbox.add_bytes(np.frombuffer(bytes(value), "u1"))}
        if isinstance(value, Frame | Picture):
            image = value if isinstance(value, Frame) else value.image
            return {"$": "object", "at": _add_picture(self.outbox, image)}
        if foreign_class(value):
            return {"$": "object", "at": self.outbox.add_object(value)}
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            names = (field.name for field in dataclasses.fields(value))
            value = {name: getattr(value, name) for name in names if not name.startswith("_")}
        if isinstance(value, Mapping):
            items = [[self.node(part) for part in item] for item in value.items()]
            keys = [key for key, _ in items]
            if _fit_an_object(keys):
                return {"$": "record", "items": items}
            _refuse_merging(value, map(_map_key, keys), "the result", "JavaScript")
            return {"$": "map", "items": items}
        if isinstance(value, list | tuple | range):
            return [self.node(item) for item in value]
        if isinstance(value, set | frozenset):
            items = [self.node(item) for item in value]
            _refuse_merging(value, map(_map_key, items), "the result", "JavaScript")
            return {"$": "set", "items": items}
        if type(value).__name__ == "JsNull":
            return None
        advice = (
            "for its items, use python.stream"
            if isinstance(value, Generator | AsyncGenerator)
            else "return arrays, numbers, strings, lists, dicts or dataclasses"
        )
        raise TypeError(
            f"the result holds a {type(value).__name__}, which cannot be sent to the page; {advice}"
        )

    def _array(self, array: Array) -> Any:
        if array.dtype.kind not in "buif" or array.itemsize > 8:
            return self.node(array.tolist())  # in which what is masked is None
        if np.any(getattr(array, "mask", False)):
            # Indexing turns np.ma.masked, which is an array with no axes, into a number.
            return self.node(_masked_as_nan(array)[()])
        check_limit("the result", array.shape, array.itemsize)
        at = self.outbox.add_bytes(array)
        return {"$": "array", "at": at, "dtype": array.dtype.name, "shape": array.shape}


async def encode(value: Any) -> tuple[Any, Any]:
    """`value` as JSON, and the extras, which hold what JSON cannot."""
    encoder = _Encoder()
    try:
        text = js_text(json.dumps(encoder.node(value)))
    except RecursionError:
        raise ValueError(
            "the result is nested too deeply to be sent to the page; return something flatter"
        ) from None
    await encoder.outbox.finish()
    return text, encoder.outbox.extras


def _add_picture(outbox: Outbox, image: Any) -> int:
    if isinstance(image, Frame):
        from pixlift.drawing import screen  # most workers return no Frame

        if bitmap := screen.picture(image._pixels):
            return outbox.add_from_gpu(bitmap, image._pixels)
    return outbox.add_picture(image)
