"""Warnings, and the errors that one layer raises and another handles."""

import sys
import warnings


class PixliftWarning(UserWarning):
    """The call went ahead, but its input or its result is probably not what you meant."""


def warn(message: str) -> None:
    """Give a PixliftWarning, from the line that called pixlift."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("pixlift."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, PixliftWarning, stacklevel=level)


class NotReadyError(ValueError):
    """The source has no pixels yet, but may get some."""


class BrokenSourceError(OSError, ValueError):
    """The source could not be fetched or decoded, and so is not a usable value either."""


class UnsupportedError(Exception):
    """A video may be sound, and converting it would help. The message follows the file's name."""
