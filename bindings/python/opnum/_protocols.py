"""The methods of Array that call other Python code: NumPy's and PyTorch's hooks, and printing."""

import copyreg
import math
from collections.abc import Callable
from typing import Any

from . import _core, _printing, _reductions, _storage
from ._core import Array, DType

# The ufuncs behind NumPy's operators, and the functions of ours that do the same.
NUMPY_OPERATORS = {
    name: getattr(_core, name)
    for name in [
        "add",
        "subtract",
        "multiply",
        "divide",
        "floor_divide",
        "remainder",
        "matmul",
        "bitwise_and",
        "bitwise_or",
        "bitwise_xor",
        "equal",
        "not_equal",
        "less",
        "less_equal",
        "greater",
        "greater_equal",
    ]
} | {
    "power": _core.pow,
    "left_shift": _core.bitwise_left_shift,
    "right_shift": _core.bitwise_right_shift,
}

# What PyTorch's operators call, but for those in place.
TORCH_OPERATORS = frozenset(
    [
        "add",
        "sub",
        "mul",
        "div",
        "pow",
        "matmul",
        "remainder",
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
        "__eq__",
        "__floordiv__",
        "__and__",
        "__or__",
        "__xor__",
        "__lshift__",
        "__rshift__",
    ]
)


def _converted(value: Any, convert: Callable[[Array], Any]) -> Any:
    if type(value) in (tuple, list):
        return type(value)(_converted(item, convert) for item in value)
    if type(value) is dict:
        return {key: _converted(item, convert) for key, item in value.items()}
    return convert(value) if type(value) is Array else value


def _to_numpy(x: Array, dtype: Any = None, copy: bool | None = None) -> Any:
    """NumPy itself comes here only for what a buffer cannot describe."""
    import numpy

    if x.device != "cpu":
        raise TypeError(f"the array is on {x.device!r}; NumPy needs x.to_device('cpu')")
    if x.dtype is _core.bfloat16:
        import ml_dtypes

        shared = numpy.asarray(memoryview(_core.bits_of(x))).view(ml_dtypes.bfloat16)
    else:
        shared = numpy.asarray(memoryview(x))
    return numpy.asarray(shared, dtype) if copy is None else numpy.array(shared, dtype, copy=copy)


def _numpy_dtype(dtype: DType) -> Any:
    import numpy

    if dtype is _core.bfloat16:
        import ml_dtypes  # noqa: F401 (it gives NumPy that name)
    return numpy.dtype(dtype.name)


def _array_ufunc(x: Array, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
    """`a + x` is ours to compute. All else is NumPy's, on views, and so `a += x` changes a."""
    if method == "__call__" and not options and type(inputs[0]) is not Array:
        ours = NUMPY_OPERATORS.get(ufunc.__name__)
        if ours is not None and type(inputs[0]).__module__ == "numpy":
            return ours(*inputs)
    results = getattr(ufunc, method)(
        *_converted(inputs, _to_numpy), **_converted(options, _to_numpy)
    )
    given = options.get("out", ())
    if len(given) <= 1:
        return given[0] if given and type(given[0]) is Array else results
    return tuple(
        out if type(out) is Array else made for out, made in zip(given, results, strict=True)
    )


def _array_function(
    x: Array, function: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """NumPy's functions work on views. Otherwise `numpy.sum(x)` would call our method."""
    import numpy

    def view(array: Array) -> Any:
        return _to_numpy(array) if array.device == "cpu" else array

    if all(issubclass(each, Array | numpy.ndarray) for each in types):
        function = getattr(function, "_implementation", function)
    return function(*_converted(args, view), **_converted(kwargs, view))


def _torch_function(
    cls: type,
    function: Any,
    types: Any,
    args: tuple[Any, ...] = (),
    kwargs: dict[str, Any] | None = None,
) -> Any:
    """The same for PyTorch, whose `t + x` then falls back on our operator."""
    import torch

    if getattr(function, "__name__", "") in TORCH_OPERATORS and not kwargs:
        return NotImplemented
    return function(
        *_converted(args, torch.from_dlpack), **_converted(kwargs or {}, torch.from_dlpack)
    )


def _as_number(function: Callable[..., Any]) -> Callable[..., Any]:
    def method(x: Array, *arguments: Any) -> Any:
        if x.ndim > 0:
            raise TypeError(f"{function.__name__} needs an array of rank 0, not of shape {x.shape}")
        return function(x.item(), *arguments)

    return method


def _format(x: Array, spec: str) -> str:
    return _as_number(format)(x, spec) if spec else str(x)


def _contains(x: Array, value: Any) -> bool:
    equal = x == value
    return bool(equal if type(equal) is bool else _reductions.any(equal))


def _by_name(function: Any) -> str:
    return str(function.__name__)


def install() -> None:
    # Native functions then pickle as Python's do.
    copyreg.pickle(type(_core.tanh), _by_name)
    methods = {
        "__array__": _to_numpy,
        "__array_ufunc__": _array_ufunc,
        "__array_function__": _array_function,
        "__torch_function__": classmethod(_torch_function),
        "__contains__": _contains,
        "__reduce_ex__": _storage.reduce,
        "__repr__": _printing.describe,
        "__str__": _printing.as_text,
        "__format__": _format,
        "__round__": _as_number(round),
        "__trunc__": _as_number(math.trunc),
        "__floor__": _as_number(math.floor),
        "__ceil__": _as_number(math.ceil),
    }
    for name, method in methods.items():
        setattr(Array, name, method)
    # NumPy 2.4 and later then take our dtypes, as their masked arrays' operators need.
    DType.__numpy_dtype__ = property(_numpy_dtype)  # type: ignore[attr-defined]
