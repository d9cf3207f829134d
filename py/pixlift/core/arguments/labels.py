"""Arguments that name classes."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from pixlift.core.arguments.scalars import as_integer, describe
from pixlift.core.values import brief


def as_labels(value: Any) -> list[str]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping | Set)
    labels = list(value) if is_list else [None]
    if not all(isinstance(label, str) for label in labels):
        raise TypeError(f"{describe('labels', value)}; expected a list of strings")
    return [*map(str, labels)]


def classes_named(wanted: Sequence[Any], labels: list[str] | None) -> list[int]:
    """The numbers of these classes. A label that several classes share stands for them all."""
    if not wanted:
        raise TypeError("no class was named; pass a label or a number")
    numbers = []
    for one in wanted:
        if not isinstance(one, str):
            numbers.append(as_integer("a class", one, 0, len(labels) - 1 if labels else 2**31 - 1))
        elif found := [number for number, label in enumerate(labels or ()) if label == one]:
            numbers += found
        else:
            from difflib import get_close_matches  # slow to import

            near = get_close_matches(one, labels or ()) or labels
            raise ValueError(f"no class has the label {one!r}; the labels include {brief(near)}")
    return numbers
