"""What each function should give, worked out slowly from the manual, without pixlift.

The arguments have each passed their rule. Those that do not fit together are Refused here.
"""

import numpy as np

from tests.harness.rules import need, need_room


def from_pixels(source, num_channels, dtype, **_):
    return source[..., :num_channels].astype(dtype)


def crop_and_resize(image, boxes, box_indices, crop_size, method, extrapolation_value, **_):
    images = image.astype(float) if image.ndim == 4 else image.astype(float)[None]
    if box_indices is None:
        need(len(images) == 1 or not len(boxes))
        box_indices = np.zeros(len(boxes), int)
    need(len(box_indices) == len(boxes))
    need(all(type(i) is int and 0 <= i < len(images) for i in box_indices.tolist()))
    reaches = [box.max() for box in boxes if box.any()]
    need(not reaches or boxes.min() < 0 or min(reaches) <= 2)  # or else they are in pixels
    need_room(len(boxes) or 1, *crop_size, images.shape[3])
    crops = np.empty((len(boxes), *crop_size, images.shape[3]), "f4")
    for crop, box, index in zip(crops, boxes, box_indices, strict=True):
        values, outside = images[index], []
        for axis, count in enumerate(crop_size):
            last, ends = values.shape[0] - 1, box[axis::2]
            places = last * (np.linspace(*ends, count) if count > 1 else ends.mean(keepdims=True))
            outside.append((places < 0) | (places > last))
            places = np.clip(np.floor(places + 0.5) if method == "nearest" else places, 0, last)
            low, high = (values[end(places).astype(int)] for end in (np.floor, np.ceil))
            blend = low if method == "nearest" else low + (high - low) * (places % 1)[:, None, None]
            values = blend.swapaxes(0, 1)
        crop[:] = values
        crop[outside[0][:, None] | outside[1]] = np.float32(float(extrapolation_value))
    return crops


def resize_nearest(image, size, like, **_):
    need_room(*size)
    first = max(image.ndim - 3, 0)
    for axis, new in enumerate(size, first):
        halves = 2 * np.arange(new) + (like != "opencv")  # OpenCV samples corners, not centres
        image = image.take(halves * image.shape[axis] // (2 * new), axis)
    return image


def non_max_suppression(boxes, scores, iou_threshold, score_threshold, max_boxes, classes):
    classes = np.zeros(len(boxes)) if classes is None else classes
    need(len(scores) == len(classes) == len(boxes) and (classes % 1 == 0).all())
    low, high = np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])

    def drops(i, j):
        shared = np.maximum(np.minimum(high[i], high[j]) - np.maximum(low[i], low[j]), 0).prod()
        union = (high - low)[[i, j]].prod(axis=1).sum() - shared
        return classes[i] == classes[j] and shared > iou_threshold * union

    kept, scores = [], scores.tolist()
    for i in sorted(range(len(boxes)), key=lambda i: -scores[i]):
        takes_part = score_threshold is None or scores[i] > score_threshold
        if takes_part and not any(drops(i, j) for j in kept):
            kept.append(i)
    return np.int32(kept[:max_boxes])


def _window(image, top, left, height, width, pad):
    need_room(height, width, 3)
    window = np.full((height, width, 3), pad, "f4")
    for y, x in np.ndindex(height, width):
        if 0 <= top + y < image.shape[0] and 0 <= left + x < image.shape[1]:
            window[y, x] = image[top + y, left + x]
    return window


def preprocess_nearest(
    image, boxes, size, center_crop, pad_to_multiple, pad_value, like, scale, mean, std, **_
):
    """With fit="stretch", as RGB, NCHW and float32."""
    need(std.all() and 0 <= pad_value.min() <= pad_value.max() <= 255)
    if size is None:
        need(boxes is None or len(boxes) == 1 or center_crop)
        x1, y1, x2, y2 = (0, 0, *image.shape[1::-1]) if boxes is None else map(round, boxes[0])
        size = max(y2 - y1, 1), max(x2 - x1, 1)
    need_room(*size, 3)
    outside = np.floor(pad_value + 0.5) if image.dtype == np.uint8 else pad_value
    crop, multiple = center_crop or size, pad_to_multiple or 1
    padded = [side + -side % multiple for side in crop]
    need_room(*padded, 3)
    image, rows = np.atleast_3d(image)[..., :3], []
    for box in [[0, 0, *image.shape[1::-1]]] if boxes is None else boxes.tolist():
        need(box[0] <= box[2] and box[1] <= box[3])
        left, top, right, bottom = map(round, box)
        row = _window(image, top, left, max(bottom - top, 1), max(right - left, 1), outside)
        row = resize_nearest(row, size, like)
        row = _window(row, (size[0] - crop[0]) // 2, (size[1] - crop[1]) // 2, *crop, pad_value)
        rows.append(_window(row, 0, 0, *padded, pad_value))
    scaled = np.float32(np.float64(rows).reshape(-1, *padded, 3) * float(scale))
    return np.float32((scaled - mean) / std).transpose(0, 3, 1, 2)


def to_pixels(image, max_value, **_):
    need(max_value or image.dtype.kind != "f" or not (image[np.isfinite(image)] > 2).any())
    white = max_value or (255 if image.dtype.kind in "iu" else 1)
    levels = np.nan_to_num(np.atleast_3d(image).astype(float) * 255 / float(white))
    rgba = np.full((*image.shape[:2], 4), 255, np.uint8)
    rgba[..., : max(levels.shape[2], 3)] = np.rint(levels.clip(0, 255))
    return rgba
