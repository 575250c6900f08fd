"""A random generator that advances with each draw."""

import _thread
import operator
import os
from collections.abc import Sequence
from typing import Any

from . import _core
from ._core import Array, TraceError
from ._manipulation import broadcast_to
from ._named import given, results
from ._trees import Stateful
from ._typing import ArrayLike, DTypeLike, Shape

_WORD = 2**64


def _model(size: Shape | None) -> Array | None:
    """An array that has that shape, and needs no memory."""
    return None if size is None else broadcast_to(False, size)


def _population(a: ArrayLike) -> tuple[Array, bool]:
    """The array to draw from, and whether `a` is a number n, which stands for range(n)."""
    array = _core.as_array(a)
    return (broadcast_to(False, (a,)), True) if array.ndim == 0 else (array, False)


class Generator(Stateful):
    """Philox streams, one for each draw. The methods have NumPy's meaning, but not its values.

    The seed is an integer below 2**128, or None for the system's entropy. `state` is three int64:
    the seed, and the number of draws so far. A fused function may take a generator as an argument.
    """

    def __init__(self, seed: int | None = None) -> None:
        if seed is None and _core.is_tracing():
            raise TraceError(
                "a fused function would keep one seed; pass a Generator as an argument"
            )
        number = int.from_bytes(os.urandom(16), "little") if seed is None else operator.index(seed)
        if not 0 <= number < _WORD**2:
            raise ValueError(f"the seed must be from 0 to 2**128 - 1, not {seed}")
        words = [(word + _WORD // 2) % _WORD - _WORD // 2 for word in divmod(number, _WORD)[::-1]]
        self.__setstate__((_core.as_array([*words, 0]),))

    def __getstate__(self) -> tuple[Array]:
        return (self.state.__copy__(),)

    def __setstate__(self, saved: tuple[Array]) -> None:
        (self.state,) = saved
        self._lock = _thread.allocate_lock()

    def _draw(
        self,
        op: str,
        inputs: Sequence[ArrayLike | None],
        axis: int | None = None,
        flags: Sequence[bool] = (),
        dtype: DTypeLike | None = None,
    ) -> Array:
        with self._lock:
            values, self.state[...] = results(
                op, (self.state, *given(*inputs)), given(axis), (), flags, dtype
            )
        return values

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Shape | None = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Floats from low up to high, which rounding can reach."""
        return self._draw("opnum_uniform", (low, high, _model(size)), dtype=dtype)

    def random(self, size: Shape | None = None, dtype: DTypeLike | None = None) -> Array:
        """Floats in [0, 1)."""
        return self.uniform(0.0, 1.0, size, dtype)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Shape | None = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Normal deviates with that mean and standard deviation."""
        return self._draw("opnum_normal", (loc, scale, _model(size)), dtype=dtype)

    def standard_normal(self, size: Shape | None = None, dtype: DTypeLike | None = None) -> Array:
        """Normal deviates with a mean of 0 and a deviation of 1."""
        return self.normal(0.0, 1.0, size, dtype)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Shape | None = None,
        dtype: DTypeLike | None = None,
        endpoint: bool = False,
    ) -> Array:
        """Integers from low up to high, or from 0 up to low. Only `endpoint` includes the end."""
        if high is None:
            low, high = 0, low
        if type(high) is int and high >= _WORD // 2 and not endpoint:  # it may fit no dtype
            high, endpoint = high - 1, True
        return self._draw("opnum_integers", (low, high, _model(size)), None, [endpoint], dtype)

    def choice(
        self,
        a: ArrayLike,
        size: Shape | None = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
    ) -> Array:
        """Slices of an array along an axis, or integers below a number, with probabilities p."""
        population, is_number = _population(a)
        inputs = (population, _model(() if size is None else size), p)
        return self._draw("opnum_choice", inputs, axis, [is_number, replace])

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        """An array's slices along an axis, or the integers below a number, in a random order."""
        population, is_number = _population(x)
        return self._draw("opnum_permutation", (population,), axis, [is_number])

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """`permutation`, in place."""
        x[...] = self.permutation(x, axis)


def default_rng(seed: int | Generator | None = None) -> Generator:
    """A new generator, or the one that is given."""
    return seed if isinstance(seed, Generator) else Generator(seed)
