"""Where samples fall and what they weigh. Plain NumPy, shared by every backend."""
