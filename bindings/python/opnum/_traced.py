"""The methods by which a traced value passes for an array, and a traced size for a number."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, SupportsIndex

from . import _core, _protocols
from ._core import Traced, TraceError
from ._named import require


class _WatchedShape(tuple[Any, ...]):
    """A shape that tells the trace which of its sizes the function reads."""

    array: Traced

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        item = super().__getitem__(index)
        axes = range(len(self))[index]
        for axis in axes if isinstance(axes, range) else (axes,):
            self.array._rely_on(axis)
        return item

    def __iter__(self) -> Iterator[Any]:
        yield from self[:]

    def __radd__(self, other: tuple[Any, ...]) -> Any:
        return other + self[:]

    def __reduce__(self) -> tuple[object, ...]:
        return tuple, (self[:],)


def _on_all_sizes(name: str) -> Callable[..., Any]:
    def method(shape: _WatchedShape, *others: Any) -> Any:
        plain = (each[:] if isinstance(each, _WatchedShape) else each for each in others)
        return getattr(shape[:], name)(*plain)

    return method


def _shape(x: Traced) -> tuple[Any, ...]:
    shape = _WatchedShape(x._free_sizes())
    shape.array = x
    return shape


def _length(x: Traced) -> int:
    if x.ndim == 0:
        raise TypeError("an array of rank 0 has no length")
    if isinstance(size := _shape(x)[0], Traced):
        raise TraceError("len and loops need a fixed size, but this axis is free; use x.shape[0]")
    return operator.index(size)


def _to_device(x: Traced, device: object, /, *, stream: None = None) -> Traced:
    if _core.device_name(device) != x.device or stream is not None:
        raise TraceError("a fused function runs where its arguments are; move them before the call")
    return x


def _number_kind(value: object) -> str | None:
    if isinstance(value, Traced):
        return value.dtype.kind if value._is_number else None
    return {bool: "b", int: "i", float: "f", complex: "c"}.get(type(value))


def _as_python_computes(name: str) -> Callable[[Any, Any], Any]:
    """The operator, with Python's rules where those for numbers differ from those for arrays."""
    method = getattr(Traced, f"__{name}__")

    def apply(x: Any, other: Any) -> Any:
        if not x._is_number:
            return method(x, other)
        if isinstance(other, list | tuple):
            raise TraceError("an operator cannot combine a list or a tuple with a free axis's size")
        kinds = _number_kind(x), _number_kind(other)
        if name in ("eq", "ne"):
            is_same = kinds == ("i", "i") and isinstance(other, Traced) and x._is_same(other)
            return name == "eq" if is_same else method(x, other)
        if kinds == ("b", "b"):
            x = x * 1
        if name in ("pow", "rpow") and kinds == ("i", "i"):
            exponent = other if name == "pow" else x
            if isinstance(exponent, Traced):  # a negative one would give a float
                require(exponent >= 0)
            elif exponent < 0:
                other = float(other)
        return method(x, other)

    return apply


def _array_ufunc(x: Traced, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
    if "out" in options:
        raise TraceError(
            "a NumPy array cannot be changed in place by a traced value; pass it as an argument,"
            " or make it with opnum inside the function"
        )
    ours = _protocols.NUMPY_OPERATORS.get(ufunc.__name__)
    if ours is None or method != "__call__" or options:
        raise TraceError(
            f"a traced value has no elements yet, so NumPy's {ufunc.__name__} cannot work on it"
        )
    return ours(*inputs)


def _torch_function(cls: type, function: Any, types: Any, *args: Any, **kwargs: Any) -> Any:
    if getattr(function, "__name__", "") in _protocols.TORCH_OPERATORS:
        return NotImplemented
    # Not TraceError: after any TypeError, PyTorch's `t -= x` falls back to `t = t - x`.
    raise ValueError("a traced value has no elements yet, so PyTorch cannot work on it")


def install() -> None:
    for name in [
        "add",
        "contains",
        "eq",
        "ge",
        "gt",
        "hash",
        "le",
        "lt",
        "mul",
        "ne",
        "repr",
        "rmul",
    ]:
        setattr(_WatchedShape, f"__{name}__", _on_all_sizes(f"__{name}__"))
    for name in ("count", "index"):
        setattr(_WatchedShape, name, _on_all_sizes(name))
    methods = {
        "shape": property(_shape),
        "size": property(lambda x: math.prod(x.shape)),
        "to_device": _to_device,
        "__len__": _length,
        "__deepcopy__": lambda x, memo: x.__copy__(),
        "__array_ufunc__": _array_ufunc,
        "__torch_function__": classmethod(_torch_function),
    }
    for name in ["add", "radd", "sub", "rsub", "mul", "rmul", "pow", "rpow", "eq", "ne"]:
        methods[f"__{name}__"] = _as_python_computes(name)
    for name, method in methods.items():
        setattr(Traced, name, method)
