import numpy as np

from pixlift.backends import kernels
from pixlift.backends.wasm.library import library
from pixlift.backends.wasm.resize import number_of
from pixlift.core.addresses import address
from pixlift.geometry.plans import Axis, Plan, Rule, Table

_HEADER = 4
_WIDEST_FILTER = 6


@kernels.weights.kernel
def kernel(_: object, *, plan: Plan, rule: Rule, axis: Axis) -> Table:
    old, new, outputs = axis
    most_rows, count = 4 + _WIDEST_FILTER * -(-old // new), len(outputs)
    out = np.empty(_HEADER + most_rows * count, np.int32)
    fields = np.array([number_of(rule.name), old, new, outputs.start, count], np.int32)
    how = plan.arithmetic.endswith("passes"), plan.weight_bits
    if not library().with_scratch(
        library().weights, address(fields), *how, address(out), most_rows
    ):
        return NotImplemented
    bits, start, extent, rows = out[:_HEADER].tolist()
    return Table(out[_HEADER : _HEADER + rows * count].reshape(rows, count), bits, start, extent)
