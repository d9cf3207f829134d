"""Text through Pillow, which does not look for a font that has its letters as a browser does."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from pixlift.core import Bytes
from pixlift.host.desktop import library

_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts", "$WINDIR/Fonts"),
)
_PREFERRED = ("DejaVuSans-Bold", "LiberationSans-Bold", "Arial Bold", "segoeuib")
_NO_LETTER = "\U0010ffff"
_PROBE_SIZE = 16


def _pillow(module: str) -> Any:
    return library(f"PIL.{module}", "drawing a label")


@cache
def _files() -> list[Path]:
    """macOS's LastResort has a placeholder for every letter."""
    folders = (Path(os.path.expanduser(os.path.expandvars(folder))) for folder in _FOLDERS)
    files = {file for folder in folders for file in folder.rglob("*.[oOtT][tT][fFcC]")}
    return sorted(
        (file for file in files if file.stem != "LastResort"),
        key=lambda file: (file.stem not in _PREFERRED, "Sans" not in file.stem, file),
    )


@lru_cache(maxsize=32)
def _opened(file: Path | None, size: int) -> Any:
    """None is Pillow's own font."""
    fonts = _pillow("ImageFont")
    return fonts.truetype(file, size) if file else fonts.load_default(size)


@lru_cache(maxsize=1 << 14)
def _lacks(file: Path | None, letter: str) -> bool:
    font = _opened(file, _PROBE_SIZE)
    return bytes(font.getmask(letter)) == bytes(font.getmask(_NO_LETTER))


def _candidates(letters: set[str]) -> Iterator[tuple[int, Path | None]]:
    """Each font with how many of the letters it lacks, until one lacks none."""
    for file in (*_files(), None):
        with suppress(OSError):  # it is damaged, or has only bitmaps
            yield (lacking := sum(_lacks(file, letter) for letter in letters)), file
            if not lacking:
                return


@lru_cache(maxsize=256)
def _file_for(text: str) -> Path | None:
    letters = {letter for letter in text if letter.isprintable()} - {" "}
    return min(_candidates(letters), key=lambda candidate: candidate[0])[1]


def text_width(text: str, size: int) -> float:
    return float(_opened(_file_for(text), size).getlength(text))


def lettering(text: str, size: int, shape: tuple[int, int], ink: str) -> Bytes:
    cover, font = _pillow("Image").new("L", shape[::-1]), _opened(_file_for(text), size)
    _pillow("ImageDraw").Draw(cover).text((0, size), text, 255, font, anchor="ls")
    image = _pillow("Image").new("RGB", cover.size, ink)
    image.putalpha(cover)
    return np.array(image)
