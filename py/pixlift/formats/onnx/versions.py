"""Whether a model is too new for the onnxruntime-web that sites have."""

from collections.abc import Iterator

from pixlift.formats.onnx import ort_format
from pixlift.formats.onnx.protobuf import Field, Read, whole_file

_STANDARD = "ai.onnx"
# tests/conformance/test_onnx.py holds these to the pinned runtime, from both sides.
_NEWEST_IR_VERSION = 13
_NEWEST_OPSETS = {_STANDARD: 26, "ai.onnx.ml": 5}
# In its own format the runtime also takes the opset that was still a draft at its release.
_NEWEST_ORT_OPSET = 27

# The tags of onnx.proto.
_IR_VERSION, _OPSETS, _FUNCTIONS = 1, 8, 25
_FUNCTION_OPSETS = 9
_DOMAIN, _VERSION = 1, 2


def why_too_new(read: Read, size: int) -> str | None:
    """The cause and the remedy. Of a file that is damaged, it says nothing."""
    try:
        if ort_format.is_ort(read):
            opset = ort_format.standard_opset(read, size)
            return _about_opset(_STANDARD, opset, _NEWEST_ORT_OPSET)
        return "; ".join(filter(None, _about_onnx(whole_file(read, size)))) or None
    except ValueError:
        return None


def _about_onnx(model: Field) -> Iterator[str | None]:
    imports = model.all(_OPSETS)
    for function in model.all(_FUNCTIONS):
        imports += function.all(_FUNCTION_OPSETS)
    opsets = [(one.get(_DOMAIN).text() or _STANDARD, one.get(_VERSION).number) for one in imports]
    for domain, newest in _NEWEST_OPSETS.items():
        highest = max((opset for name, opset in opsets if name == domain), default=0)
        yield _about_opset(domain, highest, newest)
    if (ir_version := model.get(_IR_VERSION).number) > _NEWEST_IR_VERSION:
        yield (
            f"it has IR version {ir_version}, and a site's onnxruntime-web takes "
            f"{_NEWEST_IR_VERSION} at most, so set `model.ir_version = {_NEWEST_IR_VERSION}` "
            "before `onnx.save`"
        )


def _about_opset(domain: str, opset: int, newest: int) -> str | None:
    if opset <= newest:
        return None
    return (
        f"it needs opset {opset} of {domain}, and a site's onnxruntime-web takes {newest} at most, "
        f"so export it again with opset {newest} or lower"
    )
