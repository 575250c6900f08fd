"""Arrays in .npy and .npz files, and in pickles."""

import os
from collections.abc import Iterator, Mapping
from typing import IO, Any, TypeAlias

from . import _core
from ._core import Array
from ._typing import ArrayLike, Device

File: TypeAlias = str | os.PathLike[str] | IO[bytes]


class NpzFile(Mapping[str, Array]):
    """The arrays of a .npz file by name. Each is read when it is asked for."""

    def __init__(self, archive: _core.Archive, device: Device) -> None:
        self._archive: _core.Archive | None = archive
        self._device = device
        self._numbers = {name: number for number, name in enumerate(archive.names())}
        self.files = list(self._numbers)

    def __getitem__(self, name: str) -> Array:
        archive = self._archive
        if archive is None:
            raise ValueError("the .npz file is closed")
        return archive.load(self._numbers[name]).to_device(self._device)

    def __contains__(self, name: object) -> bool:
        return name in self._numbers

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __repr__(self) -> str:
        return f"NpzFile({self.files})"

    def close(self) -> None:
        """Closes the file if it was given by its path."""
        self._archive = None

    def __enter__(self) -> "NpzFile":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _native(file: File) -> bytes | IO[bytes]:
    return os.fsencode(file) if isinstance(file, str | bytes | os.PathLike) else file


def _is_zip(file: bytes | IO[bytes]) -> bool:
    """False for a file that cannot seek, since an archive is read from its end."""
    if isinstance(file, bytes):
        if not os.path.isfile(file):
            return False
        with open(file, "rb") as opened:
            return _is_zip(opened)
    if not hasattr(file, "seekable") or not file.seekable():
        return False
    place, start = file.tell(), file.read(2)
    file.seek(place)
    return start == b"PK"


def load(file: File, /, *, device: Device = None, max_memory: int | None = None) -> Any:
    """The array in a .npy file, or the `NpzFile` of a .npz file, from a path or a file object.

    An archive may expand to `max_memory` bytes, or else to what the process may use. Arrays of
    objects are refused.
    """
    source = _native(file)
    if max_memory is not None and max_memory < 1:
        raise ValueError(f"max_memory must be positive, not {max_memory}")
    if _is_zip(source):
        return NpzFile(_core.Archive(source, max_memory or 0), device or "cpu")
    if max_memory is not None:
        raise ValueError("max_memory is for .npz files; a .npy file takes as much as its size")
    return _core.load_npy(source).to_device(device or "cpu")


def save(file: File, x: ArrayLike, /) -> None:
    """Write a .npy file, under just that name. If that fails, any old file stays as it was."""
    _core.save_npy(_native(file), _core.as_array(x))


def _save_archive(
    file: File, unnamed: tuple[ArrayLike, ...], named: dict[str, ArrayLike], compresses: bool
) -> None:
    numbered = {f"arr_{number}": array for number, array in enumerate(unnamed)}
    if twice := numbered.keys() & named.keys():
        raise ValueError(f"two arrays are named {min(twice)!r}")
    target = _native(file)
    if "a" in str(getattr(target, "mode", "")):  # it would ignore each seek
        raise ValueError("a .npz file cannot be written in append mode")
    if isinstance(target, bytes) and not target.endswith(b".npz"):
        target += b".npz"
    arrays = {name: _core.as_array(array) for name, array in (named | numbered).items()}
    _core.save_npz(target, arrays, compresses)


def savez(file: File, /, *args: ArrayLike, **kwds: ArrayLike) -> None:
    """Write a .npz file, in which unnamed arrays are arr_0, arr_1, ...

    As in NumPy, a path gets that suffix if it lacks it. A file object must be able to seek.
    """
    _save_archive(file, args, kwds, False)


def savez_compressed(file: File, /, *args: ArrayLike, **kwds: ArrayLike) -> None:
    """`savez`, deflated."""
    _save_archive(file, args, kwds, True)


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
