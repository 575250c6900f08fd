"""Turns a function of arrays into a graph, whose ops are fused when it runs."""

import functools
import numbers
import sys
import types
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from . import _core
from ._core import Array
from ._graph import Graph
from ._manipulation import resolve_axis
from ._typing import Axes, Out

_MOST_TRACES = 64


class _Recording(NamedTuple):
    loaded: _core.LoadedGraph
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    keys: tuple[str, ...]  # the outputs' names, as the function gave them
    container: Any  # the type that holds several results, or None

    def pack(self, results: Sequence[object]) -> Any:
        """The results, held as the function held its own."""
        if self.container is None:
            return results[0]
        if issubclass(self.container, dict):
            return dict(zip(self.keys, results, strict=True))
        return getattr(self.container, "_make", self.container)(results)


def _as_input(value: object) -> Array | None:
    """None for a setting, such as a number or an axis, which becomes part of the graph."""
    if type(value) is Array:
        return value
    if value is None or type(value) in (bool, int, float, complex, str, tuple):
        return None
    return _core.as_array(value) if isinstance(value, list) else _core.share(value, True)


def _setting_key(value: object) -> Hashable:
    """1, 1.0 and True are equal, and so are 0.0 and -0.0, but they trace differently."""
    if isinstance(value, tuple):
        return tuple(map(_setting_key, value))
    if not isinstance(value, Hashable):
        raise TypeError(
            "a fused function takes arrays, each as an argument of its own, and hashable settings;"
            f" {type(value).__name__} is neither"
        )
    return type(value), repr(value) if isinstance(value, numbers.Number) else value


def _positional_parameters(function: Callable[..., Any]) -> tuple[list[str], str]:
    """Their names, and the name of any further ones."""
    import inspect  # which would take a fifth of the time to import opnum

    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return [], "input"
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    rest = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), "input")
    return names, rest


def _named_results(results: object) -> dict[str, object]:
    if isinstance(results, dict):
        return results
    if isinstance(results, tuple | list):
        return {f"output_{index}": result for index, result in enumerate(results)}
    if results is None:
        raise _core.TraceError("a fused function must return its results")
    return {"output": results}


def _free_mask(axes: Axes, rank: int) -> int:
    listed = range(rank) if axes is None else axes if isinstance(axes, Sequence) else (axes,)
    return sum({1 << resolve_axis(axis, rank) for axis in listed})


def _targets(recording: _Recording, out: Out) -> tuple[Out, ...]:
    names = recording.keys
    if out is None or recording.container is None:
        return (out,) * len(names)
    if isinstance(out, Mapping) and out.keys() <= set(names):
        return tuple(out.get(name) for name in names)
    if isinstance(out, tuple | list) and len(out) == len(names):
        return tuple(out)
    raise ValueError(f"out must hold an array or None for each of the results {list(names)}")


class Fused:
    """What `fuse` returns. Any number of threads may call it at once.

    It pickles wherever its function would, without its traces.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"fuse takes a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._recordings: dict[Hashable, _Recording] = {}
        self._copy: Callable[..., Any] | None = None
        # Not at the first call: a child that is forked while a thread imports waits for ever.
        self._parameters = _positional_parameters(function)

    def __call__(self, /, *args: Any, out: Out = None, **kwargs: Any) -> Any:
        """Its results, which go into `out` if that is given. `out` may be one of the arguments."""
        arrays = []
        key: list[Hashable] = [*kwargs]
        for value in (*args, *kwargs.values()):
            if type(value) is _core.Traced:
                return self._inline(args, kwargs, out)
            if (array := _as_input(value)) is None:
                key.append(_setting_key(value))
            else:
                arrays.append(array)
                key.append((array.dtype, array.shape))
        recording = self._recordings.get(tuple(key))
        if recording is None:
            recording = self._remember(tuple(key), self._record(args, kwargs, {}))
        loaded, input_names, output_names, _, container = recording
        targets = _targets(recording, out)
        results = loaded.run(input_names, tuple(arrays), output_names, targets, 0, 0, 0, 0)
        return results[0] if container is None else recording.pack(results)

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        return self if instance is None else functools.partial(self, instance)

    def __reduce__(self) -> str | tuple[object, ...]:
        name: str = getattr(self, "__qualname__", "")
        found: object = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is not self:
            return Fused, (self._function,)
        # As a decorator it took its function's name. Other processes have another __main__, so
        # there cloudpickle must see a function, which it sends whole.
        if self.__module__ == "__main__" and isinstance(self._function, types.FunctionType):
            return Fused, (self._renamed,)
        return name

    @property
    def _renamed(self) -> Callable[..., Any]:
        """A copy of the function, under a name by which plain pickle finds it."""
        if self._copy is not None:
            return self._copy
        old: Any = self._function
        new = types.FunctionType(
            old.__code__, old.__globals__, None, old.__defaults__, old.__closure__
        )
        functools.update_wrapper(new, old)
        new.__kwdefaults__ = old.__kwdefaults__
        new.__qualname__ += "._renamed"
        self._copy = new
        return new

    def trace(
        self, /, *args: Any, free_axes: Mapping[str, Axes] | None = None, **kwargs: Any
    ) -> Graph:
        """The graph of a call with arguments like these.

        Its inputs are named after the function's parameters. Its outputs are "output", or
        "output_0" and so on, or the keys of a returned dict; one that an input has too gets "_out"
        added. `free_axes` gives, for some inputs, the axes that the file marks as free.
        """
        return Graph(self._record(args, kwargs, free_axes or {}).loaded)

    def _positional_names(self, count: int) -> list[str]:
        names, rest = self._parameters
        return (names + [f"{rest}_{index}" for index in range(count - len(names))])[:count]

    def _inline(self, args: tuple[Any, ...], kwargs: dict[str, Any], out: Out) -> Any:
        if out is not None:
            raise _core.TraceError("out cannot be used while tracing")
        return self._function(*args, **kwargs)

    def _remember(self, key: Hashable, recording: _Recording) -> _Recording:
        # Without a lock, which a forked child could find held for ever.
        self._recordings[key] = recording
        for old in list(self._recordings)[:-_MOST_TRACES]:
            self._recordings.pop(old, None)
        return recording

    def _record(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], free_axes: Mapping[str, Axes]
    ) -> _Recording:
        trace = _core.Trace()
        input_names = []

        def stand_in(name: str, value: object) -> object:
            if (array := _as_input(value)) is None:
                return value
            input_names.append(name)
            return trace.add_input(name, array, _free_mask(free_axes.get(name, ()), array.ndim))

        try:
            positional = list(map(stand_in, self._positional_names(len(args)), args))
            named = {name: stand_in(name, value) for name, value in kwargs.items()}
            if unknown := free_axes.keys() - input_names:
                raise ValueError(f"free_axes names {min(unknown)!r}; the inputs are {input_names}")
            returned = self._function(*positional, **named)
            results = _named_results(returned)
            names = tuple(f"{name}_out" if name in input_names else name for name in results)
            loaded = trace.finish(names, tuple(results.values()))
        finally:
            trace.close()
        container = type(returned) if isinstance(returned, dict | tuple | list) else None
        return _Recording(loaded, tuple(input_names), names, tuple(results), container)


def fuse(function: Callable[..., Any], /) -> Fused:
    """Make a function of arrays run as one graph, with its element-wise ops in one pass.

    It is traced once for each combination of dtypes, shapes and other arguments, so it may branch
    on those, but not on an array's elements. Arrays that it captures are copied then.
    """
    return Fused(function)
