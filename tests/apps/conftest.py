"""These tests use pixlift as an app's author and its visitors do: built sites, in a browser."""

import pytest

from tests.harness.drivers import start_browser


@pytest.fixture(scope="module")
def driver(browser_name):
    with start_browser(browser_name) as started:
        started.set_window_size(1280, 900)
        yield started
