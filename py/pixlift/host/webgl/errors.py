"""GL errors as exceptions."""

from typing import Any

_NAMES = {
    0x0500: "INVALID_ENUM",
    0x0501: "INVALID_VALUE",
    0x0502: "INVALID_OPERATION",
    0x0505: "OUT_OF_MEMORY",
    0x0506: "INVALID_FRAMEBUFFER_OPERATION",
}


class GLError(RuntimeError):
    """WebGL reported an error, which the message names."""


class ContextLostError(GLError):
    """The context was lost or disposed of. Nothing in it can be used again."""


class ShaderError(GLError):
    """A shader did not compile or link. The message has the log and the numbered source."""


def check(gl: Any, during: str) -> None:
    """Raise what went wrong since the last check. This waits for the GPU process."""
    codes = list(iter(gl.getError, 0))
    if gl.isContextLost():
        raise ContextLostError(f"the WebGL context was lost, by the end of {during}")
    if codes:
        raise GLError(f"{', '.join(_NAMES.get(code, hex(code)) for code in codes)} in {during}")


class Checked:
    """Stands in for a WebGL context, and checks for errors after each call."""

    def __init__(self, gl: Any) -> None:
        self._gl = gl

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._gl, name)
        if not callable(member) or name in ("getError", "isContextLost") or "delete" in name:
            return member

        def checked(*arguments: Any) -> Any:
            result = member(*arguments)
            check(self._gl, f"gl.{name}")
            return result

        return checked
