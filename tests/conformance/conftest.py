"""Runs each test in this folder once for each environment and backend.

The tests are ordinary pytest functions, plain or async, that take parameters but no fixtures. For
a browser, the call is sent to a Pyodide that has the same files. A parameter that is a
`functools.partial` is called first, on the desktop, and the test gets its result.

Without --full, a test runs only on the targets in USUAL. One that can run on none of those in a
browser still runs on the first that it can.
"""

import asyncio
from functools import partial

import pytest

from tests.harness import inside
from tests.harness.environments import ENVIRONMENTS, GENERAL, Session

USUAL = {
    "desktop": ("numpy",),
    "chromium-page": ("wasm", "webgl"),
    "firefox-worker": ("wasm",),
    "webkit-worker": ("wasm",),
}
# These modules' kernels know nothing of their place, so each engine runs them once. Their tests
# that need a browser, or that name their environments, still run in these others.
ON_ARRAYS = (
    "crop_and_resize",
    "non_max_suppression",
    "pipelines",
    "preprocessor",
    "resize",
    "results",
    "tracker",
)
REPEATS = ("chromium-worker", "chromium-nogl", "firefox-page", "webkit-page")


def pytest_generate_tests(metafunc):
    def limit(marker, default):
        found = metafunc.definition.get_closest_marker(marker)
        return default if found is None else found.args

    needs_page = metafunc.definition.get_closest_marker("page")
    needs_browser = needs_page or metafunc.definition.get_closest_marker("browser")
    browsers = [*metafunc.config.option.browser, *([] if needs_browser else [None])]
    targets = [
        (name, backend)
        for name in limit("environments", GENERAL)
        if (environment := ENVIRONMENTS[name]).browser in browsers
        and not (needs_page and environment.worker)
        for backend in environment.backends
        if backend in limit("backends", environment.backends)
    ]
    if metafunc.definition.get_closest_marker("one_backend"):
        targets = [
            (name, b) for name, b in targets if b == ("numpy" if name == "desktop" else "wasm")
        ]
    is_on_arrays = metafunc.module.__name__.rpartition(".test_")[2] in ON_ARRAYS
    if is_on_arrays and not (needs_browser or limit("environments", None)):
        targets = [(name, b) for name, b in targets if name not in REPEATS or b == "webgl"]
    places = limit("usually_in", USUAL)
    usual = [
        (name, backend) for name, backend in targets if name in places and backend in USUAL[name]
    ]
    if all(name == "desktop" for name, _ in usual):
        usual += [target for target in targets if target[0] != "desktop"][:1]
    marked = [pytest.param(t, marks=() if t in usual else pytest.mark.full) for t in targets]
    metafunc.parametrize("target", marked, indirect=True, ids="-".join)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Keep the tests of an environment together, so that each Pyodide starts once."""
    yield

    def rank(item):
        target = getattr(item, "callspec", None) and item.callspec.params.get("target")
        return list(ENVIRONMENTS).index(target[0]) if isinstance(target, tuple) else -1

    items.sort(key=rank)


@pytest.fixture(scope="session")
def sessions():
    """The session that is open, by its name. There is at most one."""
    running = {}
    yield running
    for session in running.values():
        session.close()


@pytest.fixture(autouse=True)
def target(request, sessions):
    """A function that runs the test where it belongs, and fails it if it leaks a proxy."""
    (name, backend), node = request.param, request.node
    arguments = {
        key: value() if isinstance(value, partial) else value
        for key, value in node.callspec.params.items()
        if key != "target"
    }
    options = (arguments, backend, bool(node.get_closest_marker("may_decline")))
    if name == "desktop":
        return lambda: asyncio.run(inside.call(node.function, *options))
    if name not in sessions:
        while sessions:
            sessions.popitem()[1].close()
        sessions[name] = Session(name)

    def run():
        # Caches fill and old garbage is freed on the first runs. A leak grows on every run.
        for _ in range(3):
            try:
                failure, grew = sessions[name].run(node.path.stem, node.originalname, *options)
            except Exception:
                sessions.pop(name).close()  # the interpreter is dead; later tests get a new one
                raise
            if failure:
                pytest.fail(failure, pytrace=False)
            if not grew:
                return
        pytest.fail("every run of this test leaves more proxies alive", pytrace=False)

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    pyfuncitem.funcargs["target"]()
    return True
