import numpy as np

from pixlift.backends import kernels
from pixlift.geometry.plans import Axis, Plan, Rule, Table


@kernels.weights.kernel
def kernel(_: object, *, plan: Plan, rule: Rule, axis: Axis) -> Table:
    if not plan.arithmetic.endswith("passes"):
        pairs = rule.along(axis)
        return Table(np.vstack([pairs.low, pairs.high, pairs.out_of_2048()]), 0, 0, 0)
    windows = rule.along(axis).windows()
    bits = plan.weight_bits or rule.whole(axis).bits_of_int16()
    weights = windows.fixed(bits)[:, : windows.length.max()]
    start, stop = int(windows.first.min()), int((windows.first + windows.length).max())
    return Table(np.vstack([windows.first, windows.length, weights.T]), bits, start, stop - start)
