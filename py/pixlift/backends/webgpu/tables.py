"""The tables that worker/gpu/prepare.js reads. They lie in one buffer, and each goes up once."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pixlift.backends import kernels
from pixlift.backends.webgpu import Backend
from pixlift.core import Array, Normalisation
from pixlift.core.addresses import address
from pixlift.geometry.batches import Batch, BatchItem
from pixlift.geometry.plans import COPY, Axis, Job, Plan, Rule
from pixlift.host.webgpu import inputs

# Boxes that move soon have every length that they will, and this holds about a thousand of those.
_BYTES = 8 << 20
_LEVELS = np.arange(256, dtype=np.uint8).reshape(1, -1, 1).repeat(3, 2)


class Weights(NamedTuple):
    """A Table whose rows lie in the buffer."""

    place: int  # in words
    bits: int
    start: int
    extent: int


class FullError(Exception):
    """The buffer has no room for another table."""


class Tables:
    def __init__(self, backend: Backend) -> None:
        self._gpu = backend.gpu
        self.buffer = inputs.new_buffer(backend.gpu, _BYTES)
        self.clear()

    def clear(self) -> None:
        """Work that has been submitted still reads the old tables, as the queue keeps its order."""
        self._used = self._sent = 0
        self.last: tuple[object, list[Any]] = None, []  # a request, and the jobs that use them
        self._unsent: list[Array] = []
        self._weights: dict[tuple[Any, ...], Weights] = {}
        # Each holds its Normalisation, so that no other takes its id.
        self._levels: dict[tuple[Any, ...], tuple[int, Normalisation]] = {}

    def weights(self, plan: Plan, rule: Rule, axis: Axis) -> Weights:
        key = plan.arithmetic, plan.weight_bits, rule.name, axis
        if not (found := self._weights.get(key)):
            rows, bits, start, extent = kernels.weights(plan=plan, rule=rule, axis=axis)
            found = self._weights[key] = Weights(self._add(rows), bits, start, extent)
        return found

    def levels(self, batch: Batch) -> int:
        """For each channel, the bits that the CPU makes of each level, and then of padding."""
        key = id(batch.normalisation), batch.channels, batch.dtype
        if key not in self._levels:
            values = np.empty((1, 1, 257, batch.channels), batch.dtype)
            job = Job(COPY, Axis(1, 1, range(1)), Axis(256, 256, range(256)))
            items = [BatchItem((0, 0), job, (0, 0))]
            kernels.prepare(
                image=_LEVELS, items=items, normalisation=batch.normalisation, out=values
            )
            words = values.view(np.int32) if batch.dtype.kind == "f" else values
            self._levels[key] = self._add(words[0, 0].T), batch.normalisation
        return self._levels[key][0]

    def send(self) -> None:
        """Send the new tables, in one call."""
        if self._unsent:
            spans = [number for one in self._unsent for number in (address(one), one.nbytes)]
            inputs.write(self._gpu, self.buffer, self._sent, spans)
            self._sent, self._unsent = self._used, []

    def _add(self, rows: Array) -> int:
        table, at = np.ascontiguousarray(rows, np.int32), self._used
        if at + table.nbytes > _BYTES:
            raise FullError
        self._unsent.append(table)
        self._used += table.nbytes
        return at // 4


tables_of = lru_cache(1)(Tables)
