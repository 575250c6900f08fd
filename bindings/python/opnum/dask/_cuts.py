"""Finds along which axes a computation may be cut into chunks, by trying it."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _core

Block: TypeAlias = NDArray[Any]
Sizes: TypeAlias = tuple[int, ...]
_Compute: TypeAlias = Callable[[Sequence[Block]], dict[str, Block]]

_TRIAL_LENGTH = 4


class Cut(NamedTuple):
    """One direction in which the work is divided."""

    axes: dict[int, int]  # the axis of each input that it crosses, by the input's place
    chunks: Sizes
    description: str


class Result(NamedTuple):
    """What a trial tells of an output."""

    dtype: np.dtype[Any]
    shape: Sizes  # in the trial
    axes: Sizes  # the one that each cut crosses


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


def block_shapes(
    arrays: Iterable[da.Array], cuts: Sequence[Cut], lengths: Iterable[int]
) -> tuple[Sizes, ...]:
    shapes = [list(x.shape) for x in arrays]
    for cut, length in zip(cuts, lengths, strict=True):
        for place, axis in cut.axes.items():
            shapes[place][axis] = length
    return tuple(map(tuple, shapes))


def _made_up(shape: Sizes, dtype: np.dtype[Any], place: int, is_wide: bool) -> Block:
    """Narrow values are safe as indexes and under logarithms. Wide ones show more differences."""
    kind = _core.as_dtype(dtype).kind
    rng = np.random.default_rng([place, is_wide])
    if kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if kind in "iu":
        return rng.integers(0, 100 if is_wide else 2, shape, dtype.newbyteorder("="))
    values = np.asarray(rng.uniform(-4, 4, shape) if is_wide else rng.uniform(0.1, 0.9, shape))
    return np.asarray(values + 1j * rng.random(shape) if kind == "c" else values).astype(dtype)


def _agree(parts: Block, whole: Block, inputs: Sequence[Block]) -> bool:
    """A sum may be added in another order when the shape changes, so floats need only be close."""
    if _core.as_dtype(whole.dtype).kind in "biu":
        return np.array_equal(parts, whole)
    has_halves = any(x.dtype.name in ("float16", "bfloat16") for x in (whole, *inputs))
    wide = np.complex128 if whole.dtype.kind == "c" else np.float64
    parts, whole = parts.astype(wide), whole.astype(wide)
    scale = np.abs(whole[np.isfinite(whole)]).max(initial=0)
    return np.allclose(parts, whole, 0, scale * (2e-2 if has_halves else 1e-4), equal_nan=True)


def _try_cut(
    compute: _Compute, inputs: Sequence[Block], whole: Mapping[str, Block], cut: Cut
) -> dict[str, int]:
    """The axis of each output that the cut crosses, if two parts join into the whole."""

    def refusal(cause: str) -> ValueError:
        return ValueError(
            f"chunks along {cut.description} would give wrong results: {cause}."
            " Rechunk so that the axis is one chunk"
        )

    def part(index: slice) -> dict[str, Block]:
        blocks = list(inputs)
        for place, axis in cut.axes.items():
            blocks[place] = np.ascontiguousarray(inputs[place][(slice(None),) * axis + (index,)])
        try:
            return compute(blocks)
        except ValueError as error:
            raise refusal(f"a part of it fails ({error})") from error

    length = min(_TRIAL_LENGTH, sum(cut.chunks))
    head, tail = part(slice(1)), part(slice(1, None))
    axes = {}
    for name, z in whole.items():
        for axis in range(z.ndim):
            shapes = [(*z.shape[:axis], n, *z.shape[axis + 1 :]) for n in (length, 1, length - 1)]
            if shapes == [z.shape, head[name].shape, tail[name].shape]:
                axes[name] = axis
        if name not in axes:
            raise refusal(f"{name!r} does not keep that axis")
        if not _agree(np.concatenate([head[name], tail[name]], axes[name]), z, inputs):
            raise refusal(f"{name!r} mixes elements along it, depends on position, or is random")
    return axes


def _try_cuts(
    compute: _Compute, arrays: Sequence[da.Array], cuts: Sequence[Cut]
) -> dict[str, Result]:
    """Run a few made-up elements whole and in parts, to learn and check what the cuts do."""
    shapes = block_shapes(arrays, cuts, (min(_TRIAL_LENGTH, sum(cut.chunks)) for cut in cuts))
    results, failures = None, []
    for is_wide in (False, True):
        inputs = [_made_up(shapes[i], x.dtype, i, is_wide) for i, x in enumerate(arrays)]
        try:
            whole = compute(inputs)
        except ValueError as error:
            failures.append(error)
            continue
        crossed = [_try_cut(compute, inputs, whole, cut) for cut in cuts]
        results = {
            name: Result(z.dtype, z.shape, tuple(axes[name] for axes in crossed))
            for name, z in whole.items()
        }
    if results is None:
        raise ValueError(
            f"a trial on made-up chunks of shapes {list(shapes)} failed: {failures[0]}."
            " Only Dask arrays are cut into chunks; other arrays stay whole"
        ) from failures[0]
    return results


def plan(compute: _Compute, arrays: Mapping[str, da.Array]) -> tuple[list[Cut], dict[str, Result]]:
    """Inputs line up by their last axes, as in broadcasting, or else by their first, as batches."""
    readings: list[list[Cut]] = []
    for cuts_all, from_last in itertools.product((True, False), repeat=2):
        if (cuts := _line_up(arrays, from_last, cuts_all)) not in readings:
            readings.append(cuts)
    failures = []
    # Fewer cuts leave fewer axes unmatched, so that reading is likelier, and its error is shown.
    for cuts in sorted(readings, key=len):
        try:
            return cuts, _try_cuts(compute, list(arrays.values()), cuts)
        except ValueError as error:
            failures.append(error)
    raise failures[0]
