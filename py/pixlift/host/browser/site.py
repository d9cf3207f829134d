"""The site that `pixlift build` made, if this Pyodide was started from one."""

import importlib
import importlib.util
from functools import cache
from typing import Any

from pixlift.host.browser.runtime import JsException, js_text, settled


@cache
def services() -> Any:
    """What worker/services.js offers, or None."""
    name = "pixlift_site"
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


def url_of(role: str) -> str | None:
    """Of a module, by its name in site.json."""
    return services().urlOf(role) if services() else None


async def import_module(url: str) -> Any:
    try:
        return await settled(services(), "importModule", js_text(url))
    except JsException as error:
        raise OSError(error.message) from None
