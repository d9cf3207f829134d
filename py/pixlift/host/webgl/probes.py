"""What a GPU can do with floats, found by trying: the extensions do not tell the whole truth."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from pixlift.host.webgl.device import Device
from pixlift.host.webgl.errors import GLError
from pixlift.host.webgl.textures import Texture

_FILL = "precision highp float; uniform vec4 value; void main() { gl_FragColor = value; }"
# Out of a byte's range, and each as precise as its type can be.
_VALUES = {"rgba32f": [1 + 2**-22, -3.5, 70000, 0.25], "rgba16f": [1 + 2**-10, -3.5, 300, 0.25]}


def probe(context: Device, run: Callable[..., None], encoding: str) -> dict[str, bool]:
    """Whether such a texture can be sampled, attached, rendered to, read back and blended."""
    gl, value = context.gl, np.array(_VALUES[encoding], np.float32)
    found = dict.fromkeys(("sample", "attach", "render", "read", "blend"), False)
    with suppress(GLError):
        texture = Texture(context, 1, 1, encoding)
        try:
            context.check("a probe")
            found["sample"] = True
            texture.attach()
            if gl.checkFramebufferStatus(gl.FRAMEBUFFER) != gl.FRAMEBUFFER_COMPLETE:
                return found
            found["attach"] = True
            run(_FILL, texture, value=value)
            context.check("a probe")
            found["render"] = True
            found["read"] = bool((texture.read() == value).all())
            gl.enable(gl.BLEND)
            gl.blendFunc(gl.ONE, gl.ONE)
            run(_FILL, texture, value=value)
            found["blend"] = bool((texture.read() == 2 * value).all())
        finally:
            gl.disable(gl.BLEND)
            texture.delete()
    context.require_alive()
    return found
