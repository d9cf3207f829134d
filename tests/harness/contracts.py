"""Holding a function to what the manual says of its arguments, with every strange value."""

import inspect
import random
import re
import warnings

import numpy as np

from pixlift import PixliftWarning
from tests.harness.rules import Refused, need
from tests.harness.strange import strange_values

_PAIRS = 150


class Contract:
    """`function` is to give what `expected` gives, or to refuse what that or a rule refuses.

    Each keyword is an argument, as (a good value, its rule). `expected` gets what the rules return.
    A refusal is one of `errors`, and names an argument that was changed or matches `also_named`.
    With no `expected`, what the rules allow may give any result, or such a refusal.
    """

    def __init__(self, function, expected, /, also_named=None, errors=(), **arguments):
        self.function, self.expected, self.arguments = function, expected, arguments
        self.also_named, self.errors = also_named, (TypeError, ValueError, *errors)

    async def check(self):
        """Change each argument to each value, and then seeded pairs of them."""
        values, chance, names = strange_values(), random.Random(1), list(self.arguments)
        changes = [{}, *({name: value} for name in names for value in values)]
        for _ in range(_PAIRS * (len(names) > 1)):
            changes.append({name: chance.choice(values) for name in chance.sample(names, 2)})
        problems = []
        for change in changes:
            if problem := await self._problem(change):
                shown = ", ".join(f"{name}={value.label}" for name, value in change.items())
                problems.append(f"{shown}: {problem}"[:260])
        assert not problems, "\n".join([f"{len(problems)} calls:", *problems[:30]])

    def _verdict(self, change):
        """The result, or else the arguments that a refusal may name."""
        plain, at_fault = {}, list(change)
        try:
            for name, (good, rule) in self.arguments.items():
                try:
                    plain[name] = rule(change[name].meaning if name in change else good)
                except Refused:
                    if name in change:
                        raise
                    plain[name] = good  # one with no stand-in, such as a canvas
            at_fault = list(self.arguments)  # each is fine in itself, so any may be blamed
            with np.errstate(all="ignore"):
                result = self.expected and self.expected(**plain)
            if (out := plain.get("out")) is not None:
                need((out.shape, out.dtype) == (result.shape, result.dtype))
        except Refused:
            assert change, "the good arguments are not good"
            return None, at_fault
        return result, None

    async def _problem(self, change):
        wanted, at_fault = self._verdict(change)
        given = {name: good for name, (good, _) in self.arguments.items()}
        given |= {name: strange.value for name, strange in change.items()}
        arrays = [
            value
            for name, value in given.items()
            if type(value) is np.ndarray and value.size < 999 and (at_fault or name != "out")
        ]
        before, result, error = [array.tobytes() for array in arrays], None, None
        try:
            with warnings.catch_warnings(action="ignore", category=PixliftWarning):
                result = self.function(**given)
                result = await result if inspect.isawaitable(result) else result
        except Exception as raised:
            error = (isinstance(raised, self.errors), repr(raised), str(raised))
        if [array.tobytes() for array in arrays] != before:
            return "the caller's array was changed"
        if not (at_fault or self.expected):
            if not error:
                return None
            at_fault = change and list(self.arguments)
        if not at_fault:
            return f"wrongly refused: {error[1]}" if error else _difference(result, wanted)
        if not error:
            return "wrongly accepted"
        documented, shown, message = error
        named = re.search("|".join(filter(None, [*at_fault, self.also_named])), message)
        return None if documented and named else f"badly refused: {shown}"


def _difference(result, wanted):
    """Integers are exact. Floats may differ by float32's rounding, as the arithmetic is float64."""
    if not isinstance(wanted, np.ndarray):
        return None if result == wanted else f"gave {result!r}, not {wanted!r}"
    if (type(result), result.dtype, result.shape) != (np.ndarray, wanted.dtype, wanted.shape):
        return f"gave {result.dtype}{result.shape}, not {wanted.dtype}{wanted.shape}"
    same = np.isclose(result, wanted, rtol=1e-5, atol=2e-4, equal_nan=True)
    return None if same.all() else f"gave {result[~same][0]}, not {wanted[~same][0]}"
