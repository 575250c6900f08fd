"""Graphs and fused functions, run on each chunk."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array
from dask.base import tokenize
from dask.delayed import delayed

from .. import _core, _trees
from .._fuse import Fused
from .._graph import Graph
from .._recording import Call, Recording, as_input, leaf_name
from .._typing import ArrayLike
from ._cuts import Block, Cut, Sizes, first_fitting


class Result(NamedTuple):
    dtype: np.dtype[Any]
    shape: Sizes
    axes: Sizes  # the one that each cut crosses


@dataclass
class _Work:
    """What all chunks need. It is a task of its own, so that a worker receives it once."""

    graph: Graph
    names: Sequence[str]  # of the inputs that come in blocks
    whole_inputs: dict[str, Block]
    outputs: tuple[str, ...]

    def __call__(self, blocks: Sequence[Block]) -> dict[str, Block]:
        inputs = self.whole_inputs | dict(zip(self.names, blocks, strict=True))
        return {name: np.asarray(z) for name, z in self.graph.run(inputs, self.outputs).items()}

    def token(self) -> str:
        return tokenize(self.graph.to_bytes(), self.names, self.whole_inputs, self.outputs)

    def results(self, arrays: Iterable[da.Array], cuts: Sequence[Cut]) -> dict[str, Result]:
        """Raises ValueError unless the library can prove that the cuts change no result."""
        models = [_model(x.shape, x.dtype) for x in arrays]
        inputs = (*self.names, *self.whole_inputs), (*models, *self.whole_inputs.values())

        def check(cut: Cut) -> list[tuple[_core.DType, Sizes, int]]:
            axes = [cut.axes.get(place, -1) for place in range(len(models))]
            return self.graph._loaded.check_chunks(
                *inputs, len(models), axes, cut.chunks, self.outputs
            )

        try:
            whole = check(Cut({}, (), ""))
        except NotImplementedError as error:
            if cuts:
                raise _refusal(cuts[0], error) from None
            return {name: Result(z.dtype, z.shape, ()) for name, z in self(models).items()}
        crossed = []
        for cut in cuts:
            try:
                crossed.append([axis for _, _, axis in check(cut)])
            except (ValueError, NotImplementedError) as error:
                raise _refusal(cut, error) from None
        results = {}
        for i, (name, (dtype, shape, _)) in enumerate(zip(self.outputs, whole, strict=True)):
            axes = tuple(each[i] for each in crossed)
            if len(set(axes)) < len(axes):
                raise _refusal(cuts[0], f"another chunked axis lines up with it in {name!r}")
            results[name] = Result(np.asarray(_core.allocate(0, dtype)).dtype, shape, axes)
        return results


def _model(shape: Sizes, dtype: np.dtype[Any]) -> Block:
    """An array of that shape and dtype that takes no memory."""
    return np.broadcast_to(np.ones((), dtype.newbyteorder("=")), shape)


def _refusal(cut: Cut, cause: object) -> ValueError:
    return ValueError(
        f"chunks along {cut.description} would give wrong results: {cause}. Rechunk so that the"
        " axis is one chunk. Only Dask arrays are cut into chunks; other arrays stay whole"
    )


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
    for name, (_, whole_shape, axes) in results.items():
        shape = list(whole_shape)
        for axis, (place, input_axis) in zip(axes, cut_axes, strict=True):
            shape[axis] = inputs[place].shape[input_axis]
        if outputs[name].shape != tuple(shape):
            raise ValueError(
                f"{name!r} cannot be computed by chunks: one has shape {outputs[name].shape},"
                f" where its inputs' shapes call for {tuple(shape)}"
            )
    return outputs


def _by_chunks(work: _Work, arrays: Iterable[da.Array], cuts: Sequence[Cut]) -> dict[str, da.Array]:
    results = work.results(arrays, cuts)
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

    Every output must keep each chunked axis, and not mix elements along it. That is checked now,
    from the graph, and raises ValueError.
    """
    if not isinstance(graph, Graph):
        raise TypeError(f"run takes a Graph, not {type(graph).__name__}; apply takes a function")
    arrays = {name: x for name, x in inputs.items() if isinstance(x, da.Array)}
    _check_arrays(arrays)
    whole_inputs = {name: _snapshot(x) for name, x in inputs.items() if name not in arrays}
    work = _Work(graph, tuple(arrays), whole_inputs, graph._names(outputs))
    return first_fitting(arrays, functools.partial(_by_chunks, work, arrays.values()))


def apply(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a fused function on each chunk of the Dask arrays among its arguments, as `run` does.

    It returns Dask arrays, in the function's own tuple, list or dict. The function is traced here,
    with the chunked axes free, so the workers need only opnum.
    """
    if isinstance(function, Graph):
        raise TypeError("apply takes a function, not a Graph; run takes a Graph")
    if "out" in kwargs:
        raise TypeError("out cannot be used with Dask arrays")
    fused = function if isinstance(function, Fused) else Fused(function)
    call = fused._call_of(args, kwargs)
    leaves = {leaf_name(path): leaf for path, leaf in _trees.leaves(call.arguments)}
    arrays = {name: x for name, x in leaves.items() if isinstance(x, da.Array)}
    _check_arrays(arrays)
    whole_inputs = {
        name: _snapshot(x)
        for name, x in leaves.items()
        if name not in arrays and as_input(x) is not None
    }

    def example(leaf: Any) -> object:
        return _model(leaf.shape, leaf.dtype) if isinstance(leaf, da.Array) else leaf

    examples = Call(call.function, _trees.mapped(call.arguments, example), call.positional_count)

    def plan(cuts: Sequence[Cut]) -> Any:
        free_axes = {
            name: [cut.axes[place] for cut in cuts if place in cut.axes]
            for place, name in enumerate(arrays)
        }
        recording = Recording(examples, free_axes, is_snapshot=True)
        if recording.written:
            raise _core.TraceError("a function of Dask arrays cannot change its arguments in place")
        work = _Work(Graph(recording.loaded), tuple(arrays), whole_inputs, recording.output_names)
        return recording.pack(list(_by_chunks(work, arrays.values(), cuts).values()))

    return first_fitting(arrays, plan)
