"""build.sh hands each of its commands the browsers that the command takes."""

import sys

import pytest

from tests.bench import run
from tools import main


@pytest.fixture
def arguments_of(monkeypatch):
    """What a command passes to the module that it starts, on a machine with every browser."""

    def start(*command):
        started = []
        monkeypatch.setattr(sys, "argv", ["./build.sh", *command])
        monkeypatch.setattr(main, "_python", lambda *arguments, display: started.extend(arguments))
        main.main()
        return started[2:]

    monkeypatch.setattr(main, "set_up_browsers", dict.fromkeys)
    for slow in ("build_wheel", "install_node_packages", "lint"):
        monkeypatch.setattr(main, slow, lambda: True)
    return start


def test_the_benchmark_takes_the_browsers_that_it_is_given(arguments_of):
    assert run.parse(arguments_of("bench")).browser == ["chromium", "firefox"]
    assert run.parse(arguments_of("bench", "--browser=firefox")).browser == ["firefox"]


def test_the_tests_are_given_all_three_engines(arguments_of):
    expected = ["-x", "--browser=chromium", "--browser=firefox", "--browser=webkit"]
    assert arguments_of("test", "-x") == expected
