"""ONNX models, and graphs that ND4J's SameDiff has saved or that were traced here."""

import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _core
from ._core import Array, DType
from ._strings import Strings
from ._typing import ArrayLike, Device, Out

_INPUT = 0
# The library takes 0 to mean a new seed for each run.
_SEED_FOR_0 = 0x9E3779B97F4A7C15


class Variable(NamedTuple):
    """The dtype and shape are None where the file gives none. A size of -1 is free.

    The dtype of strings is `str`.
    """

    name: str
    dtype: DType | type[str] | None
    shape: tuple[int, ...] | None


class Node(NamedTuple):
    name: str
    op: str
    is_supported: bool
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


class Step(NamedTuple):
    """In a summary, fused ops are in brackets, and `>` joins those that share the cache."""

    summary: str
    nodes: tuple[str, ...]
    blocks: int
    result_bytes: int
    live_bytes: int


def _skipped_passes(optimize: bool | Iterable[str]) -> int:
    if isinstance(optimize, bool):
        return 0 if optimize else -1
    chosen = {optimize} if isinstance(optimize, str) else set(optimize)
    if unknown := chosen - _core.PASSES.keys():
        raise ValueError(f"there is no pass {min(unknown)!r}; the passes are {list(_core.PASSES)}")
    return ~sum(_core.PASSES[name] for name in chosen)


def _limit(name: str, value: int) -> int:
    if value < 1:
        raise ValueError(f"{name} is {value}, but must be at least 1")
    return int(min(value, 2**63 - 1))


