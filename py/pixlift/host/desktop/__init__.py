"""What stands in for the browser on CPython: Pillow, PyAV and onnxruntime. No site has this."""
