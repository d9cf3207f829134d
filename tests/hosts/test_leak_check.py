"""The conformance suite's check for leaked proxies can fail."""

import pytest

from tests.harness.environments import Session

LEAKS = {
    "kept.append(js.Object.new())": True,
    "kept.append(js.Array.of(create_proxy(len)).length)": True,
    "js.Object.new()": False,
}


@pytest.mark.full
def test_a_leak_of_either_kind_is_seen(pytestconfig):
    with Session(f"{pytestconfig.option.browser[0]}-page") as session:
        for number, (statement, leaks) in enumerate(LEAKS.items()):
            code = f"import js\nfrom pyodide.ffi import create_proxy\nkept = []\ndef test(): {statement}"
            session.runner.run(f"open('tests/conformance/leak{number}.py', 'w').write({code!r})")
            outcomes = [session.run(f"leak{number}", "test", {}, "wasm", False) for _ in range(3)]
            assert outcomes[-1] == (None, leaks)
