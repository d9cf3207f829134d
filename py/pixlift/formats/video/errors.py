"""Why a video file cannot be read. The reader makes a ValueError of each, with the file's name."""


class DamageError(Exception):
    """The message says what is wrong with the file's bytes."""


class CutShortError(DamageError):
    def __init__(self, size: int, promised: int) -> None:
        super().__init__(f"it has {size} bytes of at least {promised}")


class NoVideoError(Exception):
    """The file has no video track."""
