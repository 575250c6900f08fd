"""Calls of the named ops that the standard's functions are made of."""

import operator
from collections.abc import Sequence
from typing import Any

from . import _core
from ._core import Array
from ._typing import ArrayLike, Axes, DTypeLike, Out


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


def results(
    op: str,
    inputs: tuple[ArrayLike, ...],
    integers: Sequence[int] = (),
    floats: Sequence[float] = (),
    flags: Sequence[object] = (),
    dtype: DTypeLike | None = None,
) -> list[Array]:
    bools = [1 if flag else 0 for flag in flags]
    return _core.call_named(op, inputs, list(floats), list(integers), bools, given(dtype))


def given(*optional: Any) -> tuple[Any, ...]:
    return tuple(each for each in optional if each is not None)


def beside(x: ArrayLike, other: ArrayLike | None) -> ArrayLike | None:
    """Numbers, or a list of them, as an array on x's device."""
    if not isinstance(other, int | float | list | tuple) or type(x) is not Array:
        return other
    return other if x.device == "cpu" else _core.as_array(other).to_device(x.device)


def choice_among(argument: str, value: object, names: Sequence[str]) -> int:
    if value not in names:
        raise ValueError(
            f"{argument} is {value!r}, but must be one of {', '.join(map(repr, names))}"
        )
    return names.index(value)


def all_or(axis: Axes) -> list[int]:
    return [_core.ALL_AXES] if axis is None else listed(axis)


def listed(values: int | Sequence[int]) -> list[int]:
    try:
        return [operator.index(values)]  # type: ignore[arg-type]
    except TypeError:
        return [operator.index(value) for value in values]  # type: ignore[union-attr]


def require(condition: ArrayLike) -> None:
    """Makes each run of a traced function fail unless the condition holds."""
    named("Assert", (condition,), [])


def diagonal_number(k: int) -> int:
    """k, clamped to fit 64 bits. A diagonal that far out misses every matrix anyway."""
    return max(min(k, 2**62), -(2**62))
