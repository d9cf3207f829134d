"""Checking what callers pass. Each check returns the value in the form that kernels take."""
