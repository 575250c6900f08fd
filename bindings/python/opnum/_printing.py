"""An array's repr and str."""

import struct
from typing import TypeAlias

from ._core import Array

_MOST_IN_FULL = 1000
_EDGE = 3

#: An element, None for those left out, or a list of such.
_Texts: TypeAlias = "str | list[_Texts] | None"


def _shortest(value: float, size: int) -> float:
    """The float with the fewest digits that rounds to the same float32."""
    if size > 4:
        return value
    for digits in range(1, 9):
        short = float(f"{value:.{digits}g}")
        if abs(short) < 3.4e38 and struct.pack("f", short) == struct.pack("f", value):
            return short
    return float(f"{value:.9g}")


def _element(x: Array) -> str:
    value, size = x.item(), x.dtype.itemsize
    if isinstance(value, complex):
        return repr(complex(_shortest(value.real, size // 2), _shortest(value.imag, size // 2)))
    return repr(_shortest(value, size) if isinstance(value, float) else value)


def _texts(x: Array, is_large: bool) -> _Texts:
    if x.ndim == 0:
        return _element(x)
    is_cut = is_large and len(x) > 2 * _EDGE
    positions = [*range(_EDGE), None, *range(-_EDGE, 0)] if is_cut else [*range(len(x))]
    return [None if i is None else _texts(x[i], is_large) for i in positions]


def _widest(texts: _Texts) -> int:
    return max(map(_widest, texts)) if isinstance(texts, list) else len(texts or "")


def _nested(texts: _Texts, rank: int, indent: int, width: int) -> str:
    if not isinstance(texts, list):
        return "..." if texts is None else texts.rjust(width)
    parts = [_nested(each, rank - 1, indent + 1, width) for each in texts]
    return "[" + (", " if rank == 1 else ",\n" + " " * (indent + 1)).join(parts) + "]"


def _values(x: Array, is_large: bool) -> str:
    texts = _texts(x if is_large else x.to_device("cpu"), is_large)
    return _nested(texts, x.ndim, len("Array("), _widest(texts) if x.ndim > 1 else 0)


def describe(x: Array) -> str:
    is_large = x.size > _MOST_IN_FULL
    device = "" if x.device == "cpu" else f", device={x.device!r}"
    values = _values(x, is_large) if x.size else "[]"
    shape = f", shape={x.shape}" if is_large or not x.size else ""
    return f"Array({values}{shape}, dtype={x.dtype}{device})"


def as_text(x: Array) -> str:
    return _element(x) if x.ndim == 0 else describe(x)
