"""`pipeline`: from a picture to a model's answer, with a file for each task. And `Tracker`."""
