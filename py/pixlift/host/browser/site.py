"""The site that `pixlift build` made, if this Pyodide was started from one."""

import importlib
import importlib.util
import json
from functools import cache
from pathlib import Path
from typing import Any

from pixlift.host.browser.runtime import JsException, js, js_text, settled


@cache
def services() -> Any:
    """What worker/services.js offers, or None."""
    name = "pixlift_site"
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


def url_of(role: str) -> str | None:
    """Of a module, by its name in site.json."""
    return services().urlOf(role) if services() else None


def top() -> str | None:
    """The URL of the app's folder, if the site is an app's."""
    archive = url_of("app")  # which lies in pixlift/
    return f"{archive.rsplit('/', 2)[0]}/" if archive else None


@cache
def video_script() -> Any:
    """What worker/video.js exports.

    Without a site there is no URL to import it from, and a synchronous op could not wait for an
    import. So there, and only there, the wheel's copy is evaluated.
    """
    if services():
        return services().video
    try:
        shipped = json.loads((Path(__file__).parents[2] / "cli/shipped.json").read_bytes())
        source = shipped["worker/video.js"]
        return js.Function.new(js_text(source.replace("\nexport {", "\nreturn {")))()
    except (JsException, OSError) as error:
        raise RuntimeError(
            f"reading a video needs a script of pixlift's, which could not be run ({error}). Load "
            "Pyodide from a site that pixlift built, or allow 'unsafe-eval' in the page's policy"
        ) from None


async def import_module(url: str) -> Any:
    try:
        return await settled(services(), "importModule", js_text(url))
    except JsException as error:
        raise OSError(error.message) from None
