"""Every named op, with the inputs and arguments that a damaged file might hold."""

import numpy as np
import opnum as xp
import pytest
from flat_graph_writer import GraphWriter

SMALL = [0, 0, 1, 1, 1, 1, 1, 2, 2, 3, -1]
EXTREME = [5, 9, -2, 2**31 - 1, 2**31, 2**40, 2**62, 2**63 - 1, -(2**63), -(2**62)]
REFUSALS = (ValueError, TypeError, OverflowError, MemoryError, NotImplementedError)


def integers(rng, count, wildness):
    return [int(rng.choice(EXTREME if rng.random() < wildness else SMALL)) for _ in range(count)]


def operand(rng, rank, wildness):
    if rng.random() < 0.4:
        shape = [(), (1,), (2,), (rank,), (rank, 2), (2, 2)][rng.integers(6)]
        return np.array(integers(rng, int(np.prod(shape)), wildness), np.int64).reshape(shape)
    rank = rank if rng.random() < 0.7 else rng.integers(0, 4)
    return np.ones(
        rng.choice([2, 2, 2, 2, 2, 2, 1, 3, 0], rank), rng.choice(["f4", "f4", "f2", "?"])
    )


@pytest.mark.parametrize("op", xp.native.named_ops())
def test_it_runs_or_is_refused_by_name(op):
    rng = np.random.default_rng(list(op.encode()))
    refusals = []
    for _ in range(60):
        graph, rank, wildness = GraphWriter(), int(rng.integers(1, 6)), rng.choice([0, 0.1, 0.5])
        count = rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 5])
        names = [graph.constant(f"c{i}", operand(rng, rank, wildness)) for i in range(count)]
        graph.node(
            "z",
            op,
            names,
            integers=integers(rng, rng.choice([0, 1, 2, 3, 7, 11, 15]), wildness),
            floats=rng.choice([0, 1, -1, 0.5, 1e30, np.inf, np.nan], rng.integers(0, 4)),
            bools=rng.random(rng.integers(0, 9)) < 0.4,
        )
        try:
            xp.Graph.load(graph.to_bytes()).run({}, "z", max_memory=4 << 20)
        except REFUSALS as error:
            refusals.append(str(error))
    assert all("'z'" in message or "memory limit" in message for message in refusals), refusals
