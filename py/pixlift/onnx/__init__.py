"""A thin bridge to onnxruntime-web: ndarrays in, ndarrays out."""

from pixlift.onnx.session import Session

__all__ = ["Session"]
