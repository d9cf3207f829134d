"""For each task: how transformers loads it, PyTorch's answer, and how far another may be."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import transformers

from pixlift.core import Array

FEATURES = "image-feature-extraction"
# A detection is compared if it has this score on either side, or is the likeliest there.
_CONFIDENT = 0.3


class Bar(NamedTuple):
    """The most error that is allowed."""

    full: float  # in fp32
    reduced: float  # in fp16 and int8


class Context(NamedTuple):
    """What turns outputs into an answer."""

    processor: Any
    config: Any
    size: tuple[int, int]  # of the photo


class _Ranked(NamedTuple):
    """PyTorch's classes or detections, the likeliest first."""

    scores: Array
    classes: Array
    boxes: Any = None


class Task(NamedTuple):
    loader: Any
    outputs: tuple[str, ...]
    options: dict[str, Any]  # for the pipeline, so that it leaves nothing out
    answer: Callable[[Any, Context], Any]
    errors: Callable[[Any, Any, Context], tuple[float, ...]]  # of what was found, and expected
    bars: dict[str, Bar]  # for each of those errors


def _classes(outputs: Any, context: Context) -> _Ranked:
    scores, problem = outputs.logits[0], context.config.problem_type
    if problem != "regression":
        is_multiple = problem == "multi_label_classification" or len(scores) == 1
        scores = scores.sigmoid() if is_multiple else scores.softmax(0)
    ranked = scores.sort(descending=True)
    return _Ranked(ranked.values.numpy(), ranked.indices.numpy())


def _class_errors(found: Any, expected: _Ranked, _: Context) -> tuple[float]:
    by_class = expected.scores[np.argsort(expected.classes)]
    scale = max(1, abs(by_class).max())  # a regressor's scores are in any unit
    return (abs(found.scores - by_class[found.classes]).max() / scale,)


def _detections(outputs: Any, context: Context) -> _Ranked:
    decode = context.processor.post_process_object_detection
    (found,) = decode(outputs, threshold=0.0, target_sizes=[context.size])
    order = found["scores"].argsort(descending=True)
    return _Ranked(*(found[key][order].numpy() for key in ("scores", "labels", "boxes")))


def _detection_errors(found: Any, expected: Any, context: Context) -> tuple[float, float]:
    """Between each confident detection and the nearest one of its class on the other side."""
    pairs = [np.zeros(2)]
    for these, those in ((found, expected), (expected, found)):
        for i in {0, *np.flatnonzero(these.scores >= _CONFIDENT)} if len(these.scores) else ():
            scores = abs(those.scores - these.scores[i])
            boxes = abs(those.boxes - these.boxes[i]).max(axis=1) / max(context.size)
            alike = np.stack([scores, boxes], axis=1)[those.classes == these.classes[i]]
            pairs.append(min(alike, key=sum, default=np.ones(2)))
    return tuple(np.max(pairs, axis=0))


def _labels(outputs: Any, context: Context) -> Any:
    decode = context.processor.post_process_semantic_segmentation
    return decode(outputs, target_sizes=[context.size])[0].numpy()


def _label_errors(found: Any, expected: Array, _: Context) -> tuple[float]:
    return (np.mean(np.asarray(found) != expected),)


def _depth(outputs: Any, context: Context) -> Any:
    decode = context.processor.post_process_depth_estimation
    return decode(outputs, target_sizes=[context.size])[0]["predicted_depth"].numpy()


def _depth_errors(found: Any, expected: Array, _: Context) -> tuple[float, float]:
    errors = abs(np.asarray(found) - expected) / (np.ptp(expected) or 1)
    return errors.max(), errors.mean()


def _embedding(outputs: Any, _: Context) -> Any:
    if (pooled := outputs.get("pooler_output")) is not None:
        return pooled.numpy().ravel()
    return outputs.last_hidden_state[0, 0].numpy()


def _embedding_errors(found: Array, expected: Array, _: Context) -> tuple[float]:
    ours, theirs = found.astype(float), expected.astype(float)
    return (abs(1 - ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs)),)


TASKS = {
    "image-classification": Task(
        loader=transformers.AutoModelForImageClassification,
        outputs=("logits",),
        options={"top_k": None},
        answer=_classes,
        errors=_class_errors,
        bars={"scores": Bar(1e-4, 0.05)},
    ),
    "object-detection": Task(
        loader=transformers.AutoModelForObjectDetection,
        outputs=("logits", "pred_boxes"),
        options={"threshold": 0.0},
        answer=_detections,
        errors=_detection_errors,
        bars={"scores": Bar(1e-4, 0.05), "boxes": Bar(1e-4, 0.01)},
    ),
    "image-segmentation": Task(
        loader=transformers.AutoModelForSemanticSegmentation,
        outputs=("logits",),
        options={},
        answer=_labels,
        errors=_label_errors,
        bars={"pixels": Bar(1e-3, 0.02)},
    ),
    "depth-estimation": Task(
        loader=transformers.AutoModelForDepthEstimation,
        outputs=("predicted_depth",),
        options={},
        answer=_depth,
        errors=_depth_errors,
        bars={"depth": Bar(1e-3, 0.1), "mean depth": Bar(1e-3, 0.01)},
    ),
    FEATURES: Task(
        loader=transformers.AutoModel,
        outputs=("pooler_output",),
        options={},
        answer=_embedding,
        errors=_embedding_errors,
        bars={"cosine distance": Bar(1e-5, 0.02)},
    ),
}
