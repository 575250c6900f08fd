"""Graphs and fused functions, run on each chunk."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array
from dask.base import tokenize
from dask.delayed import delayed

from .. import _core
from .._fuse import Fused, _as_input, _Recording
from .._graph import Graph
from .._typing import ArrayLike
from ._cuts import Block, Cut, Result, Sizes, block_shapes, plan


@dataclass
class _Work:
    """What all chunks need. It is a task of its own, so that a worker receives it once."""

    graphs: dict[tuple[Sizes, ...] | None, Graph]  # by the blocks' shapes, or None for any
    names: Sequence[str]  # of the inputs that come in blocks
    whole_inputs: dict[str, Block]
    outputs: Sequence[str]

    def __call__(self, blocks: Sequence[Block]) -> dict[str, Block]:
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


def _run_chunk(
    work: _Work, *blocks: Any, cut_axes: Sequence[tuple[int, int]], results: Mapping[str, Result]
) -> dict[str, Block]:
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
    work: _Work, arrays: Iterable[da.Array], cuts: Sequence[Cut], results: Mapping[str, Result]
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


def _snapshot(value: ArrayLike) -> Block:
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
    return _by_chunks(work, arrays.values(), *plan(work, arrays))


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
    named = dict(zip(fused._positional_names(len(args)), args, strict=True)) | kwargs
    if len(named) < len(args) + len(kwargs):
        raise TypeError("an argument is given both by position and by name")
    arrays = {name: x for name, x in named.items() if isinstance(x, da.Array)}
    _check_arrays(arrays)
    whole_inputs = {
        name: _snapshot(x)
        for name, x in named.items()
        if name not in arrays and _as_input(x) is not None
    }

    def record(shapes: Iterable[Sizes]) -> _Recording:
        examples = named | whole_inputs
        for (name, x), shape in zip(arrays.items(), shapes, strict=True):
            examples[name] = np.broadcast_to(np.zeros((), x.dtype), shape)
        positional = tuple(examples.values())[: len(args)]
        # With free axes, the traces of different shapes are mostly the same file.
        free_axes = dict.fromkeys(arrays)
        return fused._record(positional, {name: examples[name] for name in kwargs}, free_axes)

    def compute(blocks: Sequence[Block]) -> dict[str, Block]:
        recording = record(block.shape for block in blocks)
        graph = Graph(recording.loaded)
        return _Work({None: graph}, tuple(arrays), whole_inputs, recording.output_names)(blocks)

    cuts, results = plan(compute, arrays)
    work = _Work({}, tuple(arrays), whole_inputs, tuple(results))
    distinct: dict[bytes, Graph] = {}
    for lengths in itertools.product(*(sorted(set(cut.chunks)) for cut in cuts)):
        shapes = block_shapes(arrays.values(), cuts, lengths)
        recording = record(shapes)
        graph = Graph(recording.loaded)
        work.graphs[shapes] = distinct.setdefault(graph.to_bytes(), graph)
    return recording.pack(list(_by_chunks(work, arrays.values(), cuts, results).values()))
