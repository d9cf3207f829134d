"""The same wheel in other people's Pyodides and Pythons."""

from tests.apps.conftest import driver

__all__ = ["driver"]
