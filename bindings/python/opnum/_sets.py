"""Distinct values. They come in ascending order, and each NaN is distinct."""

from typing import NamedTuple

from . import _core
from ._core import Array
from ._creation import with_dtype_of
from ._typing import ArrayLike


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """The distinct values, where each first occurs, which one each element is, and their counts."""
    return UniqueAllResult(*_core.unique(x, True, True, True))


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """The distinct values, and how often each occurs."""
    return UniqueCountsResult(*_core.unique(x, False, False, True))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """The distinct values, and which one each element is."""
    return UniqueInverseResult(*_core.unique(x, False, True, False))


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct values."""
    return _core.unique(x, False, False, False)[0]


def isin(x1: ArrayLike, x2: ArrayLike, /, *, invert: bool = False) -> Array:
    """Whether each element of x1 is in x2, or with `invert` is not."""
    found = _core.is_in(with_dtype_of(x2, x1), with_dtype_of(x1, x2))
    return _core.logical_not(found, out=found) if invert else found
