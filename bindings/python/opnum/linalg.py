"""Linear algebra that needs no factorisation. So `solve`, `inv`, `svd` and their kin are absent."""

import math
import operator
from collections.abc import Sequence

from . import _core
from ._core import Array, matmul
from ._creation import astype, eye, result_type
from ._manipulation import matrix_transpose, resolve_axes
from ._named import diagonal_number, named, require
from ._reductions import max, min, reduce, sum
from ._typing import ArrayLike, Axes, DTypeLike, Out

__all__ = [
    "cross",
    "diagonal",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_transpose",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]

_NORMS = {
    1: _core.op_named("norm1"),
    2: _core.op_named("norm2"),
    math.inf: _core.op_named("norm_max"),
    -math.inf: _core.op_named("abs_min"),
}
_NORM_P = _core.op_named("norm_p")


def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2, out: Out = None
) -> Array:
    """sum(abs(x) ** ord) ** (1 / ord), without needless overflow. An `ord` of 0 counts nonzeros."""
    array = _core.as_array(x)
    if array.dtype.kind == "c":
        array = _core.abs(array)
    if ord == -math.inf and array.dtype.kind != "f":
        array = astype(array, _core.float64)
    if ord == 0:
        counts = reduce(_core.op_named("count_nonzero"), array, axis, keepdims, None)
        return astype(counts, array.dtype if array.dtype.kind == "f" else _core.float64, out=out)
    return reduce(_NORMS.get(ord, _NORM_P), array, axis, keepdims, out, ord)


def matrix_norm(
    x: ArrayLike, /, *, keepdims: bool = False, ord: float | str = "fro", out: Out = None
) -> Array:
    """Of each matrix: "fro", or the extreme sum of a column (1, -1) or a row (inf, -inf)."""
    if ord == "fro":
        return vector_norm(x, axis=(-2, -1), keepdims=keepdims, out=out)
    if ord in (2, -2, "nuc"):
        raise NotImplementedError(f"the norm {ord!r} needs singular values, which opnum lacks")
    if isinstance(ord, str) or abs(ord) not in (1, math.inf):
        raise ValueError(f"there is no matrix norm {ord!r}")
    sums = vector_norm(x, axis=-2 if abs(ord) == 1 else -1, keepdims=True, ord=1)
    return (max if ord > 0 else min)(sums, axis=(-2, -1), keepdims=keepdims, out=out)


def matrix_power(x: ArrayLike, n: int, /) -> Array:
    """Each square matrix to the power n, which is not negative."""
    factor = _core.as_array(x)
    is_square = factor.ndim > 1 and factor.shape[-1] == factor.shape[-2]
    if _core.is_traced(is_square):
        require(is_square)
    elif not is_square:
        raise ValueError(f"matrix_power needs square matrices, not shape {factor.shape}")
    if n < 0:
        raise NotImplementedError("a negative power needs an inverse, which opnum lacks")
    if n == 0:
        identity = eye(factor.shape[-1], dtype=factor.dtype, device=factor.device)
        return _core.positive(_core.broadcast(identity, _core.sizes(factor)))
    power = _core.positive(factor)
    for bit in bin(n)[3:]:
        power = power @ power @ factor if bit == "1" else power @ power
    return power


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1, out: Out = None) -> Array:
    """The sum of conj(x1) * x2 along an axis. The other axes broadcast."""
    return named("opnum_vecdot", (x1, x2), [axis], out)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1, out: Out = None) -> Array:
    """The cross product of vectors of 3 along an axis. The other axes broadcast."""
    return named("opnum_cross", (x1, x2), [axis], out)


def outer(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> Array:
    """The matrix of the products of two vectors' elements."""
    first, second = _core.as_array(x1), _core.as_array(x2)
    if first.ndim != 1 or second.ndim != 1:
        raise ValueError(f"outer needs vectors, not shapes {first.shape} and {second.shape}")
    return _core.multiply(first[:, None], second, out=out)


def tensordot(
    x1: ArrayLike, x2: ArrayLike, /, *, axes: int | Sequence[Sequence[int]] = 2, out: Out = None
) -> Array:
    """Sum products over x1's last `axes` axes and x2's first, or over two lists of axes."""
    if not isinstance(axes, Sequence):
        axes = operator.index(axes)
        if axes < 0:
            raise ValueError(f"tensordot cannot sum over {axes} axes")
        axes = range(-axes, 0), range(axes)
    operands = _core.as_array(x1), _core.as_array(x2)
    first, second = (resolve_axes(each, x.ndim) for each, x in zip(axes, operands, strict=True))
    dtype = result_type(*operands)
    inputs = tuple(astype(x, dtype, copy=False) for x in operands)
    return named("tensormmul", inputs, [len(first), *first, len(second), *second], out)


def diagonal(x: ArrayLike, /, *, offset: int = 0, out: Out = None) -> Array:
    """A copy of each matrix's diagonal. A positive offset is above the main one."""
    return named("opnum_diagonal", (x,), [diagonal_number(offset)], out)


def trace(
    x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The sum of each matrix's diagonal."""
    return sum(diagonal(x, offset=offset), axis=-1, dtype=dtype, out=out)
