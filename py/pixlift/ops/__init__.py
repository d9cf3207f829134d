"""One file for each op: its docstring, its validation, and the call to a kernel."""
