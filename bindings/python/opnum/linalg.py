"""Linear algebra that needs no factorisation."""

import math

from . import _core
from ._core import Array, matmul
from ._creation import astype
from ._manipulation import matrix_transpose
from ._reductions import reduce
from ._typing import ArrayLike, Axes, Out

__all__ = ["matmul", "matrix_transpose", "vector_norm"]

_NORMS = {
    1: _core.op_named("norm1"),
    2: _core.op_named("norm2"),
    math.inf: _core.op_named("norm_max"),
}
_NORM_P = _core.op_named("norm_p")


def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2, out: Out = None
) -> Array:
    """sum(abs(x) ** ord) ** (1 / ord), without needless overflow. An `ord` of 0 counts nonzeros."""
    array = _core.as_array(x)
    if array.dtype.kind == "c":
        array = _core.abs(array)
    if ord == 0:
        counts = reduce(_core.op_named("count_nonzero"), array, axis, keepdims, None)
        return astype(counts, array.dtype if array.dtype.kind == "f" else _core.float64, out=out)
    return reduce(_NORMS.get(ord, _NORM_P), array, axis, keepdims, out, ord)
