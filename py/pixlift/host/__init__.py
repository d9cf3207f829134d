"""All that differs between a browser and the desktop, behind one interface."""

import sys

from pixlift.host.interface import Host

host: Host
if sys.platform == "emscripten":
    from pixlift.host.browser.host import BrowserHost

    host = BrowserHost()
else:
    from pixlift.host.desktop.host import DesktopHost

    host = DesktopHost()
