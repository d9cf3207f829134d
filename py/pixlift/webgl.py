"""WebGL for people who write their own shaders. docs/webgl.md has an example."""

from pixlift.host.webgl.context import Context
from pixlift.host.webgl.errors import ContextLostError, GLError, ShaderError
from pixlift.host.webgl.textures import Texture

__all__ = ["Context", "ContextLostError", "GLError", "ShaderError", "Texture"]
