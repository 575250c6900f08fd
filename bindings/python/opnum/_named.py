"""Calls of the named ops that the standard's functions are made of."""

import operator
from collections.abc import Sequence

from . import _core
from ._core import Array
from ._typing import ArrayLike, Out


def deliver(result: Array, out: Out) -> Array:
    return result if out is None else _core.positive(result, out=out)


def named(
    op: str,
    inputs: tuple[ArrayLike, ...],
    integers: Sequence[int],
    out: Out = None,
    *,
    floats: Sequence[float] = (),
    flag: bool = False,
) -> Array:
    bools = [1] if flag else []
    return deliver(_core.call_named(op, inputs, list(floats), list(integers), bools, ())[0], out)


def listed(values: int | Sequence[int]) -> list[int]:
    try:
        return [operator.index(values)]  # type: ignore[arg-type]
    except TypeError:
        return [operator.index(value) for value in values]  # type: ignore[union-attr]


def require(condition: ArrayLike) -> None:
    """Makes each run of a traced function fail unless the condition holds."""
    named("Assert", (condition,), [])


def diagonal_number(k: int) -> int:
    """One that fits 64 bits. Those that do not lie outside any matrix, as these limits do."""
    return max(min(k, 2**62), -(2**62))
