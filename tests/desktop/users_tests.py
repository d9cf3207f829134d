"""Running what an app's author would: pytest, and apps that are loaded into this process."""

import os
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

from pixlift.host.desktop import files
from pixlift.testing.folders import Folder


def plain_pytest(folder):
    """What pytest prints there, with no plugin."""
    return subprocess.run(
        [sys.executable, "-P", "-m", "pytest", "-q", "-W", "error"],
        cwd=folder,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        stdout=subprocess.PIPE,
        text=True,
    ).stdout


@contextmanager
def apps_forgotten():
    """After this, no test gets the modules or the files of an app that was loaded inside it."""
    with mock.patch.object(files, "base", files.base), mock.patch.object(Folder, "_active", None):
        try:
            yield
        finally:
            if Folder._active:
                Folder._active._deactivate()
