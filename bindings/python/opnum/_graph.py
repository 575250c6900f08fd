"""Graphs that ND4J's SameDiff has saved."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from . import _core
from ._core import Array, DType
from ._typing import ArrayLike

_INPUT = 0


class Variable(NamedTuple):
    """The dtype and shape are None where the file gives none. A size of -1 is free."""

    name: str
    dtype: DType | None
    shape: tuple[int, ...] | None


class Node(NamedTuple):
    name: str
    op: str
    is_supported: bool
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


class Graph:
    """A loaded graph. It never changes, so any number of threads may run it at once."""

    def __init__(self, loaded: _core.LoadedGraph) -> None:
        """Use `Graph.load`."""
        self._loaded = loaded

    @classmethod
    def load(cls, source: str | os.PathLike[str] | bytes | bytearray | memoryview) -> "Graph":
        """Read a FlatGraph from a path, or from the file's bytes."""
        if isinstance(source, bytes | bytearray | memoryview):
            return cls(_core.LoadedGraph(bytes(source)))
        with open(os.fspath(source), "rb") as file:
            content = file.read()
        try:
            return cls(_core.LoadedGraph(content))
        except ValueError as error:
            raise ValueError(f"{os.fspath(source)!r}: {error}") from None

    @property
    def inputs(self) -> tuple[Variable, ...]:
        """The placeholders. A run needs only those that its outputs depend on."""
        rows = self._loaded.variables()
        return tuple(
            Variable(name, dtype, shape) for name, kind, dtype, shape, _ in rows if kind == _INPUT
        )

    @property
    def outputs(self) -> tuple[Variable, ...]:
        """The results that no node reads. Any other variable can be asked for too."""
        rows = self._loaded.variables()
        return tuple(
            Variable(name, dtype, shape) for name, _, dtype, shape, is_output in rows if is_output
        )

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

    def run(
        self,
        inputs: Mapping[str, ArrayLike] | None = None,
        outputs: str | Iterable[str] | None = None,
    ) -> dict[str, Array]:
        """Compute the named variables, or else `self.outputs`. Only the nodes they need run."""
        if outputs is None:
            outputs = (variable.name for variable in self.outputs)
        names = [outputs] if isinstance(outputs, str) else list(outputs)
        feeds = list(inputs.items()) if inputs is not None else []
        return dict(zip(names, self._loaded.run(feeds, names), strict=True))

    def __repr__(self) -> str:
        inputs, outputs = (
            [variable.name for variable in each] for each in (self.inputs, self.outputs)
        )
        return f"<opnum.Graph of {len(self.nodes)} nodes: {inputs} -> {outputs}>"
