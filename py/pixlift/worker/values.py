"""PythonWorker's arguments and results. worker/values.js is the other end.

Values cross as JSON. What JSON cannot hold is an object with the key "$", which names its kind.
Buffers and browser objects travel as attachments, in a list beside the text.
"""

import dataclasses
import enum
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pixlift.arguments.arrays import Array
from pixlift.browser import heap
from pixlift.browser.runtime import is_js, js
from pixlift.browser.sources.feeds import PageFeed
from pixlift.limits import check_limit

_SAFE_INTEGER = 2**53 - 1


def decode(text: str, attachments: Any) -> Any:
    def revive(node: dict[str, Any]) -> Any:
        match node.get("$"):
            case "array":
                data = attachments[node["at"]]
                check_limit("an argument", (data.byteLength,), 1)
                return heap.from_typed_array(data, node["dtype"]).reshape(node["shape"])
            case "object":
                return attachments[node["at"]]
            case "live":
                return PageFeed(attachments[node["at"]])
            case "float":
                return float(node["text"])
            case "integer":
                return int(node["text"])
            case "map":
                return dict(node["items"])
            case "set":
                return set(node["items"])
        return node

    return json.loads(text, object_hook=revive)


def new_extras() -> Any:
    """A result's attachments, and the buffers among them that were made for it and so can move."""
    return js.JSON.parse('{"attachments": [], "buffers": []}')


def _attach_bytes(array: Array, extras: Any) -> int:
    data = heap.to_typed_array(array, "Uint8Array")
    extras.buffers.push(data.buffer)
    return int(extras.attachments.push(data)) - 1


def encode(value: Any, extras: Any) -> Any:
    """`value` as something that json.dumps takes. The rest goes into `extras`."""
    if isinstance(value, enum.Enum):
        return encode(value.value, extras)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$": "float", "text": json.dumps(value)}
    if isinstance(value, int) and abs(value) > _SAFE_INTEGER:
        return {"$": "integer", "text": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "buif" and value.itemsize <= 8:
        check_limit("the result", value.shape, value.itemsize)
        at = _attach_bytes(value, extras)
        return {"$": "array", "at": at, "dtype": value.dtype.name, "shape": value.shape}
    if isinstance(value, np.ndarray):
        return encode(value.tolist(), extras)
    if isinstance(value, bytes | bytearray | memoryview):
        return {"$": "bytes", "at": _attach_bytes(np.frombuffer(bytes(value), np.uint8), extras)}
    if is_js(value):
        return {"$": "object", "at": extras.attachments.push(value) - 1}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in dataclasses.fields(value))
        value = {name: getattr(value, name) for name in names if not name.startswith("_")}
    if isinstance(value, Mapping):
        items = [[encode(part, extras) for part in item] for item in value.items()]
        is_record = all(isinstance(key, str | int) for key, _ in items)
        return {"$": "record" if is_record else "map", "items": items}
    if isinstance(value, list | tuple | range):
        return [encode(item, extras) for item in value]
    if isinstance(value, set | frozenset):
        return {"$": "set", "items": encode(list(value), extras)}
    if type(value).__name__ == "JsNull":
        return None
    raise TypeError(
        f"the result holds a {type(value).__name__}, which cannot be sent to the page; "
        "return arrays, numbers, strings, lists, dicts or dataclasses"
    )
