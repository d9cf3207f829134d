"""What a GPU can do with floats, found by trying: the extensions do not tell the whole truth."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from pixlift.browser.gl.errors import GLError
from pixlift.browser.gl.textures import Texture

if TYPE_CHECKING:
    from pixlift.browser.gl.context import Context

_FILL = "precision highp float; uniform vec4 value; void main() { gl_FragColor = value; }"
# Out of a byte's range, and each as precise as its type can be.
_VALUES = {"rgba32f": [1 + 2**-22, -3.5, 70000, 0.25], "rgba16f": [1 + 2**-10, -3.5, 300, 0.25]}


def probe(context: Context, encoding: str) -> dict[str, bool]:
    """Whether such a texture can be sampled, attached, rendered to, read back and blended."""
    gl, value = context.gl, np.array(_VALUES[encoding], np.float32)
    found = dict.fromkeys(("sample", "attach", "render", "read", "blend"), False)
    with suppress(GLError):
        texture = Texture(context, 1, 1, encoding)
        try:
            context.check("a probe")
            found["sample"] = True
            context._attach(texture)
            if gl.checkFramebufferStatus(gl.FRAMEBUFFER) != gl.FRAMEBUFFER_COMPLETE:
                return found
            found["attach"] = True
            context.run(_FILL, texture, value=value)
            context.check("a probe")
            found["render"] = True
            found["read"] = bool((texture.read() == value).all())
            gl.enable(gl.BLEND)
            gl.blendFunc(gl.ONE, gl.ONE)
            context.run(_FILL, texture, value=value)
            found["blend"] = bool((texture.read() == 2 * value).all())
        finally:
            gl.disable(gl.BLEND)
            texture.delete()
    context._require_alive()
    return found
