"""What write_video leaves on a disk. The conformance suite checks what is in the files."""

import asyncio

import av
import numpy as np
import pytest

import pixlift
from tests.harness.written_videos import check, sounding


async def copy(source, path, fail_at=None, cancel_at=None):
    async with pixlift.write_video(path, like=source) as video:
        async for frame in pixlift.read_video(source):
            assert frame.index != fail_at
            if frame.index == cancel_at:
                asyncio.current_task().cancel()
            await video.write(frame)
    return video.file


def test_a_file_is_replaced_only_by_a_whole_one_even_if_it_is_the_source(tmp_path):
    path, link, content = tmp_path / "clip.mp4", tmp_path / "link.mp4", sounding("mp4", "aac")
    path.write_bytes(content)
    path.chmod(0o640)
    link.symlink_to(path)
    for target in (path, tmp_path / "new.mp4"):
        with pytest.raises(AssertionError):
            asyncio.run(copy(path, target, fail_at=45))
        with pytest.raises(asyncio.CancelledError):
            asyncio.run(copy(path, target, cancel_at=49))
    assert path.read_bytes() == content
    assert set(tmp_path.iterdir()) == {path, link}

    assert asyncio.run(copy(path, str(link))) == link
    assert link.is_symlink()
    assert set(tmp_path.iterdir()) == {path, link}
    assert path.stat().st_mode & 0o777 == 0o640
    check(path.read_bytes(), "H.264", np.arange(50) * 0.04, sound=[(0, 2, 0)], copied_from=content)
    with av.open(path) as file:
        assert file.streams.video[0].codec_context.level <= 30  # which any player takes


def test_a_place_that_cannot_take_the_file_is_refused_before_any_work(tmp_path):
    with pytest.raises(IsADirectoryError, match="expected a file's name"):
        asyncio.run(copy(None, tmp_path))
    with pytest.raises(FileNotFoundError, match="there is no folder"):
        asyncio.run(copy(None, tmp_path / "missing/clip.mp4"))
