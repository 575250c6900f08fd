"""Arrays of strings, as graphs take and give them."""

import math
from typing import Any

from ._core import MAX_RANK


def _encoded(item: object) -> bytes:
    if isinstance(item, str):
        return item.encode(errors="surrogateescape")
    if isinstance(item, bytes):
        return bytes(item)
    raise TypeError(f"an array of strings holds str or bytes, not {type(item).__name__}")


def _flattened(nested: Any) -> tuple[tuple[int, ...], list[Any]]:
    shape, items = [], [nested]
    while items and isinstance(items[0], list | tuple):
        shape.append(len(items[0]))
        if len(shape) > MAX_RANK:
            raise ValueError(f"an array has at most {MAX_RANK} axes")
        if any(not isinstance(row, list | tuple) or len(row) != shape[-1] for row in items):
            raise ValueError("the nested lists of strings are ragged")
        items = [item for row in items for item in row]
    return tuple(shape), items


class Strings:
    """An array of strings. Only graphs compute on one: read it by `tolist` or `numpy.asarray`.

    It holds UTF-8. Other bytes are read as lone surrogates, which turn back into those bytes.
    """

    __slots__ = ("_items", "_shape")
    dtype = str

    def __init__(self, values: Any) -> None:
        """From a str or bytes, nested lists of them, or a NumPy array of them."""
        shape, items = _flattened(values.tolist() if hasattr(values, "tolist") else values)
        # An empty array's lists do not tell all of its sizes.
        self._shape: tuple[int, ...] = tuple(getattr(values, "shape", shape))
        self._items = [_encoded(item) for item in items]

    @classmethod
    def _of(cls, shape: tuple[int, ...], items: list[bytes]) -> "Strings":
        strings = cls.__new__(cls)
        strings._shape, strings._items = shape, items
        return strings

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    def tolist(self) -> Any:
        """Nested lists of str, or one str if it has no axes."""
        items: list[Any] = [item.decode(errors="surrogateescape") for item in self._items]
        for axis, size in reversed(list(enumerate(self._shape))):
            items = [items[i * size : (i + 1) * size] for i in range(math.prod(self._shape[:axis]))]
        return items[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """NumPy's fixed-width strings lose final null characters, which `dtype=object` keeps."""
        import numpy as np

        if copy is False:
            raise ValueError("strings cannot be given to NumPy without a copy")
        return np.array(self.tolist(), dtype or str).reshape(self._shape)

    def __repr__(self) -> str:
        return f"Strings({self.tolist()!r})" if self._items else f"Strings(shape={self._shape})"
