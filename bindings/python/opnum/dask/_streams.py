"""Random streams, of which each chunk draws its own part."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks
from dask.base import tokenize

from .. import _core, random
from .._typing import DTypeLike, Shape
from ._cuts import Block, Sizes

#: Anything that Dask takes as `chunks`.
Chunks: TypeAlias = Any

# Drawing this many unwanted elements takes about as long as another call does.
_LONGEST_GAP = 2048
_BUFFER_LENGTH = 1 << 17


def _span(shape: Sizes, steps: Sizes) -> int:
    """How much of the stream lies from a box's first element to its last."""
    return 1 + sum((length - 1) * step for length, step in zip(shape, steps, strict=True))


def _pieces(box: Block, first: int, steps: Sizes) -> Iterator[tuple[Block, int]]:
    """The parts of a box that are best drawn by one call each, and where each begins."""
    if _span(box.shape, steps) == box.size:
        yield box, first
        return
    row_span = _span(box.shape[1:], steps[1:])
    # No gap within a row is longer than the one between rows.
    if steps[0] - row_span <= _LONGEST_GAP and steps[0] <= _BUFFER_LENGTH:
        rows = _BUFFER_LENGTH // steps[0]
        for i in range(0, len(box), rows):
            yield box[i : i + rows], first + i * steps[0]
    elif row_span == box[0].size:
        yield from zip(box, itertools.count(first, steps[0]), strict=False)
    else:
        for i, row in enumerate(box):
            yield from _pieces(row, first + i * steps[0], steps[1:])


def _draw_chunk(draw: Callable[..., object], offset: int, block_info: Any = None) -> Block:
    info = block_info[None]
    chunk = np.empty(info["chunk-shape"], info["dtype"])
    if chunk.size == 0:
        return chunk
    steps = tuple(math.prod(info["shape"][axis + 1 :]) for axis in range(chunk.ndim))
    first = offset + sum(
        int(start) * step for (start, _), step in zip(info["array-location"], steps, strict=True)
    )
    for piece, start in _pieces(chunk, first, steps):
        own_steps = steps[chunk.ndim - piece.ndim :]
        if (span := _span(piece.shape, own_steps)) == piece.size:
            draw(piece.shape, offset=start, out=piece)
        else:
            drawn = np.asarray(draw(span, offset=start))
            strides = [step * drawn.itemsize for step in own_steps]
            piece[...] = np.ndarray(piece.shape, drawn.dtype, drawn.view(np.uint8), 0, strides)
    return chunk


def _stream(
    function: Callable[..., _core.Array],
    shape: Shape,
    seed: Sequence[int],
    dtype: DTypeLike | None,
    offset: int,
    chunks: Chunks,
    **parameters: float | None,
) -> da.Array:
    sizes = tuple(map(operator.index, shape if isinstance(shape, Iterable) else (shape,)))
    if min(sizes, default=0) < 0:
        raise ValueError(f"shape {sizes} has a negative size")
    # This refuses bad arguments now, and not on a worker.
    sample = np.asarray(function(1, seed, dtype, offset=offset, **parameters))
    offset, seed = operator.index(offset), tuple(map(operator.index, seed))
    if offset + math.prod(sizes) >= 2**63:
        raise ValueError(f"shape {sizes} at offset {offset} passes the stream's end, at 2**63 - 1")
    chunks = normalize_chunks(chunks, sizes, dtype=sample.dtype)
    draw = functools.partial(function, seed=seed, dtype=sample.dtype.name, **parameters)
    token = tokenize(seed, sample.dtype.name, parameters, offset, chunks)
    return da.map_blocks(  # type: ignore[no-any-return]
        functools.partial(_draw_chunk, draw, offset),
        name=f"opnum-{function.__name__}-{token}",
        chunks=chunks,
        dtype=sample.dtype,
        meta=np.empty((0,) * len(sizes), sample.dtype),
    )


def stateless_uniform(
    shape: Shape,
    seed: Sequence[int],
    dtype: DTypeLike | None = None,
    minval: float | None = 0,
    maxval: float | None = None,
    offset: int = 0,
    *,
    chunks: Chunks = "auto",
) -> da.Array:
    """`opnum.random.stateless_uniform`, with the same bits for any chunks."""
    function = random.stateless_uniform
    return _stream(function, shape, seed, dtype, offset, chunks, minval=minval, maxval=maxval)


def stateless_normal(
    shape: Shape,
    seed: Sequence[int],
    dtype: DTypeLike | None = None,
    mean: float = 0.0,
    stddev: float = 1.0,
    offset: int = 0,
    *,
    chunks: Chunks = "auto",
) -> da.Array:
    """`opnum.random.stateless_normal`, with the same bits for any chunks."""
    function = random.stateless_normal
    return _stream(function, shape, seed, dtype, offset, chunks, mean=mean, stddev=stddev)


def stateless_truncated_normal(
    shape: Shape,
    seed: Sequence[int],
    dtype: DTypeLike | None = None,
    mean: float = 0.0,
    stddev: float = 1.0,
    offset: int = 0,
    *,
    chunks: Chunks = "auto",
) -> da.Array:
    """`opnum.random.stateless_truncated_normal`, with the same bits for any chunks."""
    function = random.stateless_truncated_normal
    return _stream(function, shape, seed, dtype, offset, chunks, mean=mean, stddev=stddev)
