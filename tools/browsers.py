"""Finding or installing the browsers that the tests drive."""

import ctypes.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

from pixlift.cli.cache import conda_environment, with_path

TESTED = ("chromium", "firefox", "webkit")
BENCHMARKED = ("chromium", "firefox")

_DEBIAN_CHROMIUM = ("chromium", "chromium-driver")
# Firefox links against these. Its WebGL needs Mesa, and an X server even when headless.
# It decodes H.264 with the system's FFmpeg, and its WebGPU needs Vulkan's loader.
_DEBIAN_FOR_FIREFOX = (
    *("libgtk-3-0", "libasound2", "libdbus-glib-1-2", "libx11-xcb1", "libpci3"),
    *("libgl1", "libegl1", "libgl1-mesa-dri", "xvfb", "xauth", "libavcodec59", "libvulkan1"),
)
# WebKitGTK has no headless mode. It draws through Mesa, and plays video through GStreamer.
_DEBIAN_WEBKIT = (
    *("webkit2gtk-driver", "xvfb", "xauth", "libgles2", "libegl1", "libgl1-mesa-dri"),
    *(f"gstreamer1.0-{part}" for part in ("plugins-base", "plugins-good", "plugins-bad")),
    *("gstreamer1.0-libav", "gstreamer1.0-gl"),
)


def find_mini_browser() -> str | None:
    """WebKitGTK's own browser, which is not on PATH."""
    return next(map(str, Path("/usr/lib").glob("*/webkit*gtk-*/MiniBrowser")), None)


def find_chromium() -> str | None:
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def software_vulkan() -> Path:
    """The manifest of Mesa's driver. Firefox's WebGPU has no software adapter of its own."""
    prefix = conda_environment("lavapipe", "mesa-lavapipe==26.2.3")
    return next((prefix / "share/vulkan/icd.d").glob("*.json"))


def _has_chromium() -> bool:
    return bool(find_chromium() and shutil.which("chromedriver"))


def _has_firefox_libraries() -> bool:
    names = "gtk-3", "asound", "X11-xcb", "GL", "EGL", "avcodec", "vulkan"
    return all(map(ctypes.util.find_library, names)) and _has_display()


def _has_display() -> bool:
    return bool(shutil.which("xvfb-run") or os.environ.get("DISPLAY"))


def _has_webkit() -> bool:
    has_codecs = any(Path("/usr/lib").glob("*/gstreamer-1.0/libgstlibav.so"))
    return bool(
        find_mini_browser() and shutil.which("WebKitWebDriver") and has_codecs and _has_display()
    )


def _apt_install(packages: tuple[str, ...]) -> None:
    if os.geteuid() == 0 and shutil.which("apt-get"):
        print(f"pixlift: installing {' '.join(packages)}", file=sys.stderr)
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for command in (["update"], ["install", "-y", "--no-install-recommends", *packages]):
            subprocess.run(["apt-get", "-qq", *command], env=environment, stdout=subprocess.DEVNULL)


def _set_up(name: str) -> str | None:
    is_installed, packages = {
        "chromium": (_has_chromium, _DEBIAN_CHROMIUM),
        "firefox": (_has_firefox_libraries, _DEBIAN_FOR_FIREFOX),
        "webkit": (_has_webkit, _DEBIAN_WEBKIT),
    }[name]
    if not is_installed():
        _apt_install(packages)
    if not is_installed():
        return f"it needs, on Debian: {' '.join(packages)}"
    if name == "firefox":
        try:
            prefix = conda_environment("firefox", "firefox==157.0", "geckodriver==0.37.1")
        except Exception as error:  # py-rattler's errors share no base class
            return f"fetching it failed: {error}"
        os.environ.update(with_path(prefix / "bin/FirefoxApp", prefix / "bin"))
    return None


def set_up_browsers(names: tuple[str, ...]) -> dict[str, str | None]:
    """Put those browsers on PATH. Each name maps to None, or to why it is unavailable."""
    return {name: _set_up(name) for name in names}
