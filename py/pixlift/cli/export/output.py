"""What an export prints: its own steps, and none of the libraries' advice to their developers."""

import contextlib
import io
import json
import logging
import os
import warnings
from collections.abc import Iterator

from pixlift.cli import CommandError, say

# The libraries read these when they are imported.
_ENVIRONMENT = {
    "DISABLE_SAFETENSORS_CONVERSION": "1",  # or transformers asks the hub to convert a repository
    "USE_HUB_KERNELS": "0",  # such a kernel is code from a repository
    "TORCH_CPP_LOG_LEVEL": "ERROR",
}
_MOST_CHARACTERS = 500


@contextlib.contextmanager
def quiet_libraries() -> Iterator[None]:
    os.environ.update(_ENVIRONMENT)
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


@contextlib.contextmanager
def silence() -> Iterator[None]:
    """For a library that prints, where it should log."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        yield


@contextlib.contextmanager
def step(doing: str) -> Iterator[None]:
    """Say what is being done, and name it in any failure."""
    say(f"{doing}...")
    try:
        yield
    except CommandError:
        raise
    except Exception as error:  # the libraries' errors share no base class
        raise CommandError(f"{doing[0].lower()}{doing[1:]} failed: {cause_of(error)}") from error


def cause_of(error: BaseException) -> str:
    """In one line. PyTorch's exporter wraps the cause in pages of instructions."""
    while type(error).__module__.startswith("torch.onnx") and error.__cause__:
        error = error.__cause__
    text = str(error)
    if isinstance(error.__context__, json.JSONDecodeError | UnicodeDecodeError):
        text += f" {error.__context__}"  # transformers does not say what is wrong with a config
    return " ".join(text.split())[:_MOST_CHARACTERS] or type(error).__name__
