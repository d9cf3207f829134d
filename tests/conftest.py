import pytest

from tools.browsers import TESTED


def pytest_addoption(parser):
    parser.addoption("--browser", action="append", choices=TESTED, help="by default, all")
    parser.addoption("--full", action="store_true", help="run the whole matrix and the slow tests")
    parser.addoption("--model", action="store_true", help="compare a real model with the desktop")
    parser.addoption("--fuzz-cases", type=int, default=20_000, help="cases for each fuzzer")


def pytest_configure(config):
    config.option.browser = config.option.browser or list(TESTED)


def pytest_generate_tests(metafunc):
    if "browser_name" in metafunc.fixturenames:
        names = metafunc.config.option.browser
        marker = metafunc.definition.get_closest_marker("usually_in")
        usual = [name for name in names if marker and name in marker.args] or names
        if metafunc.definition.get_closest_marker("one_browser"):
            names = usual[:1]
        browsers = [pytest.param(n, marks=() if n in usual else pytest.mark.full) for n in names]
        metafunc.parametrize("browser_name", browsers, scope="module")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    unwanted = [flag for flag in ("full", "model") if not config.getoption(flag)]
    dropped = {item for item in items if any(map(item.get_closest_marker, unwanted))}
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]
