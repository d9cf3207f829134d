"""Whether a model is too new for the onnxruntime-web that sites have."""

from pixlift.codecs import ort_format
from pixlift.codecs.protobuf import Read, whole_file

_STANDARD = "ai.onnx"
# tests/conformance/test_onnx.py holds these to the pinned runtime, from both sides.
NEWEST_IR_VERSION = 13
NEWEST_OPSETS = {_STANDARD: 26, "ai.onnx.ml": 5}

# The tags of onnx.proto.
_IR_VERSION, _OPSETS, _FUNCTIONS = 1, 8, 25
_FUNCTION_OPSETS = 9
_DOMAIN, _VERSION = 1, 2


def why_too_new(read: Read, size: int) -> str | None:
    """The cause and the remedy. Of a file that is damaged, it says nothing."""
    try:
        ir_version, opsets = _versions(read, size)
    except ValueError:
        return None
    reasons = [
        f"it needs opset {opsets[domain]} of {domain}, and a site's onnxruntime-web takes "
        f"{newest} at most, so export it again with opset {newest} or lower"
        for domain, newest in NEWEST_OPSETS.items()
        if opsets.get(domain, 0) > newest
    ]
    if ir_version > NEWEST_IR_VERSION:
        reasons.append(
            f"it has IR version {ir_version}, and a site's onnxruntime-web takes "
            f"{NEWEST_IR_VERSION} at most, so set `model.ir_version = {NEWEST_IR_VERSION}` "
            "before `onnx.save`"
        )
    return "; ".join(reasons) or None


def _versions(read: Read, size: int) -> tuple[int, dict[str, int]]:
    """The IR version, and the opset of each domain, as far as the runtime checks them."""
    if ort_format.is_ort(read):
        return 0, {_STANDARD: ort_format.standard_opset(read, size)}
    model = whole_file(read, size)
    imports = model.all(_OPSETS)
    for function in model.all(_FUNCTIONS):
        imports += function.all(_FUNCTION_OPSETS)
    opsets = ((one.get(_DOMAIN).text() or _STANDARD, one.get(_VERSION).number) for one in imports)
    return model.get(_IR_VERSION).number, dict(sorted(opsets))  # the highest of each comes last
