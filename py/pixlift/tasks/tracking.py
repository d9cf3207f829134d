"""Tracker: the same id for the same object, from frame to frame."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from pixlift.core.arguments.arrays import as_boxes
from pixlift.core.arguments.scalars import as_integer, as_number_within
from pixlift.core.detections import Detections
from pixlift.core.mask import Mask, mask_of
from pixlift.core.values import Array, type_name
from pixlift.geometry.matching import Boxes, match

# The tracks are the columns of one array, as each call of NumPy is dear in a browser. Its rows are
# a Kalman filter's box and velocity, the smoothed box, and then single numbers. The variances are
# shared by x and y, and their unit is the box's mean side.
_BOX, _VELOCITY, _SMOOTHED = slice(0, 4), slice(4, 6), slice(6, 10)
_PLACE_VARIANCE, _COVARIANCE, _SPEED_VARIANCE = 10, 11, 12
_ERROR = 13  # how far the filter has lately been from the detections, in pixels
_MISSED, _ID, _CLASS, _ROWS = 14, 15, 16, 17

# Standard deviations, in mean sides: of a detected edge, of a new object's step in a frame, and of
# the change in that step.
_JITTER, _FIRST_SPEED, _ACCELERATION = 0.05, 0.25, 0.015
# A track that is not held ends when its place is this uncertain. No margin is wider.
_MOST_DOUBT = 1.5
_CONFIDENT = 0.4
# A held box also widens by its `_ERROR` in each of this many frames.
_WIDENING_FRAMES = 5

# A frame later, the tracks are `_STEP @ tracks + _DRIFT`.
_STEP, _DRIFT = np.eye(_ROWS), np.zeros((_ROWS, 1))
_STEP[_BOX, _VELOCITY] = _STEP[_SMOOTHED, _VELOCITY] = np.tile(np.eye(2), (2, 1))
_STEP[_PLACE_VARIANCE, [_COVARIANCE, _SPEED_VARIANCE]] = 2, 1
_STEP[_COVARIANCE, _SPEED_VARIANCE] = 1
_DRIFT[[_SPEED_VARIANCE, _MISSED], 0] = _ACCELERATION**2, 1

_CARRIED = ("boxes", "classes", "labels", "masks", "keypoints", "quads")


class Tracker:
    """Gives each object an id, which it keeps from frame to frame. See [the guide](tracking.md).

    Call it with each frame's Detections, in order, even if they are empty. It returns a copy of
    them with `ids`, which count from 1. Objects of different classes never share an id.

    Args:
        hold: for how many frames an object that was missed is still given. It comes after the
            detections, with a score of 0, where it is expected. Its box widens as that gets less
            certain.
        smoothing: from 0 to below 1, how much of a box comes from its earlier frames.

    >>> tracker = Tracker(hold=5)
    >>> tracker(Detections([[0, 0, 20, 20], [50, 0, 70, 20]])).ids
    array([1, 2], dtype=int32)
    >>> tracked = tracker(Detections([[52, 0, 72, 20]], [0.75]))
    >>> tracked.ids.tolist(), tracked.scores.tolist()
    ([2, 1], [0.75, 0.0])
    """

    def __init__(self, *, hold: int = 0, smoothing: float = 0.0) -> None:
        self._hold = as_integer("hold", hold, 0, 2**31)
        self._smoothing = as_number_within("smoothing", smoothing, 0, 1)
        if self._smoothing == 1:
            raise ValueError("smoothing is 1, so no box would follow its object; expected less")
        self.reset()

    def reset(self) -> None:
        """Forget every object, as for a new video. Ids count from 1 again."""
        # In order of when they were last seen, the latest first, and then of their detections.
        self._tracks: Array = np.empty((_ROWS, 0))
        # With `hold`, the first tracks' last detections, by the names in `_CARRIED`.
        self._seen: dict[str, Any] = {}
        self._next_id = 1

    def __call__(self, detections: Detections) -> Detections:
        """The next frame's detections, with their ids, and then any objects that are held."""
        if not isinstance(detections, Detections):
            raise TypeError(
                f"detections is {type_name(detections)}; expected Detections, such as "
                "pixlift.Detections(boxes, scores)"
            )
        count, edges, classes = len(detections), _edges_of(detections), _classes_of(detections)
        scores = np.ones(count, np.float32) if detections.scores is None else detections.scores

        tracks = _STEP @ self._tracks + _DRIFT
        doubts = np.minimum(np.sqrt(tracks[_PLACE_VARIANCE]), _MOST_DOUBT)
        margins = doubts * _mean_sides(tracks[_BOX])
        # The confident detections choose first, and a well known track has the better claim.
        owners = match(
            Boxes(tracks[_BOX], tracks[_CLASS], -doubts),
            margins * 0.75 + 1,  # a pixel more, for boxes of no area
            Boxes(edges, classes, (scores >= _CONFIDENT) * (1 + _MOST_DOUBT)),
        )
        is_held = tracks[_MISSED] <= self._hold
        goes_on = is_held | (doubts < _MOST_DOUBT)
        goes_on[owners[owners >= 0]] = False
        (held,) = (is_held & goes_on).nonzero()
        if self._hold:
            self._seen = _joined(detections, self._seen, held)
        current = self._corrected(tracks, owners, edges, classes)
        self._tracks = np.concatenate([current, tracks.compress(goes_on, 1)], 1)

        tracked = copy(detections)
        for name, values in (self._seen or vars(detections)).items():
            setattr(tracked, name, copy(values))
        tracked.ids = self._tracks[_ID, : count + len(held)].astype(np.int32)
        if self._smoothing:
            tracked.boxes[:count] = current[_SMOOTHED].T
        if self._hold:
            tracked.scores = np.concatenate([scores, np.zeros(len(held), np.float32)])
        if len(held):
            missed = tracks.take(held, 1)
            strayed = missed[_ERROR] * np.minimum(missed[_MISSED], _WIDENING_FRAMES)
            _move_held(tracked, count, missed[_BOX], margins.take(held) + strayed)
        return tracked

    def _corrected(self, tracks: Array, owners: Array, edges: Array, classes: Array) -> Array:
        """A track for each detection: its owner, moved towards it, or else a new one."""
        current = tracks.take(owners, 1) if tracks.size else np.zeros((_ROWS, len(owners)))
        errors = edges - current[_BOX]
        gains = current[_PLACE_VARIANCE : _COVARIANCE + 1] / (current[_PLACE_VARIANCE] + _JITTER**2)
        place_gain, speed_gain = gains
        change = (errors[:2] + errors[2:]) * (speed_gain * 0.5)
        if self._smoothing:
            smoothed = current[_SMOOTHED] + np.concatenate([change, change]) * current[_MISSED]
            current[_SMOOTHED] = edges + (smoothed - edges) * self._smoothing ** current[_MISSED]
        current[_BOX] += errors * place_gain
        current[_VELOCITY] += change
        current[_SPEED_VARIANCE] -= speed_gain * current[_COVARIANCE]
        current[_PLACE_VARIANCE : _COVARIANCE + 1] = gains * _JITTER**2
        if self._hold:
            current[_ERROR] += 0.3 * (np.abs(edges - current[_BOX]).max(0) - current[_ERROR])
        current[_MISSED] = 0

        (new,) = (owners < 0).nonzero()
        if len(new):
            fresh = np.zeros((_ROWS, len(new)))
            fresh[_BOX] = fresh[_SMOOTHED] = edges.take(new, 1)
            fresh[_PLACE_VARIANCE], fresh[_SPEED_VARIANCE] = _JITTER**2, _FIRST_SPEED**2
            fresh[_ID] = np.arange(self._next_id, self._next_id + len(new), dtype=float) % 2**31
            fresh[_CLASS] = classes.take(new)
            current[:, new] = fresh
            self._next_id += len(new)
        return current


