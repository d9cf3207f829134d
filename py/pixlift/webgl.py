"""WebGL for people who write their own shaders. docs/webgl.md has an example."""

from pixlift.browser.gl.context import Context
from pixlift.browser.gl.errors import ContextLostError, GLError, ShaderError
from pixlift.browser.gl.textures import Texture

__all__ = ["Context", "ContextLostError", "GLError", "ShaderError", "Texture"]
