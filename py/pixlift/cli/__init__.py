"""The `pixlift` command, and the fetching of tools. It runs on the desktop only."""

import sys


class CommandError(Exception):
    """A failure that the user can put right. It is printed without a traceback."""


def say(message: str) -> None:
    print(f"pixlift: {message}", file=sys.stderr, flush=True)
