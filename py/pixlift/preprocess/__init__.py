"""From an image to a model's input, and from the model's coordinates back to the image."""
