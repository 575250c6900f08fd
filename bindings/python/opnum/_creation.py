"""New arrays, and arrays from other libraries."""

import contextlib
import math
import operator

from . import _core
from ._core import Array, DType
from ._manipulation import stack
from ._named import diagonal_number
from ._typing import ArrayLike, Device, DTypeLike, Out, Shape

_ASSIGN = _core.op_named("assign")
_CUMULATIVE_SUM = _core.op_named("cumulative_sum")


def _is_elsewhere(x: Array, device: Device) -> bool:
    return device is not None and _core.device_name(device) != x.device


def astype(
    x: ArrayLike,
    dtype: DTypeLike,
    /,
    *,
    copy: bool = True,
    device: Device = None,
    out: Out = None,
) -> Array:
    """Cast. Floats saturate into integers, with NaN as 0. Integers wrap. Floats round once."""
    if dtype is None:
        raise TypeError("astype needs a dtype")
    x = _core.as_array(x)
    if _is_elsewhere(x, device):
        x, copy = x.to_device(device), False
    if not copy and out is None and x.dtype is _core.as_dtype(dtype):
        return _core.as_array(x)
    return _core.call(_ASSIGN, (x,), out, 0, None, None, dtype)


def asarray(
    obj: ArrayLike,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: Device = None,
    copy: bool | None = None,
) -> Array:
    """An array from a number, nested lists or another library's array, whose memory it shares."""
    if device is not None:
        array = asarray(obj, dtype=dtype, copy=copy and None)
        if _is_elsewhere(array, device):
            if copy is False:
                raise ValueError("copy is False, but another device needs a copy")
            return array.to_device(device)
        if not copy:
            return array
    if copy is None:
        return _core.as_array(obj, dtype)
    shared = _core.share(obj, copy)
    if copy:
        return (
            _core.as_array(obj, dtype) if shared is None else astype(shared, dtype or shared.dtype)
        )
    if shared is None or (dtype is not None and _core.as_dtype(dtype) is not shared.dtype):
        raise ValueError("copy is False, but making this array needs a copy")
    return shared


def from_dlpack(x: object, /, *, device: Device = None, copy: bool | None = None) -> Array:
    """An array that shares the memory of any object with a `__dlpack__` method."""
    return asarray(_core.import_dlpack(x), device=device, copy=copy)


def empty(shape: Shape, *, dtype: DTypeLike | None = None, device: Device = None) -> Array:
    """An array whose elements are not set."""
    return _core.allocate(shape, _core.float64 if dtype is None else dtype, device)


def full(
    shape: Shape, fill_value: complex, *, dtype: DTypeLike | None = None, device: Device = None
) -> Array:
    """An array of one value."""
    value = _core.as_array(fill_value, dtype)
    result = empty(shape, dtype=value.dtype, device=device)
    result[...] = value
    return result


def zeros(shape: Shape, *, dtype: DTypeLike | None = None, device: Device = None) -> Array:
    """An array of zeros."""
    return full(shape, 0.0, dtype=dtype, device=device)


def ones(shape: Shape, *, dtype: DTypeLike | None = None, device: Device = None) -> Array:
    """An array of ones."""
    return full(shape, 1.0, dtype=dtype, device=device)


def empty_like(x: ArrayLike, /, *, dtype: DTypeLike | None = None, device: Device = None) -> Array:
    """An array of x's shape and dtype whose elements are not set."""
    model = _core.as_array(x)
    return empty(
        model.shape, dtype=model.dtype if dtype is None else dtype, device=device or model.device
    )


def full_like(
    x: ArrayLike,
    /,
    fill_value: complex,
    *,
    dtype: DTypeLike | None = None,
    device: Device = None,
) -> Array:
    """An array of x's shape and dtype, and of one value."""
    result = empty_like(x, dtype=dtype, device=device)
    result[...] = fill_value
    return result


def zeros_like(x: ArrayLike, /, *, dtype: DTypeLike | None = None, device: Device = None) -> Array:
    """Zeros, in x's shape and dtype."""
    return full_like(x, 0, dtype=dtype, device=device)


def ones_like(x: ArrayLike, /, *, dtype: DTypeLike | None = None, device: Device = None) -> Array:
    """Ones, in x's shape and dtype."""
    return full_like(x, 1, dtype=dtype, device=device)


def _as_number(value: float) -> float:
    """Python's own, from NumPy's scalars and arrays of rank 0 too."""
    try:
        return operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        return float(value)


def with_dtype_of(array: ArrayLike, value: ArrayLike) -> ArrayLike:
    """A Python number in the dtype that it takes beside the array, if that can hold it."""
    if type(value) in (int, float, complex):
        with contextlib.suppress(OverflowError):
            model = _core.as_array(array)
            return full((), value, dtype=result_type(model, value), device=model.device)
    return value


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: Device = None,
) -> Array:
    """start, start + step, ... up to but without stop. Given one number, from 0 up to that."""
    if stop is None:
        start, stop = 0, start
    start, stop, step = map(_as_number, (start, stop, step))
    if step == 0:
        raise ValueError("the step of arange cannot be 0")
    if all(isinstance(value, int) for value in (start, stop, step)):
        count, wide = len(range(int(start), int(stop), int(step))), _core.int64
    else:
        count, wide = max(math.ceil((stop - start) / step), 0), _core.float64
    units = _core.broadcast(full((), 1, dtype=wide, device=device), count)
    values = _core.call(_CUMULATIVE_SUM, (units,), None, 0, 0, (True,), None)
    values *= step
    values += start
    return astype(values, wide if dtype is None else dtype, copy=False)


def result_type(*arrays_and_dtypes: ArrayLike | DType) -> DType:
    """The dtype in which arrays, dtypes and Python numbers meet."""
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one argument")
    numbers = [item for item in arrays_and_dtypes if type(item) in (bool, int, float, complex)]
    result = _core.bool
    for item in arrays_and_dtypes:
        if type(item) not in (bool, int, float, complex):
            array = _core.share(item, True)
            result = _core.promote_types(
                result, _core.as_dtype(item) if array is None else array.dtype
            )
    for number in numbers:
        result = _core.add(empty(0, dtype=result), type(number)()).dtype
    return result


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: Device = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced values from start, of which the last is stop if `endpoint`."""
    num = operator.index(num)
    if num < 0:
        raise ValueError(f"linspace cannot make {num} values")

    def between(first: float, last: float) -> Array:
        count = num if endpoint else num + 1
        return _core.call_named("lin_space", (), [first, last], [count], [], ("float64",))[0][:num]

    first, last = complex(start), complex(stop)
    values = between(first.real, last.real)
    if result_type(start, stop).kind == "c":
        parts = stack((values, between(first.imag, last.imag)), axis=1)
        values = _core.reinterpret(parts, _core.complex128, num)
    return astype(values, values.dtype if dtype is None else dtype, copy=False, device=device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: Device = None,
) -> Array:
    """A matrix with ones on its diagonal k, and zeros elsewhere."""
    sizes = [n_rows, n_rows if n_cols is None else n_cols, diagonal_number(k)]
    dtypes = () if dtype is None else (dtype,)
    return _core.call_named("opnum_eye", (), [], sizes, [], dtypes)[0].to_device(device or "cpu")
