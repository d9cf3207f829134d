"""Changing the registry for the length of a test, through its public functions."""

import importlib
import sys
from contextlib import contextmanager

import pixlift


@contextmanager
def using_kernel(op, backend, kernel):
    """`kernel` serves `op` on `backend`, in place of whatever did."""
    before = pixlift.get_kernel(op, backend)
    pixlift.register_kernel(op, backend, kernel)
    try:
        yield
    finally:
        if before:
            pixlift.register_kernel(op, backend, before)
        else:
            pixlift.unregister_kernel(op, backend)


@contextmanager
def fresh_pixlift():
    """The package as a new interpreter imports it, since nothing unregisters a backend."""

    def take_modules():
        names = [name for name in sys.modules if name.partition(".")[0] == "pixlift"]
        return {name: sys.modules.pop(name) for name in names}

    usual = take_modules()
    try:
        yield importlib.import_module("pixlift")
    finally:
        take_modules()
        sys.modules.update(usual)
