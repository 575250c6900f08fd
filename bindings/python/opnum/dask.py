"""Graphs, fused functions and random streams on Dask arrays, whose chunks are NumPy's."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

try:
    import dask.array as da
    import numpy as np
    from dask.array.core import normalize_chunks
    from dask.array.utils import meta_from_array
    from dask.base import tokenize
    from dask.delayed import delayed
    from numpy.typing import NDArray
except ImportError as error:
    raise ImportError(
        "opnum.dask needs Dask: install opnum with its extra [dask],"
        " or run pip install 'dask[array,distributed]'"
    ) from error

from . import _core, random
from ._fuse import Fused, _as_input, _positional_names, _Recording
from ._graph import Graph
from ._typing import ArrayLike, DTypeLike, Shape

__all__ = ["apply", "run", "stateless_normal", "stateless_truncated_normal", "stateless_uniform"]

#: Anything that Dask takes as `chunks`.
Chunks: TypeAlias = Any
_Block: TypeAlias = NDArray[Any]
_Sizes: TypeAlias = tuple[int, ...]
_Compute: TypeAlias = Callable[[Sequence[_Block]], dict[str, _Block]]

_TRIAL_LENGTH = 4
# Drawing this many unwanted elements takes about as long as another call does.
_LONGEST_GAP = 2048
_BUFFER_LENGTH = 1 << 17


class _Cut(NamedTuple):
    """One direction in which the work is divided."""

    axes: dict[int, int]  # the axis of each input that it crosses, by the input's place
    chunks: _Sizes
    description: str


class _Result(NamedTuple):
    """What a trial tells of an output."""

    dtype: np.dtype[Any]
    shape: _Sizes  # in the trial
    axes: _Sizes  # the one that each cut crosses


@dataclass
class _Work:
    """What all chunks need. It is a task of its own, so that a worker receives it once."""

    graphs: dict[tuple[_Sizes, ...] | None, Graph]  # by the blocks' shapes, or None for any
    names: Sequence[str]  # of the inputs that come in blocks
    whole_inputs: dict[str, _Block]
    outputs: Sequence[str]

    def __call__(self, blocks: Sequence[_Block]) -> dict[str, _Block]:
        graph = self.graphs.get(None) or self.graphs[tuple(block.shape for block in blocks)]
        inputs = self.whole_inputs | dict(zip(self.names, blocks, strict=True))
        return {name: np.asarray(z) for name, z in graph.run(inputs, self.outputs).items()}

    def token(self) -> str:
        files = {graph: tokenize(graph.to_bytes()) for graph in set(self.graphs.values())}
        graphs = [(shapes, files[graph]) for shapes, graph in self.graphs.items()]
        return tokenize(graphs, self.names, self.whole_inputs, self.outputs)


def _check_arrays(arrays: Mapping[str, da.Array]) -> None:
    if not arrays:
        raise TypeError("at least one input must be a Dask array")
    for name, x in arrays.items():
        if (kind := type(meta_from_array(x))) is not np.ndarray and x.ndim > 0:
            raise TypeError(f"the chunks of {name} must be NumPy's ndarray, not {kind.__name__}")
        if any(map(math.isnan, x.shape)):
            raise ValueError(f"{name} has chunks of unknown size; call its compute_chunk_sizes()")


def _common_chunks(chunkings: Iterable[_Sizes]) -> _Sizes:
    """They end wherever any of the given ones do, and none is empty unless the axis is."""
    ends = sorted({0}.union(*map(itertools.accumulate, chunkings)))
    return tuple(end - start for start, end in itertools.pairwise(ends)) or (0,)


def _line_up(arrays: Mapping[str, da.Array], from_last: bool, cuts_all: bool) -> list[_Cut]:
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
            cuts.append(_Cut(axes, chunks, " and ".join(listed)))
    return cuts


def _block_shapes(
    arrays: Iterable[da.Array], cuts: Sequence[_Cut], lengths: Iterable[int]
) -> tuple[_Sizes, ...]:
    shapes = [list(x.shape) for x in arrays]
    for cut, length in zip(cuts, lengths, strict=True):
        for place, axis in cut.axes.items():
            shapes[place][axis] = length
    return tuple(map(tuple, shapes))


def _made_up(shape: _Sizes, dtype: np.dtype[Any], place: int, is_wide: bool) -> _Block:
    """Narrow values are safe as indexes and under logarithms. Wide ones show more differences."""
    kind = _core.as_dtype(dtype).kind
    rng = np.random.default_rng([place, is_wide])
    if kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if kind in "iu":
        return rng.integers(0, 100 if is_wide else 2, shape, dtype.newbyteorder("="))
    values = np.asarray(rng.uniform(-4, 4, shape) if is_wide else rng.uniform(0.1, 0.9, shape))
    return np.asarray(values + 1j * rng.random(shape) if kind == "c" else values).astype(dtype)


def _agree(parts: _Block, whole: _Block, inputs: Sequence[_Block]) -> bool:
    """A sum may be added in another order when the shape changes, so floats need only be close."""
    if _core.as_dtype(whole.dtype).kind in "biu":
        return np.array_equal(parts, whole)
    has_halves = any(x.dtype.name in ("float16", "bfloat16") for x in (whole, *inputs))
    wide = np.complex128 if whole.dtype.kind == "c" else np.float64
    parts, whole = parts.astype(wide), whole.astype(wide)
    scale = np.abs(whole[np.isfinite(whole)]).max(initial=0)
    return np.allclose(parts, whole, 0, scale * (2e-2 if has_halves else 1e-4), equal_nan=True)


def _try_cut(
    compute: _Compute, inputs: Sequence[_Block], whole: Mapping[str, _Block], cut: _Cut
) -> dict[str, int]:
    """The axis of each output that the cut crosses, if two parts join into the whole."""

    def refusal(cause: str) -> ValueError:
        return ValueError(
            f"chunks along {cut.description} would give wrong results: {cause}."
            " Rechunk so that the axis is one chunk"
        )

    def part(index: slice) -> dict[str, _Block]:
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
    compute: _Compute, arrays: Sequence[da.Array], cuts: Sequence[_Cut]
) -> dict[str, _Result]:
    """Run a few made-up elements whole and in parts, to learn and check what the cuts do."""
    shapes = _block_shapes(arrays, cuts, (min(_TRIAL_LENGTH, sum(cut.chunks)) for cut in cuts))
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
            name: _Result(z.dtype, z.shape, tuple(axes[name] for axes in crossed))
            for name, z in whole.items()
        }
    if results is None:
        raise ValueError(
            f"a trial on made-up chunks of shapes {list(shapes)} failed: {failures[0]}."
            " Only Dask arrays are cut into chunks; other arrays stay whole"
        ) from failures[0]
    return results


def _plan(
    compute: _Compute, arrays: Mapping[str, da.Array]
) -> tuple[list[_Cut], dict[str, _Result]]:
    """Inputs line up by their last axes, as in broadcasting, or else by their first, as batches."""
    readings: list[list[_Cut]] = []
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


def _run_chunk(
    work: _Work, *blocks: Any, cut_axes: Sequence[tuple[int, int]], results: Mapping[str, _Result]
) -> dict[str, _Block]:
    inputs = []
    for block in blocks:
        while isinstance(block, list):  # Dask wraps it in one for each axis that is not cut.
            (block,) = block
        inputs.append(np.asarray(block))
    outputs = work(inputs)
    for name, (_, trial_shape, axes) in results.items():
        shape = list(trial_shape)
        for axis, (place, input_axis) in zip(axes, cut_axes, strict=True):
            shape[axis] = inputs[place].shape[input_axis]
        if outputs[name].shape != tuple(shape):
            raise ValueError(
                f"{name!r} cannot be computed by chunks: one has shape {outputs[name].shape},"
                f" where its inputs' shapes call for {tuple(shape)}"
            )
    return outputs


def _by_chunks(
    work: _Work, arrays: Iterable[da.Array], cuts: Sequence[_Cut], results: Mapping[str, _Result]
) -> dict[str, da.Array]:
    # In blockwise's index notation, a cut is its own number, and other axes take later ones.
    cut_labels = tuple(range(len(cuts)))
    labels = itertools.count(len(cuts))
    arguments: list[object] = [delayed(work, f"opnum-graph-{work.token()}", traverse=False), None]
    for place, x in enumerate(arrays):
        crossed = {cut.axes[place]: i for i, cut in enumerate(cuts) if place in cut.axes}
        chunks = [cuts[crossed[a]].chunks if a in crossed else (n,) for a, n in enumerate(x.shape)]
        index = tuple(crossed[a] if a in crossed else next(labels) for a in range(x.ndim))
        arguments += [x.rechunk(tuple(chunks)), index]
    cut_axes = [next(iter(cut.axes.items())) for cut in cuts]
    # Each block of this is a dict of all the outputs, so that the graph runs once for them.
    together = da.blockwise(
        functools.partial(_run_chunk, cut_axes=cut_axes, results=results),
        cut_labels,
        *arguments,
        name=f"opnum-run-{tokenize(arguments, cut_axes)}",
        align_arrays=False,
        meta=np.empty((0,) * len(cuts), object),
    )
    outputs = {}
    for name, (dtype, shape, axes) in results.items():
        index = tuple(axes.index(a) if a in axes else next(labels) for a in range(len(shape)))
        outputs[name] = da.blockwise(
            operator.itemgetter(name),
            index,
            together,
            cut_labels,
            name=f"opnum-output-{tokenize(together.name, name)}",
            new_axes={label: shape[a] for a, label in enumerate(index) if a not in axes},
            meta=np.empty((0,) * len(shape), dtype),
        )
    return outputs


def _snapshot(value: ArrayLike) -> _Block:
    """A copy, since the tasks are named after its contents and run later."""
    return np.array(_core.as_array(value).to_device("cpu"))


def run(
    graph: Graph, inputs: Mapping[str, ArrayLike], outputs: str | Iterable[str] | None = None
) -> dict[str, da.Array]:
    """`graph.run` on each chunk of the Dask arrays among the inputs. Other inputs stay whole.

    Every output must keep each chunked axis, and not mix elements along it. A small trial checks
    that now, and raises ValueError.
    """
    if not isinstance(graph, Graph):
        raise TypeError(f"run takes a Graph, not {type(graph).__name__}; apply takes a function")
    arrays = {name: x for name, x in inputs.items() if isinstance(x, da.Array)}
    _check_arrays(arrays)
    whole_inputs = {name: _snapshot(x) for name, x in inputs.items() if name not in arrays}
    work = _Work({None: graph}, tuple(arrays), whole_inputs, graph._names(outputs))
    return _by_chunks(work, arrays.values(), *_plan(work, arrays))


def apply(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a fused function on each chunk of the Dask arrays among its arguments, as `run` does.

    It returns Dask arrays, in the function's own tuple, list or dict. The function is traced here,
    for each shape of chunk, so the workers need only opnum.
    """
    if isinstance(function, Graph):
        raise TypeError("apply takes a function, not a Graph; run takes a Graph")
    if "out" in kwargs:
        raise TypeError("out cannot be used with Dask arrays")
    fused = function if isinstance(function, Fused) else Fused(function)
    named = dict(zip(_positional_names(fused._function, len(args)), args, strict=True)) | kwargs
    if len(named) < len(args) + len(kwargs):
        raise TypeError("an argument is given both by position and by name")
    arrays = {name: x for name, x in named.items() if isinstance(x, da.Array)}
    _check_arrays(arrays)
    whole_inputs = {
        name: _snapshot(x)
        for name, x in named.items()
        if name not in arrays and _as_input(x) is not None
    }

    def record(shapes: Iterable[_Sizes]) -> _Recording:
        examples = named | whole_inputs
        for (name, x), shape in zip(arrays.items(), shapes, strict=True):
            examples[name] = np.broadcast_to(np.zeros((), x.dtype), shape)
        positional = tuple(examples.values())[: len(args)]
        # With free axes, the traces of different shapes are mostly the same file.
        free_axes = dict.fromkeys(arrays)
        return fused._record(positional, {name: examples[name] for name in kwargs}, free_axes)

    def compute(blocks: Sequence[_Block]) -> dict[str, _Block]:
        recording = record(block.shape for block in blocks)
        graph = Graph(recording.loaded)
        return _Work({None: graph}, tuple(arrays), whole_inputs, recording.output_names)(blocks)

    cuts, results = _plan(compute, arrays)
    work = _Work({}, tuple(arrays), whole_inputs, tuple(results))
    distinct: dict[bytes, Graph] = {}
    for lengths in itertools.product(*(sorted(set(cut.chunks)) for cut in cuts)):
        shapes = _block_shapes(arrays.values(), cuts, lengths)
        recording = record(shapes)
        graph = Graph(recording.loaded)
        work.graphs[shapes] = distinct.setdefault(graph.to_bytes(), graph)
    return recording.pack(list(_by_chunks(work, arrays.values(), cuts, results).values()))


def _span(shape: _Sizes, steps: _Sizes) -> int:
    """How much of the stream lies from a box's first element to its last."""
    return 1 + sum((length - 1) * step for length, step in zip(shape, steps, strict=True))


def _pieces(box: _Block, first: int, steps: _Sizes) -> Iterator[tuple[_Block, int]]:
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


def _draw_chunk(draw: Callable[..., object], offset: int, block_info: Any = None) -> _Block:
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
