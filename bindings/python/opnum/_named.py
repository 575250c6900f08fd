"""Calls of the named ops that the standard's functions are made of."""

from collections.abc import Sequence

from . import _core
from ._core import Array
from ._typing import ArrayLike, Out


def deliver(result: Array, out: Out) -> Array:
    return result if out is None else _core.positive(result, out=out)


def named(
    op: str, inputs: tuple[ArrayLike, ...], integers: Sequence[int], out: Out = None
) -> Array:
    return deliver(_core.call_named(op, inputs, [], list(integers), [], ())[0], out)


def require(condition: ArrayLike) -> None:
    """Makes each run of a traced function fail unless the condition holds."""
    named("Assert", (condition,), [])


def diagonal_number(k: int) -> int:
    """One that fits 64 bits. Those that do not lie outside any matrix, as these limits do."""
    return max(min(k, 2**62), -(2**62))
