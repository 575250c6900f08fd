"""Choosing and ordering elements."""

from . import _core
from ._core import PROMOTE, Array
from ._typing import ArrayLike, Out

_CLIP = _core.op_named("clip")
_SORT = _core.op_named("sort")
_ARGSORT = _core.op_named("argsort")


def clip(
    x: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None, *, out: Out = None
) -> Array:
    """x, held between the bounds that are given. A NaN in any of the three gives NaN."""
    if min is None:
        return _core.positive(x, out=out) if max is None else _core.minimum(x, max, out=out)
    if max is None:
        return _core.maximum(x, min, out=out)
    return _core.call(_CLIP, (x, min, max), out, PROMOTE, None, None, None)


def sort(
    x: ArrayLike,
    /,
    *,
    axis: int = -1,
    descending: bool = False,
    stable: bool = True,
    out: Out = None,
) -> Array:
    """A sorted copy. NaN goes last in either direction, and -0 counts as less than 0."""
    return _core.call(_SORT, (x,), out, 0, axis, (descending,), None)


def argsort(
    x: ArrayLike,
    /,
    *,
    axis: int = -1,
    descending: bool = False,
    stable: bool = True,
    out: Out = None,
) -> Array:
    """The indexes that sort x. It is always stable, and NaN goes last in either direction."""
    return _core.call(_ARGSORT, (x,), out, 0, axis, (descending,), None)
