"""Functions that give the gradients of other functions."""

import copy
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from . import _core, _trees, native
from ._core import Array
from ._fuse import Fused
from ._typing import ArrayLike, Out


class _Differentiated:
    """What is traced. Unlike a closure, it pickles."""

    def __init__(
        self,
        function: Callable[..., Any],
        argnums: int | Sequence[int],
        has_aux: bool,
        gives_value: bool,
    ) -> None:
        if not callable(function):
            raise TypeError(f"grad takes a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self.function, self.has_aux, self.gives_value = function, has_aux, gives_value
        self.is_single = not isinstance(argnums, Sequence)
        self.argnums = tuple(
            map(operator.index, argnums if isinstance(argnums, Sequence) else [argnums])
        )

    def places(self, count: int) -> list[int]:
        places = [place % count for place in self.argnums if -count <= place < count]
        if len(set(places)) < len(self.argnums):
            raise TypeError(
                f"argnums {self.argnums} must be distinct and in range for {count} arguments"
            )
        return places

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        watched: list[object] = []

        def watch(leaf: object) -> object:
            if leaf is None:
                return None
            watched.append(_core.watch(leaf))
            return copy.copy(watched[-1])  # which the function may change in place

        places, arguments = self.places(len(args)), list(args)
        for place in places:
            arguments[place] = _trees.mapped(args[place], watch)
        result = self.function(*arguments, **kwargs)
        if self.has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
            raise TypeError("with has_aux, the function must return a pair")
        value = result[0] if self.has_aux else result
        if value is None or _trees.is_container(value):
            raise TypeError(
                f"only one number can be differentiated, and not {type(value).__name__};"
                " has_aux=True lets a second result through"
            )
        flat = iter(_core.gradients(value, watched))
        trees = tuple(
            _trees.mapped(args[place], lambda leaf: None if leaf is None else next(flat))
            for place in places
        )
        gradients = trees[0] if self.is_single else trees
        if self.gives_value:
            return result, gradients
        return (gradients, result[1]) if self.has_aux else gradients


class Gradient(Fused):
    """What `grad` and `value_and_grad` return."""

    _function: _Differentiated

    def __call__(self, /, *args: Any, out: Out = None, **kwargs: Any) -> Any:
        # As a static argument, each new number would be traced anew.
        arguments = list(args)
        for place in self._function.places(len(args)):
            arguments[place] = _trees.mapped(
                args[place], lambda leaf: _core.as_array(leaf) if type(leaf) is float else leaf
            )
        return super().__call__(*arguments, out=out, **kwargs)


def grad(
    function: Callable[..., Any], /, argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Fused:
    """The function that gives the gradient of `function`'s result, which is one float.

    It is taken by the positional arguments that `argnums` picks, which are floats or arrays of
    them, in any tuples, lists and dicts. The gradients are held in the same way. With `has_aux`,
    `function` returns a pair, and the result is (gradients, its second item). `function` is traced
    as by `fuse`.
    """
    return Gradient(_Differentiated(function, argnums, has_aux, gives_value=False))


def value_and_grad(
    function: Callable[..., Any], /, argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Fused:
    """As `grad`, but the result is (what `function` returns, the gradients)."""
    return Gradient(_Differentiated(function, argnums, has_aux, gives_value=True))


def stop_gradient(x: ArrayLike, /) -> Array:
    """A copy of x, through which no gradient passes."""
    return native.call("stop_gradient", x)[0]
