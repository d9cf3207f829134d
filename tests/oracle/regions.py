"""OpenCV's connectedComponentsWithStats, and its minAreaRect round each region's pixel corners."""

import cv2
import numpy as np

from tests.harness.samples import blobs, digest

MASKS = (
    ((1, 40), 1, 128),
    ((33, 1), 1, 128),
    ((24, 31), 1, 170),
    ((30, 47), 1, 140),
    ((40, 65), 3, 140),
    ((90, 130), 7, 131),
)


def cases():
    for arguments in MASKS:
        count, labels, stats, _ = cv2.connectedComponentsWithStats(
            blobs(*arguments).astype(np.uint8), connectivity=8
        )
        # OpenCV goes through two rows at a time, so its own order is not quite that of reading.
        order = sorted(range(1, count), key=lambda label: (labels == label).argmax())
        rows = []
        for label in order:
            pixels = np.argwhere(labels == label)[:, None, ::-1]
            corners = (pixels + np.array([[0, 0], [1, 0], [1, 1], [0, 1]])).reshape(-1, 2)
            _, sides, _ = cv2.minAreaRect(np.float32(corners))
            left, top, width, height, area = stats[label]
            rows.append([left, top, left + width, top + height, area, sides[0] * sides[1]])
        renumbered = np.argsort([0, *order]).astype(np.int32)[labels]
        yield {"mask": arguments, "labels": digest(renumbered).tolist()}, np.float32(rows)
