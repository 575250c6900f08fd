"""Facts about dtypes, and about the namespace."""

from typing import NamedTuple

from . import _core
from ._core import DType
from ._typing import ArrayLike, Device, DTypeLike

Kind = DType | str | tuple[DType | str, ...]

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}
# The bits of the fraction, and the largest exponent.
_FORMATS = {"float16": (10, 15), "bfloat16": (7, 127), "float32": (23, 127), "float64": (52, 1023)}
_STANDARD_NAMES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"
)


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntegerInfo(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(value: ArrayLike | DTypeLike) -> DType:
    array = _core.share(value, True)
    return _core.as_dtype(value) if array is None else array.dtype


def finfo(type: ArrayLike | DTypeLike, /) -> FloatInfo:
    """The limits of a float dtype, or of a complex one's parts."""
    dtype = _dtype_of(type)
    if dtype.kind == "c":
        dtype = _core.as_dtype(f"float{4 * dtype.itemsize}")
    if dtype.kind != "f":
        raise ValueError(f"finfo needs a float or complex dtype, not {dtype}")
    fraction, exponent = _FORMATS[dtype.name]
    eps = 2.0**-fraction
    largest = (2 - eps) * 2.0**exponent
    return FloatInfo(8 * dtype.itemsize, eps, largest, -largest, 2.0 ** (1 - exponent), dtype)


def iinfo(type: ArrayLike | DTypeLike, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype = _dtype_of(type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo needs an integer dtype, not {dtype}")
    bits = 8 * dtype.itemsize
    lowest = -(1 << (bits - 1)) if dtype.kind == "i" else 0
    return IntegerInfo(bits, lowest + (1 << bits) - 1, lowest, dtype)


def can_cast(from_: ArrayLike | DTypeLike, to: DTypeLike, /) -> bool:
    """Whether the first dtype promotes to the second."""
    target = _core.as_dtype(to)
    return _core.promote_types(_dtype_of(from_), target) is target


def isdtype(dtype: DTypeLike, kind: Kind) -> bool:
    """Whether it is that dtype, or of that kind, or any of a tuple of those."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return _core.as_dtype(dtype) is _core.as_dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"there is no kind {kind!r}; the kinds are {list(_KINDS)}")
    return _core.as_dtype(dtype).kind in _KINDS[kind]


class NamespaceInfo:
    """The standard's inspection interface. Every device has the same dtypes."""

    def capabilities(self) -> dict[str, bool | int]:
        """What the standard leaves optional."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": _core.MAX_RANK,
        }

    def default_device(self) -> str:
        """Where new arrays go."""
        return "cpu"

    def devices(self) -> tuple[str, ...]:
        """Those that can be used."""
        return _core.devices()

    def default_dtypes(self, *, device: Device = None) -> dict[str, DType]:
        """Those that Python's numbers become."""
        return {
            "real floating": _core.float64,
            "complex floating": _core.complex128,
            "integral": _core.int64,
            "indexing": _core.int64,
        }

    def dtypes(self, *, device: Device = None, kind: Kind | None = None) -> dict[str, DType]:
        """The dtypes that the standard names, so without float16 and bfloat16."""
        named = {name: _core.as_dtype(name) for name in _STANDARD_NAMES.split()}
        return {name: each for name, each in named.items() if kind is None or isdtype(each, kind)}


def __array_namespace_info__() -> NamespaceInfo:
    """The standard's inspection interface."""
    return NamespaceInfo()