def _edges_of(detections: Detections) -> Array:
    """(4, N), with the lesser corner first."""
    edges = np.array(as_boxes(detections.boxes, "x1, y1, x2, y2").T, float, order="C")
    corners = edges[:2], edges[2:]
    return np.concatenate([np.minimum(*corners), np.maximum(*corners)])


def _classes_of(detections: Detections) -> Array:
    """Labels stand in for classes that are not given."""
    if detections.classes is not None:
        return detections.classes
    if detections.labels is not None:
        return np.array([*map(hash, detections.labels)], float)
    return np.zeros(len(detections))


def _mean_sides(edges: Array) -> Array:
    sides: Array = np.dot((-0.5, -0.5, 0.5, 0.5), edges)
    return sides


def _joined(detections: Detections, seen: dict[str, Any], held: Array) -> dict[str, Any]:
    """Copies of the detections' attributes, each followed by the `held` items of those `seen`."""
    if not len(held):
        return {name: copy(getattr(detections, name)) for name in _CARRIED}
    joined = {}
    for name in _CARRIED:
        new, old = getattr(detections, name), seen[name]
        if isinstance(old, list):
            old = [old[index] for index in held.tolist()]
        elif old is not None:
            old = old.take(held, 0)
        if not len(detections) or new is old is None:
            joined[name] = old
        elif isinstance(new, list) and isinstance(old, list):
            joined[name] = new + old
        elif type(new) is type(old) and new.shape[1:] == old.shape[1:]:
            joined[name] = np.concatenate([new, old])
        else:
            raise ValueError(
                f"these detections differ in their {name} from the earlier ones that are held; "
                "use a Tracker for each model, or call reset()"
            )
    return joined


def _move_held(tracked: Detections, first: int, expected: Array, margins: Array) -> None:
    """Take the objects from `first` on, which are as they were last seen, to these boxes."""
    moves = expected.T - tracked.boxes[first:]
    moves = (moves[:, :2] + moves[:, 2:]) * 0.5
    tracked.boxes[first:] = expected.T + margins[:, None] * (-1, -1, 1, 1)
    for points in (tracked.keypoints, tracked.quads):
        if points is not None:
            points[first:, :, :2] += moves[:, None]
    if tracked.masks is not None:
        for index, (across, down) in enumerate(moves.tolist(), first):
            tracked.masks[index] = _moved_mask(tracked.masks[index], round(down), round(across))


def _moved_mask(mask: Mask, down: int, across: int) -> Mask:
    """What leaves the picture is cut off."""
    window, part, spans = [], [], mask._window or (slice(None), slice(None))
    for span, move, length in zip(spans, (down, across), mask.shape, strict=True):
        start, stop = (end + move for end in span.indices(length)[:2])
        first, last = (min(max(end, 0), length) for end in (start, stop))
        window.append(slice(first, last))
        part.append(slice(first - start, last - start))
    expand = partial(_part_of, mask._expand, tuple(part))
    return mask_of(mask.shape, bool, expand, window=(window[0], window[1]))


def _part_of(expand: Callable[[], Array], part: tuple[slice, ...]) -> Array:
    return expand()[part].copy()
