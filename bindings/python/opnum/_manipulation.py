"""Views, and joining arrays."""

import functools
import operator
from collections.abc import Sequence
from typing import Literal

from . import _core
from ._core import Array, OutOfRangeError
from ._named import deliver, listed, named, require
from ._typing import ArrayLike, Axes, Out, Shape


def resolve_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise OutOfRangeError(f"axis {axis} is out of range for an array of rank {rank}")
    return operator.index(axis) % rank


def reshape(x: ArrayLike, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """The same elements in another shape: a view where strides allow. One size may be -1."""
    return _core.reshape(_core.as_array(x), shape, copy)


def permute_dims(x: ArrayLike, /, axes: Sequence[int]) -> Array:
    """A view with the axes in another order."""
    return _core.permute(_core.as_array(x), axes)


def transpose(x: ArrayLike, /, axes: Sequence[int] | None = None) -> Array:
    """A view with the axes in that order, or reversed."""
    return permute_dims(x, range(_core.as_array(x).ndim)[::-1] if axes is None else listed(axes))


def swapaxes(x: ArrayLike, axis1: int, axis2: int, /) -> Array:
    """A view with two axes exchanged."""
    order = list(range(_core.as_array(x).ndim))
    first, second = resolve_axis(axis1, len(order)), resolve_axis(axis2, len(order))
    order[first], order[second] = second, first
    return permute_dims(x, order)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view with the last two axes swapped."""
    return _core.as_array(x).mT


def broadcast_to(x: ArrayLike, /, shape: Shape) -> Array:
    """A view that repeats x to fill a shape."""
    return _core.broadcast(_core.as_array(x), shape)


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """Views of the arrays in the shape to which they all broadcast."""
    own = [_core.as_array(array) for array in arrays]
    shape = _common_sizes([_core.sizes(array) for array in own])
    return tuple(_core.broadcast(array, shape) for array in own)


def _common_sizes(shapes: Sequence[Shape]) -> tuple[int, ...]:
    models = [broadcast_to(False, shape) for shape in ((), *shapes)]
    if any(map(_core.is_traced, models)):
        return _core.sizes(functools.reduce(_core.logical_or, models))
    return _core.broadcast_shape(models)


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    """The shape to which those all broadcast."""
    return broadcast_to(False, _common_sizes(shapes)).shape


def expand_dims(x: ArrayLike, /, axis: int | Sequence[int] = 0) -> Array:
    """A view with new axes of size 1, at those places in the result."""
    return _core.change_axes(_core.as_array(x), _core.EXPAND_AXES, axis)


def squeeze(x: ArrayLike, /, axis: Axes) -> Array:
    """A view without the given axes, which have size 1. None stands for all of that size."""
    return _core.change_axes(_core.as_array(x), _core.SQUEEZE_AXES, axis)


def flip(x: ArrayLike, /, axis: Axes = None) -> Array:
    """A view that runs backward along the given axes, or along all."""
    return _core.change_axes(_core.as_array(x), _core.FLIP_AXES, axis)


def concat(arrays: Sequence[ArrayLike], /, axis: int | None = 0, *, out: Out = None) -> Array:
    """Join arrays along an axis that they have. With None, they are flattened first."""
    if axis is None:
        return _core.join([reshape(array, -1) for array in arrays], 0, False, out)
    return _core.join(list(arrays), operator.index(axis), False, out)


def stack(arrays: Sequence[ArrayLike], /, axis: int = 0, *, out: Out = None) -> Array:
    """Join arrays of one shape along a new axis."""
    return _core.join(list(arrays), operator.index(axis), True, out)


def unstack(x: ArrayLike, /, axis: int = 0) -> tuple[Array, ...]:
    """Views of the slices along an axis."""
    moved = moveaxis(x, operator.index(axis), 0)
    return tuple([moved[i, ...] for i in range(len(moved))])


def array_split(
    x: ArrayLike, indices_or_sections: int | Sequence[int], /, axis: int = 0
) -> list[Array]:
    """Views of the parts between those indexes, or of that many parts, the longer ones first."""
    array = _core.as_array(x)
    along = resolve_axis(axis, array.ndim)
    cuts: Sequence[int]
    if _core.as_array(indices_or_sections).ndim > 0:
        cuts = list(indices_or_sections)  # type: ignore[arg-type]
    else:
        count = listed(indices_or_sections)[0]
        if count < 1:
            raise ValueError(f"cannot split an array into {count} parts")
        size = array.shape[along]
        # The first size % count parts are longer. This needs no branch on a free size.
        cuts = [
            i * (size // count) + (i + size % count - abs(i - size % count)) // 2
            for i in range(1, count)
        ]
    before = (slice(None),) * along
    return [
        array[(*before, slice(start, stop))]
        for start, stop in zip([None, *cuts], [*cuts, None], strict=True)
    ]


def split(x: ArrayLike, indices_or_sections: int | Sequence[int], /, axis: int = 0) -> list[Array]:
    """As `array_split`, but a number of parts must divide the axis."""
    parts = array_split(x, indices_or_sections, axis)
    if _core.as_array(indices_or_sections).ndim == 0:
        size = _core.as_array(x).shape[axis]
        if _core.is_traced(size):
            require(size % len(parts) == 0)
        elif size % len(parts):
            raise ValueError(f"split: {size} elements do not make {len(parts)} equal parts")
    return parts


def moveaxis(
    x: ArrayLike, source: int | Sequence[int], destination: int | Sequence[int], /
) -> Array:
    """A view with some axes in new places, and the others in their order."""
    moved, places = listed(source), listed(destination)
    if len(moved) != len(places):
        raise ValueError(
            f"cannot move axes {source} to {destination}: the two lists differ in length"
        )
    return _core.change_axes(_core.as_array(x), _core.MOVE_AXES, moved + places)


def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """Coordinate arrays from vectors. With "xy", the first two axes are swapped."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing is {indexing!r}, but must be 'xy' or 'ij'")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    spread = [
        reshape(array, [-1 if each == axis else 1 for each in range(len(axes))])
        for array, axis in zip(arrays, axes, strict=True)
    ]
    return tuple(_core.positive(array) for array in broadcast_arrays(*spread))


