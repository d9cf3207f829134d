"""Arrays in and out. Each op's file checks its arguments, plans, and calls a kernel."""
