"""Telling which container a recording is in."""

from pixlift.core import UnsupportedError
from pixlift.formats.video import matroska, mp4
from pixlift.formats.video.container import Container, Read


async def open_container(read: Read, start: int, file_size: int) -> Container:
    """Of the recording that begins at `start`, with its header read."""
    head = await read(start, start + 8)
    container: Container
    if head[4:] in mp4.FIRST_BOXES:
        container = mp4.Mp4(read, start, file_size)
    elif head.startswith(matroska.SIGNATURE):
        container = matroska.Matroska(read, start, file_size)
    else:
        found = f"starts with {head!r}" if head else "is empty"
        raise UnsupportedError(f"is not an MP4, MOV or WebM file: it {found}")
    await container.read_header()
    return container
