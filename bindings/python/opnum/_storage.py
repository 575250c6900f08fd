"""Arrays in .npy files and in pickles."""

import os
from typing import Any

from . import _core
from ._core import Array
from ._typing import ArrayLike, Device


def load(path: str | os.PathLike[str], /, *, device: Device = None) -> Array:
    """Read a .npy file, in either byte order and in C or Fortran order."""
    return _core.load_npy(os.fsencode(path)).to_device(device or "cpu")


def save(path: str | os.PathLike[str], x: ArrayLike, /) -> None:
    """Write a .npy file, under just that name. If that fails, any old file stays as it was."""
    _core.save_npy(os.fsencode(path), _core.as_array(x))


def reduce(x: Array, protocol: int) -> tuple[Any, ...]:
    from pickle import PickleBuffer

    dense = _core.as_array(x).to_device("cpu")
    is_fortran = dense.shape_info[-1] == ord("f")
    if is_fortran:
        dense = dense.T
    elif dense.shape_info[-2] != 1:
        dense = dense.__copy__()
    raw: Any = _core.reinterpret(dense, _core.uint8, dense.size * x.dtype.itemsize)
    data = PickleBuffer(raw) if protocol >= 5 else bytearray(memoryview(raw))
    return rebuild, (data, x.dtype.name, dense.shape, is_fortran, x.device)


def rebuild(data: Any, dtype: str, shape: tuple[int, ...], is_fortran: bool, device: str) -> Array:
    """Stored pickles call this, so its name and its arguments must stay."""
    x = _core.reinterpret(_core.as_array(memoryview(data)), dtype, shape)
    return (x.T if is_fortran else x).to_device(device)
