import pytest

from pixlift.cli.__main__ import main


@pytest.fixture
def app(tmp_path, monkeypatch):
    """A new app with a page of its own, at `app` in the current folder."""
    monkeypatch.chdir(tmp_path)
    assert main(["init", "app", "--html"]) == 0
    return tmp_path / "app"
