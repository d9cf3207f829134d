"""A page made from a function's annotations. [The guide](pages.md) shows how."""

from pixlift.ui.counting import progress
from pixlift.ui.inputs import Click, File, Slider
from pixlift.ui.pages import page
from pixlift.ui.results import Download, Gallery

__all__ = ["Click", "Download", "File", "Gallery", "Slider", "page", "progress"]
