"""Showing pictures and a model's answers: on a canvas, or in a notebook."""
