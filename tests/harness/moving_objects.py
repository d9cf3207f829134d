"""Seeded scenes of moving objects, what a flawed detector sees in them, and the IDF1 score."""

import itertools
from typing import NamedTuple

import numpy as np

from tests.harness.samples import noise

FRAMES, PICTURE = 150, np.array([960, 540])


class Kind(NamedTuple):
    count: int
    speed: float  # in pixels a frame
    turning: float  # how much that changes in a frame
    jitter: float  # as a share of the box
    missing: float  # the chance that a run of misses begins
    false: float  # the false positives, for each object and frame


KINDS = {
    "street": Kind(count=12, speed=3, turning=0.1, jitter=0.03, missing=0.02, false=0.02),
    "crowd": Kind(count=40, speed=3, turning=0.2, jitter=0.04, missing=0.03, false=0.03),
    "sport": Kind(count=12, speed=9, turning=0.8, jitter=0.04, missing=0.03, false=0.03),
    "dusk": Kind(count=15, speed=4, turning=0.2, jitter=0.08, missing=0.08, false=0.08),
}


def overlaps(first, second):
    """The intersection over union of each pair."""
    a, b = first[:, None], second[None]
    shared = (np.minimum(a, b)[..., 2:] - np.maximum(a, b)[..., :2]).clip(0).prod(-1)
    return shared / (sum((box[..., 2:] - box[..., :2]).prod(-1) for box in (a, b)) - shared)


def scene(seed, kind):
    """For each frame: the true ids and boxes, and the detector's boxes and scores, best first.

    Objects cross, come and go. One that is behind another scores less, or is missed.
    """
    count, speed, turning, jitter, missing, false = KINDS[kind]
    seeds = itertools.count(seed * 10_000)

    def uniform(low, high, *shape):
        return low + (high - low) * noise(shape, "float64", next(seeds)) / 255

    def normal(deviation, *shape):
        return deviation * uniform(-1, 1, 3, *shape).sum(0)

    def some_boxes(number):
        sides = uniform(25, 70, number, 1) * uniform(1, np.array([1, 2.5]), number, 2)
        corners = uniform(0, PICTURE - sides, number, 2)
        return np.hstack([corners, corners + sides])

    boxes, velocities, ids = some_boxes(count), normal(speed, count, 2), np.arange(count)
    unseen_for = np.zeros(count)
    for _ in range(FRAMES):
        velocities += normal(turning, count, 2)
        boxes += np.tile(velocities, 2)
        gone = ((boxes[:, 2:] < 0) | (boxes[:, :2] > PICTURE)).any(1)
        boxes[gone], velocities[gone] = some_boxes(gone.sum()), normal(speed, gone.sum(), 2)
        ids[gone] += count

        hidden = np.tril(overlaps(boxes, boxes), -1).max(1)
        begins = uniform(0, 1, count) < missing
        unseen_for = np.where(begins, uniform(0, 5, count), unseen_for - 1)
        seen = (unseen_for <= 0) & (hidden < 0.6)
        found = boxes + normal(jitter, count, 4) * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
        scores = (0.85 - 0.8 * hidden + normal(0.07, count)).clip(0.1, 1)
        extra = (uniform(0, 1, count) < false).sum()
        found = np.vstack([found[seen], some_boxes(extra)]).astype("f4")
        scores = np.hstack([scores[seen], uniform(0.1, 0.75, extra)]).astype("f4")
        order = np.argsort(-scores, kind="stable")
        yield ids.copy(), boxes.copy(), found[order], scores[order]


def idf1(truths, answers):
    """In points out of 100. Each argument has the ids and the boxes of every frame."""
    pairs, total = [], 0
    for (true_ids, true_boxes), (ids, boxes) in zip(truths, answers, strict=True):
        rows, columns = np.nonzero(overlaps(true_boxes, boxes) >= 0.5)
        pairs.append([true_ids[rows], ids[columns]])
        total += len(true_ids) + len(ids)
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in np.hstack(pairs))
    together = np.zeros((rows.max() + 1, max(rows.max(), columns.max()) + 1))
    np.add.at(together, (rows, columns), 1)
    return 200 * _best_assignment(together) / total


def _best_assignment(gains):
    """The most that the rows gain with a column each. Each joins by its best augmenting path."""
    owners = np.full(gains.shape[1], -1)
    for row in range(len(gains)):
        taken = np.flatnonzero(owners >= 0)
        # What the owner of each taken column gains by moving to any other.
        moves = gains[owners[taken]] - gains[owners[taken], taken][:, None]
        best, before = gains[row].copy(), np.full(len(owners), -1)
        while len(taken) and (better := (paths := best[taken, None] + moves).max(0) > best).any():
            best[better], before[better] = paths.max(0)[better], taken[paths.argmax(0)][better]
        column = np.where(owners < 0, best, -np.inf).argmax()
        while before[column] >= 0:
            owners[column], column = owners[before[column]], before[column]
        owners[column] = row
    return gains[owners[owners >= 0], owners >= 0].sum()
