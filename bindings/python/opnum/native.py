"""Ops by family and number, with ND4J's rules: operands have one dtype, and nothing is promoted."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from . import _core
from ._core import Array, Op, RandomState, get_instruction_set, named_ops, ops, set_instruction_set
from ._manipulation import resolve_axis
from ._typing import ArrayLike, Axes, Device, DTypeLike, Out, Shape

__all__ = [
    "Attribute",
    "NamedOp",
    "Op",
    "RandomState",
    "accumulate",
    "average",
    "call",
    "describe",
    "exec",
    "from_buffer",
    "get_instruction_set",
    "named_ops",
    "ops",
    "pull_rows",
    "scatter_update",
    "set_instruction_set",
    "shuffle",
    "sort",
    "sort_by_key",
]


class Attribute(NamedTuple):
    """It is `length` of a named op's T, I, B or D arguments, or all the rest if that is None."""

    name: str
    type: str
    length: int | None
    default: str | None


class NamedOp(NamedTuple):
    """Among inputs and results, brackets mark an optional one, + one or more, and * any number."""

    name: str
    aliases: tuple[str, ...]
    heading: str
    inputs: tuple[str, ...]
    results: tuple[str, ...]
    attributes: tuple[Attribute, ...]
    summary: str


def _exact(params: Sequence[complex]) -> Sequence[complex]:
    """One float among them would round large integers, so then the floats are truncated instead."""
    if any(isinstance(value, int) and float(value) != value for value in params):
        return [int(value.real) for value in params]
    return params


def _spanned(x: Array, dims: Axes) -> list[int]:
    if dims is None:
        return list(range(1, x.ndim))
    return [
        resolve_axis(axis, x.ndim) for axis in (dims if isinstance(dims, Sequence) else (dims,))
    ]


def exec(
    family: str,
    number: int,
    *inputs: ArrayLike,
    params: Sequence[complex] = (),
    dims: Axes = None,
    out: Out = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    all_pairs: bool = False,
    state: RandomState | None = None,
    shape: Shape | None = None,
    device: Device = None,
) -> Array:
    """Run one op. A Python number among the inputs takes the dtype of the array before it.

    `dims` are the axes that a broadcast's y spans, or that a reduction folds (None is all).
    `dtype` chooses the result's, in the families that leave it open. `all_pairs` runs a reduce3 op
    on every pair of sub-arrays. A random op advances `state`, and takes the result's shape from
    `out`, `shape` or its inputs. With `shape`, `device` says where.
    """
    if shape is not None and out is not None:
        raise ValueError("exec: shape is for a new result, and cannot be given with out")
    if device is not None and shape is None:
        raise ValueError("exec: device needs shape; otherwise the op runs where its arrays are")
    op = _core.find_op(family, number)
    arrays: list[Array] = []
    for value in inputs:
        follows = arrays and type(value) in (bool, int, float, complex)
        array = _core.as_array(value, arrays[-1].dtype if follows else None)
        arrays.append(array.to_device(arrays[-1].device) if follows else array)
    flags = (_core.KEEP_DIMS if keepdims else 0) | (_core.ALL_PAIRS if all_pairs else 0)
    if shape is not None:
        out = _core.allocate(
            shape,
            dtype or (arrays[0].dtype if arrays else _core.float32),
            device or (arrays[0].device if arrays else None),
        )
    if state is None and family in ("random", "stateless") and not _core.is_tracing():
        raise ValueError(f"the {family} family needs state=opnum.native.RandomState(seed)")
    return _core.call(op, arrays, out, flags, dims, _exact(params), dtype, state)


