"""One module for each library whose resizing we equal."""

from pixlift.geometry.like import opencv, pillow, tensorflow, torchvision
from pixlift.geometry.plans import Job, Library, Request

LIBRARIES: dict[str, Library] = {
    "pillow": pillow.PILLOW_13,
    "pillow12": pillow.PILLOW_12,
    "opencv": opencv.OPENCV,
    "tensorflow": tensorflow.TENSORFLOW,
    "torchvision": torchvision.TORCHVISION,
}


def job_for(like: str, request: Request) -> Job:
    library, method, sampling = LIBRARIES.get(like), request.method, request.sampling
    if library is None or method not in library.methods or sampling not in library.samplings:
        raise ValueError(f"there is no resize by {method!r} like {like!r} with {sampling!r}")
    return library.job(request)
