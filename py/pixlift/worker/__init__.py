"""The Python half of PythonWorker."""
