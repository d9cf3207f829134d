"""Pictures, and the checks of what callers pass. Nothing here knows where it runs."""
