"""Pictures, and the checks of what callers pass. Nothing here knows where it runs.

These are the names that most other modules need.
"""

from pixlift.core.colour import Colour
from pixlift.core.errors import UnsupportedError, warn
from pixlift.core.frame import Frame, frame_of
from pixlift.core.kernels import deliver
from pixlift.core.limits import LONGEST_SIDE, MOST_BYTES, check_limit, row_strips
from pixlift.core.normalisation import Normalisation
from pixlift.core.orientation import Orientation
from pixlift.core.pixels import HeldPixels, Source, StreamedPixels
from pixlift.core.values import (
    Array,
    Bytes,
    Doubles,
    Floats,
    Strips,
    brief,
    foreign_class,
    type_name,
)
