"""A whole app. `pixlift serve` makes its page from the function's parameters and docstring."""

from typing import Annotated

import pixlift
from pixlift import ui


@ui.page
def blur(frame: pixlift.Frame, strength: Annotated[float, ui.Slider(0, 30)] = 8) -> pixlift.Frame:
    """Choose a photo or a video, or start the camera. Nothing leaves your device."""
    return frame.blur(strength)
