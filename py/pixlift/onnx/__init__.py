"""A bridge to onnxruntime, in a browser and on the desktop: ndarrays in, ndarrays out."""

from pixlift.onnx.session import Session

__all__ = ["Session"]
