"""WebGL, driven from Python. `pixlift.webgl` has the public names."""
