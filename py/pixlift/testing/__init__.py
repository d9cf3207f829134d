"""Testing an app on the desktop, with no browser. No site has this."""

from pixlift.host.desktop.canvas import Canvas
from pixlift.testing.scripts import load

__all__ = ["Canvas", "load"]
