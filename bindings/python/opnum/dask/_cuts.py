"""Finds along which axes a computation may be cut into chunks."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

import dask.array as da
from numpy.typing import NDArray

from .._core import TraceError

Block: TypeAlias = NDArray[Any]
Sizes: TypeAlias = tuple[int, ...]
_Plan = TypeVar("_Plan")


class Cut(NamedTuple):
    """One direction in which the work is divided."""

    axes: dict[int, int]  # the axis of each input that it crosses, by the input's place
    chunks: Sizes
    description: str


def _common_chunks(chunkings: Iterable[Sizes]) -> Sizes:
    """They end wherever any of the given ones do, and none is empty unless the axis is."""
    ends = sorted({0}.union(*map(itertools.accumulate, chunkings)))
    return tuple(end - start for start, end in itertools.pairwise(ends)) or (0,)


def _line_up(arrays: Mapping[str, da.Array], from_last: bool, cuts_all: bool) -> list[Cut]:
    """Axes are cut together if they have the same length and position, counted from one end.

    Without `cuts_all`, an array of one chunk stays whole, as weights must.
    """
    names, values = list(arrays), list(arrays.values())
    groups: dict[tuple[int, int], dict[int, int]] = {}
    for place, x in enumerate(values):
        for axis, length in enumerate(x.shape if cuts_all or x.npartitions > 1 else ()):
            groups.setdefault((axis - x.ndim * from_last, length), {})[place] = axis
    cuts = []
    for axes in groups.values():
        chunks = _common_chunks(values[place].chunks[axis] for place, axis in axes.items())
        if len(chunks) > 1:
            listed = (f"axis {axis} of {names[place]}" for place, axis in axes.items())
            cuts.append(Cut(axes, chunks, " and ".join(listed)))
    return cuts


def first_fitting(arrays: Mapping[str, da.Array], plan: Callable[[list[Cut]], _Plan]) -> _Plan:
    """Inputs line up by their last axes, as in broadcasting, or else by their first, as batches."""
    readings: list[list[Cut]] = []
    for cuts_all, from_last in itertools.product((True, False), repeat=2):
        if (cuts := _line_up(arrays, from_last, cuts_all)) not in readings:
            readings.append(cuts)
    failures = []
    # Fewer cuts leave fewer axes unmatched, so that reading is likelier, and its error is shown.
    for cuts in sorted(readings, key=len):
        try:
            return plan(cuts)
        except (ValueError, TraceError) as error:
            failures.append(error)
    raise failures[0]
