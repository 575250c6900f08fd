"""Views, and joining arrays."""

import operator
from collections.abc import Sequence

from . import _core
from ._core import Array, OutOfRangeError
from ._typing import ArrayLike, Axes, Index, Out, Shape


def resolve_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise OutOfRangeError(f"axis {axis} is out of range for an array of rank {rank}")
    return operator.index(axis) % rank


def _index_at(axes: Axes, rank: int, item: Index) -> tuple[Index, ...]:
    """An index with `item` at those axes, and whole slices elsewhere."""
    given = range(rank) if axes is None else axes if isinstance(axes, Sequence) else (axes,)
    chosen = {resolve_axis(axis, rank) for axis in given}
    if len(chosen) != len(given):
        raise ValueError(f"an axis is listed twice in {axes}")
    return tuple(item if axis in chosen else slice(None) for axis in range(rank))


def reshape(x: ArrayLike, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """The same elements in another shape: a view where strides allow. One size may be -1."""
    return _core.reshape(_core.as_array(x), shape, copy)


def permute_dims(x: ArrayLike, /, axes: Sequence[int]) -> Array:
    """A view with the axes in another order."""
    return _core.permute(_core.as_array(x), axes)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view with the last two axes swapped."""
    return _core.as_array(x).mT


def broadcast_to(x: ArrayLike, /, shape: Shape) -> Array:
    """A view that repeats x to fill a shape."""
    return _core.broadcast(_core.as_array(x), shape)


def broadcast_arrays(*arrays: ArrayLike) -> list[Array]:
    """Views of the arrays in the shape to which they all broadcast."""
    own = [_core.as_array(array) for array in arrays]
    return [_core.broadcast(array, _core.broadcast_shape(own)) for array in own]


def expand_dims(x: ArrayLike, /, axis: int = 0) -> Array:
    """A view with a new axis of size 1."""
    array = _core.as_array(x)
    return array[_index_at(axis, array.ndim + 1, None)]


def squeeze(x: ArrayLike, /, axis: int | Sequence[int]) -> Array:
    """A view without the given axes, which have size 1."""
    array = _core.as_array(x)
    index = _index_at(axis, array.ndim, 0)
    if any(item == 0 and size != 1 for item, size in zip(index, array.shape, strict=True)):
        raise ValueError(f"cannot squeeze axis {axis} of shape {array.shape}: its size is not 1")
    return array[index]


def flip(x: ArrayLike, /, *, axis: Axes = None) -> Array:
    """A view that runs backward along the given axes, or along all."""
    array = _core.as_array(x)
    return array[_index_at(axis, array.ndim, slice(None, None, -1))]


def concat(arrays: Sequence[ArrayLike], /, *, axis: int | None = 0, out: Out = None) -> Array:
    """Join arrays along an axis that they have. With None, they are flattened first."""
    if axis is None:
        return _core.join([reshape(array, -1) for array in arrays], 0, out)
    return _core.join(list(arrays), axis, out)


def stack(arrays: Sequence[ArrayLike], /, *, axis: int = 0, out: Out = None) -> Array:
    """Join arrays of one shape along a new axis."""
    return _core.join([expand_dims(array, axis) for array in arrays], axis, out)