class Graph:
    """A loaded graph. It never changes, so any number of threads may run it at once."""

    def __init__(self, loaded: _core.LoadedGraph) -> None:
        """Use `Graph.load`, or `fuse(function).trace`."""
        self._loaded = loaded
        self._final_names: tuple[str, ...] | None = None
        self._string_names: frozenset[str] | None = None

    @classmethod
    def load(cls, source: str | os.PathLike[str] | bytes | bytearray | memoryview) -> "Graph":
        """Read an ONNX model or a FlatGraph from a path, or from the file's bytes."""
        if isinstance(source, bytes | bytearray | memoryview):
            return cls(_core.LoadedGraph.load(bytes(source)))
        return cls(_core.LoadedGraph.load_file(os.fsencode(source)))

    @property
    def inputs(self) -> tuple[Variable, ...]:
        """The placeholders. A run needs only those that its outputs depend on."""
        rows = self._loaded.variables()
        return tuple(
            Variable(name, dtype, shape) for name, kind, dtype, shape, _ in rows if kind == _INPUT
        )

    @property
    def outputs(self) -> tuple[Variable, ...]:
        """Its final results, in an ONNX model's own order. Any other variable can be asked for."""
        rows = self._loaded.variables()
        chosen = (rows[i] for i in self._loaded.outputs())
        return tuple(Variable(name, dtype, shape) for name, _, dtype, shape, _ in chosen)

    @property
    def axis_names(self) -> dict[str, tuple[str | None, ...]]:
        """The names of free sizes, such as "batch", for each input and output that has any."""
        return {name: axes for name, *_, axes in self._loaded.variables() if any(axes)}

    @property
    def nodes(self) -> tuple[Node, ...]:
        """In the file's order, which is not the order in which they run."""
        names = [row[0] for row in self._loaded.variables()]
        return tuple(
            Node(
                name,
                op,
                is_supported,
                tuple(names[i] for i in reads),
                tuple(names[i] for i in writes),
            )
            for name, op, is_supported, reads, writes in self._loaded.nodes()
        )

    @property
    def format(self) -> str:
        """That of its file: "onnx", "nd4j", or "opnum" for opnum's extension of ND4J's."""
        return self._loaded.format

    @property
    def format_version(self) -> int:
        """0 if ND4J can load its file too, and else that of opnum's format, or ONNX's IR."""
        return self._loaded.format_version

    def run(
        self,
        inputs: Mapping[str, Any] | None = None,
        outputs: str | Iterable[str] | None = None,
        *,
        out: Mapping[str, Out] | None = None,
        seed: int | None = None,
        optimize: bool | Iterable[str] = True,
        max_memory: int | None = None,
        max_iterations: int | None = None,
        device: Device = None,
    ) -> dict[str, Array | Any]:
        """Compute the named variables. Only the nodes they need run.

        Without names, it computes those in `out`, or else `self.outputs`. `out` holds arrays to
        fill. A `seed` makes random nodes repeat. `optimize` may name the passes to use.
        `max_memory` is in bytes, and `max_iterations` counts those of all loops together.
        It runs where its inputs are, unless `device` names where to copy them.

        An input is array-like. Strings come as for `Strings`, and their results are of that class.
        """
        inputs = inputs or {}
        names = self._names(out if outputs is None and out else outputs)
        if out and (unused := out.keys() - names):
            raise ValueError(f"out has arrays for {sorted(unused)}, which are not asked for")
        strings = {}
        if string_names := self._names_of_strings():
            strings = {name: Strings(x) for name, x in inputs.items() if name in string_names}
            inputs = {name: x for name, x in inputs.items() if name not in string_names}
        results = self._loaded.run(
            tuple(inputs),
            tuple(inputs.values()),
            names,
            tuple(out.get(name) for name in names) if out else (None,) * len(names),
            0 if optimize is True else _skipped_passes(optimize),
            0 if seed is None else operator.index(seed) % 2**64 or _SEED_FOR_0,
            0 if max_memory is None else _limit("max_memory", max_memory),
            0 if max_iterations is None else _limit("max_iterations", max_iterations),
            device,
            tuple((name, x.shape, x._items) for name, x in strings.items()) if strings else (),
        )
        if string_names:
            results = [Strings._of(*x) if isinstance(x, tuple) else x for x in results]
        return dict(zip(names, results, strict=True))

    def plan(
        self,
        inputs: Mapping[str, ArrayLike] | None = None,
        outputs: str | Iterable[str] | None = None,
        *,
        optimize: bool | Iterable[str] = True,
        device: Device = None,
    ) -> tuple[Step, ...]:
        """The steps that `run` would take. A later run of the same shapes finds them ready."""
        inputs = inputs or {}
        rows = self._loaded.steps(
            tuple(inputs),
            tuple(inputs.values()),
            self._names(outputs),
            _skipped_passes(optimize),
            device,
        )
        if rows is None:
            raise ValueError("the steps depend on the inputs' values, and not only on their shapes")
        names = [row[0] for row in self._loaded.nodes()]
        return tuple(
            Step(summary, tuple(names[i] for i in nodes), *sizes) for summary, nodes, *sizes in rows
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write its file. If that fails, any old file stays as it was."""
        self._loaded.save(os.fsencode(path))

    def to_bytes(self) -> bytes:
        """Its file. A loaded graph gives the bytes that it came from, with any external weights."""
        return self._loaded.to_bytes()

    def _names(self, outputs: str | Iterable[str] | None) -> tuple[str, ...]:
        if outputs is not None:
            return (outputs,) if isinstance(outputs, str) else tuple(outputs)
        # functools.cached_property has a lock, which a forked child could find held for ever.
        if self._final_names is None:
            self._final_names = tuple(variable.name for variable in self.outputs)
        return self._final_names

    def _names_of_strings(self) -> frozenset[str]:
        if self._string_names is None:
            rows = self._loaded.variables()
            self._string_names = frozenset(name for name, _, dtype, *_ in rows if dtype is str)
        return self._string_names

    def __reduce__(self) -> tuple[object, ...]:
        return Graph.load, (self.to_bytes(),)

    def __repr__(self) -> str:
        inputs, outputs = (
            [variable.name for variable in each] for each in (self.inputs, self.outputs)
        )
        return f"<opnum.Graph of {len(self.nodes)} nodes: {inputs} -> {outputs}>"
