"""The NumPy backend: the readable statement of each op, which runs anywhere."""


def start() -> None:
    """There is nothing to start."""
