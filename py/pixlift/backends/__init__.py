"""Kernels, in one package for each backend. `pixlift.backends.registry` loads them by name."""

from pixlift.backends import kernels as kernels  # so that the registry knows every op's name
