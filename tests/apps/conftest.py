"""These tests use pixlift as an app's author and its visitors do: built sites, in a browser."""

import pytest

from tests.apps.pages import Host, hosting_web
from tests.harness.drivers import start_browser


@pytest.fixture(scope="module")
def driver(browser_name):
    with start_browser(browser_name) as started:
        started.set_window_size(1280, 900)
        yield started


@pytest.fixture(scope="session")
def gallery(tmp_path_factory):
    with hosting_web(tmp_path_factory.mktemp("web")) as hosted:
        yield hosted


@pytest.fixture
def host(driver, gallery, monkeypatch, tmp_path):
    """The gallery, to change for one test."""
    yield Host(gallery, monkeypatch, tmp_path)
    driver.get("about:blank")  # or a camera would slow the tests that follow
