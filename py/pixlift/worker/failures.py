"""An exception, as the page's PythonError. Describing one runs the user's code, which may raise."""

import json
import sys
import traceback
from pathlib import Path
from typing import Any

from pixlift.host.messages import js_text


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except BaseException as failure:
        name = type(error).__name__
        return f"{name} was raised, and its __str__ then raised {type(failure).__name__}"


def _advice(error: BaseException) -> str:
    """What to do about a module that is missing."""
    if not (
        isinstance(error, ModuleNotFoundError) and str(error.msg).startswith("No module named")
    ):
        return ""
    top = str(error.name).partition(".")[0]
    if top in sys.stdlib_module_names or (top != error.name and top in sys.modules):
        return ""
    return (
        ". If it is your own, put it beside the script. Otherwise add its package to the app's "
        "requirements-browser.txt. Then reload, or build again"
    )


def _users(stack: traceback.StackSummary) -> list[traceback.FrameSummary]:
    return [frame for frame in stack if "pixlift" not in Path(frame.filename).parts[:-1]]


def _traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    pending = [report]
    while pending:
        link = pending.pop()
        link.stack[:] = _users(link.stack)
        pending += filter(None, [link.__cause__, link.__context__, *(link.exceptions or ())])
    return "".join(report.format())


def describe(error: BaseException) -> Any:
    """The error as JSON, with a traceback that leaves out pixlift's own frames."""
    name, message = type(error).__name__, _message(error)
    try:
        text = _traceback(error)
    except BaseException:
        lines = traceback.format_list(_users(traceback.extract_tb(error.__traceback__)))
        text = f"Traceback (most recent call last):\n{''.join(lines)}{name}: {message}\n"
    if advice := _advice(error):
        before, line, after = text.rpartition(f"{name}: {message}")
        text, message = before + line + advice * bool(line) + after, message + advice
    return js_text(json.dumps({"type": name, "message": message, "traceback": text}))
