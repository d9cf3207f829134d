"""One module for each library whose resizing we equal."""

from pixlift.geometry.like import opencv, pillow, tensorflow
from pixlift.geometry.plans import COPY, Axis, Job, Library, Request

LIBRARIES: dict[str, Library] = {
    "pillow": pillow.PILLOW_13,
    "pillow12": pillow.PILLOW_12,
    "opencv": opencv.OPENCV,
    "tensorflow": tensorflow.TENSORFLOW,
}


def job_for(like: str, request: Request, window: tuple[range, range] | None = None) -> Job:
    """A resize as the library `like` does it, or only a `window` of the result."""
    library, (old, new, _, dtype, method, sampling) = LIBRARIES.get(like), request
    if library is None or method not in library.methods or sampling not in library.samplings:
        raise ValueError(f"there is no resize by {method!r} like {like!r} with {sampling!r}")
    is_copy = old == new and library.result_dtype(dtype, method) == dtype
    rows, columns = window or (range(new[0]), range(new[1]))
    plan = COPY if is_copy else library.plan(request)
    return Job(plan, Axis(old[0], new[0], rows), Axis(old[1], new[1], columns))
