"""Linear algebra that needs no factorisation. So `solve`, `inv`, `svd` and their kin are absent."""

import operator
from collections.abc import Sequence

from ._core import ALL_AXES, Array, matmul
from ._manipulation import matrix_transpose
from ._named import diagonal_number, listed, named
from ._reductions import sum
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


def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2, out: Out = None
) -> Array:
    """sum(abs(x) ** ord) ** (1 / ord), without needless overflow. An `ord` of 0 counts nonzeros."""
    axes = [ALL_AXES] if axis is None else listed(axis)
    return named("opnum_vector_norm", (x,), axes, out, floats=[ord], flag=keepdims)


def matrix_norm(
    x: ArrayLike, /, *, keepdims: bool = False, ord: float | str = "fro", out: Out = None
) -> Array:
    """Of each matrix: "fro", or the extreme sum of a column (1, -1) or a row (inf, -inf)."""
    if ord == "nuc":
        raise NotImplementedError("the norm 'nuc' needs singular values, which opnum lacks")
    if isinstance(ord, str) and ord != "fro":
        raise ValueError(f"there is no matrix norm {ord!r}")
    order = [] if isinstance(ord, str) else [ord]
    return named("opnum_matrix_norm", (x,), [], out, floats=order, flag=keepdims)


def matrix_power(x: ArrayLike, n: int, /) -> Array:
    """Each square matrix to the power n, which is not negative."""
    return named("opnum_matrix_power", (x,), [n])


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1, out: Out = None) -> Array:
    """The sum of conj(x1) * x2 along an axis. The other axes broadcast."""
    return named("opnum_vecdot", (x1, x2), [axis], out)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1, out: Out = None) -> Array:
    """The cross product of vectors of 3 along an axis. The other axes broadcast."""
    return named("opnum_cross", (x1, x2), [axis], out)


def outer(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> Array:
    """The matrix of the products of two vectors' elements."""
    return named("opnum_outer", (x1, x2), [], out)


def tensordot(
    x1: ArrayLike, x2: ArrayLike, /, *, axes: int | Sequence[Sequence[int]] = 2, out: Out = None
) -> Array:
    """Sum products over x1's last `axes` axes and x2's first, or over two lists of axes."""
    if not isinstance(axes, Sequence):
        return named("opnum_tensordot", (x1, x2), [operator.index(axes)], out)
    first, second = map(listed, axes)
    if len(first) != len(second):
        raise ValueError(f"tensordot needs as many axes of x1 as of x2, not {first} and {second}")
    return named("opnum_tensordot", (x1, x2), first + second, out)


def diagonal(x: ArrayLike, /, *, offset: int = 0, out: Out = None) -> Array:
    """A copy of each matrix's diagonal. A positive offset is above the main one."""
    return named("opnum_diagonal", (x,), [diagonal_number(offset)], out)


def trace(
    x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The sum of each matrix's diagonal."""
    return sum(diagonal(x, offset=offset), axis=-1, dtype=dtype, out=out)