def repeat(x: ArrayLike, repeats: ArrayLike, /, axis: int | None = None) -> Array:
    """Repeat each slice along an axis, or each element: all equally often, or each by its count."""
    return _core.repeat(reshape(x, -1) if axis is None else x, repeats, operator.index(axis or 0))


def tile(x: ArrayLike, repetitions: Shape, /, *, out: Out = None) -> Array:
    """The whole array, that many times along each of its last axes."""
    counts = list(repetitions) if isinstance(repetitions, Sequence) else [repetitions]
    if not any(map(_core.is_traced, counts)):
        return named("opnum_tile", (x,), listed(repetitions), out)
    # An attribute cannot hold the size of a free axis, but a shape can.
    array = _core.as_array(x)
    missing = array.ndim - len(counts)
    array, counts = expand_dims(array, range(-missing)), [1] * missing + counts
    pairs = list(zip(counts, array.shape, strict=True))
    spread = broadcast_to(array[(None, slice(None)) * array.ndim], [n for p in pairs for n in p])
    return deliver(reshape(spread, [count * size for count, size in pairs], copy=True), out)


def roll(x: ArrayLike, /, shift: Shape, axis: Axes = None, *, out: Out = None) -> Array:
    """Shift elements along axes, or along the flattened array, and bring the last ones round."""
    axes, shifts = listed(0 if axis is None else axis), listed(shift)
    if len(shifts) == 1:
        shifts *= len(axes)
    if len(shifts) != len(axes):
        raise ValueError(f"roll: needs one shift or one for each axis, not {shift} for axes {axis}")
    pairs = [value for pair in zip(axes, shifts, strict=True) for value in pair]
    return named("opnum_roll", (x,), pairs, out, flag=axis is None)