def call(
    name: str,
    *inputs: ArrayLike,
    floats: Iterable[float] = (),
    integers: Iterable[int] = (),
    bools: Iterable[bool] = (),
    dtypes: Iterable[DTypeLike] = (),
) -> tuple[Array, ...]:
    """The results of one of ND4J's named ops, given its T, I, B and D arguments."""
    flags = [1 if flag else 0 for flag in bools]
    if name in ("matmul", "mmul"):
        floats = list(floats)[:1]  # a new array holds nothing for beta to scale
    return tuple(_core.call_named(name, inputs, list(floats), list(integers), flags, tuple(dtypes)))


def describe(name: str) -> NamedOp:
    """The declaration of the named op with that name or alias."""
    names = named_ops()
    indexes = [names.index(name)] if name in names else range(len(names))
    for op in map(_described, indexes):
        if name in (op.name, *op.aliases):
            return op
    raise ValueError(f"there is no named op {name!r}")


def _described(index: int) -> NamedOp:
    name, aliases, heading, inputs, results, attributes, summary = _core.describe_named(index)
    return NamedOp(
        name,
        tuple(aliases.split()),
        heading,
        tuple(inputs.split()),
        tuple(results.split()),
        tuple(
            Attribute(word, letter, length if length > 0 else None, default or None)
            for word, letter, length, default in attributes
        ),
        summary,
    )


def from_buffer(buffer: ArrayLike, shape_info: Sequence[int], offset: int = 0) -> Array:
    """A view of a contiguous buffer, as a shapeInfo describes it from `offset` bytes on."""
    return _core.from_shape_info(_core.as_array(buffer), list(shape_info), offset)


def sort(x: ArrayLike, *, dims: Axes = None, descending: bool = False) -> None:
    """Sort in place, within each sub-array that spans `dims`, or over the whole array."""
    _core.sort_in_place(x, None, _core.ALL_AXES if dims is None else dims, descending)


def sort_by_key(
    keys: ArrayLike, values: ArrayLike, *, dims: Axes = None, descending: bool = False
) -> None:
    """Sort `keys` in place as `sort` does, stably, and move `values` with them."""
    _core.sort_in_place(keys, values, _core.ALL_AXES if dims is None else dims, descending)


def pull_rows(x: ArrayLike, indexes: ArrayLike, *, dims: Axes = None, out: Out = None) -> Array:
    """The listed sub-arrays that span `dims`: by default, slices along the first axis."""
    array = _core.as_array(x)
    spanned = _spanned(array, dims)
    if out is None:
        counted = [axis for axis in range(array.ndim) if axis not in spanned]
        shape = [size if axis in spanned else 1 for axis, size in enumerate(array.shape)]
        if not counted:
            raise ValueError("dims span the whole array, so it has no rows to pull")
        shape[counted[0]] = _core.as_array(indexes).size
        out = _core.allocate(shape, array.dtype, array.device)
    return _core.pull_rows(array, indexes, spanned, out)


def scatter_update(
    x: ArrayLike, indexes: ArrayLike, updates: ArrayLike, *, op: int, dims: Axes = None
) -> None:
    """Combine sub-array indexes[k] of x in place with sub-array k of `updates`, for k ascending.

    `op` is 0 add, 1 subtract, 2 multiply, 3 divide, 4 reverse subtract, 5 reverse divide or 6 copy.
    """
    _core.scatter_update(op, x, updates, indexes, _spanned(_core.as_array(x), dims))


def shuffle(arrays: Sequence[ArrayLike], swaps: ArrayLike, *, dims: Axes = None) -> None:
    """In each array, for k ascending, swap sub-array k with swaps[k], unless that is negative."""
    _core.shuffle(list(arrays), swaps, () if dims is None else dims)


def average(arrays: Sequence[ArrayLike], *, out: Out = None, propagate: bool = False) -> Array:
    """The mean of arrays of one shape and dtype. With `propagate`, it overwrites them too."""
    return _core.average(list(arrays), out, propagate)


def accumulate(arrays: Sequence[ArrayLike], *, out: Out) -> Array:
    """Add the sum of the arrays to `out`."""
    return _core.accumulate(list(arrays), out)
