"""Kernels, in one package for each backend. `pixlift.registry` loads them by name."""
