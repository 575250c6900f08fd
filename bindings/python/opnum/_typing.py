"""Names for what the functions accept."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, TypeAlias

#: One of our arrays, a number, nested lists, or an object with a buffer or DLPack. No union of
#: static types covers other libraries' arrays.
ArrayLike: TypeAlias = Any
#: None for a new array, or a writable array to fill.
Out: TypeAlias = Any
#: One of our dtypes, NumPy's of the same name, or that name.
DTypeLike: TypeAlias = Any
#: "cpu", "opencl", "cuda:1" or the like, or an object that prints so, such as PyTorch's.
Device: TypeAlias = Any

Shape: TypeAlias = int | Sequence[int]
Axes: TypeAlias = int | Sequence[int] | None
Index: TypeAlias = SupportsIndex | slice | EllipsisType | None
