"""Each pass alone: what it does to the steps, and that the results stay right."""

import numpy as np
import opnum as xp
import pytest
from flat_graph_writer import ExpressionWriter
from support import assert_same

X = np.random.default_rng(0).uniform(0.5, 2, (6, 8)).astype(np.float32)
WEIGHTS = np.random.default_rng(1).uniform(-1, 1, (100, 50)).astype(np.float32)


def steps(graph, inputs, passes, want):
    """The summaries of the steps, once the one output is seen to be right."""
    (got,) = graph.run(inputs, optimize=passes).values()
    np.testing.assert_allclose(np.asarray(got), want, rtol=2e-5, atol=1e-5)
    return [step.summary for step in graph.plan(inputs, optimize=passes)]


def traced_steps(function, passes, x=X):
    graph = xp.fuse(lambda x: function(xp, x)).trace(x)
    return steps(graph, {"x": x}, passes, function(np, x.astype(float)))


def test_constants_are_folded():
    g = ExpressionWriter()
    scale = g.op("multiply", g.op("add", X[0], X[1]), X[2])
    g.op("subtract", g.placeholder("x", "float32"), scale)
    graph, want = xp.Graph.load(g.to_bytes()), X - (X[0] + X[1]) * X[2]
    assert steps(graph, {"x": X}, False, want) == ["add", "multiply", "subtract", "copy"]
    assert steps(graph, {"x": X}, "fold_constants", want) == ["subtract", "copy"]


def test_a_large_broadcast_is_not_kept():
    g, line = ExpressionWriter(), np.arange(999, dtype=np.float32)
    g.op("reduce_max", g.op("add", line, line[:, None]))
    assert steps(xp.Graph.load(g.to_bytes()), {}, "fold_constants", 1996)[0] == "add"


def test_only_a_passing_assert_is_folded():
    for holds in (True, False):
        g = ExpressionWriter()
        g.op("Assert", g.op("equals", 1, 1 if holds else 2, dtype="bool"), dtype="bool")
        summaries = [step.summary for step in xp.Graph.load(g.to_bytes()).plan()]
        assert ("assert" in summaries) != holds


def test_random_nodes_are_neither_folded_nor_merged():
    g = ExpressionWriter()
    shape = g.value([50])
    g.op("subtract", *(g.op("randomuniform", shape, floats=[0, 1], dtype="float32") for _ in "ab"))
    graph = xp.Graph.load(g.to_bytes())
    assert [step.summary for step in graph.plan()].count("stateless_uniform") == 2
    first, second = (np.asarray(*graph.run(seed=seed).values()) for seed in (1, 2))
    assert first.all()
    assert (first != second).all()


def test_common_steps_are_merged():
    def function(m, x):
        return m.sum(m.exp(x * 2), axis=0) / m.sum(m.exp(x * 2), axis=0) + m.sum(x * 3, axis=0)

    assert traced_steps(function, False).count("exp") == 2
    assert traced_steps(function, "merge_common") == [
        *("multiply", "exp", "reduce_sum", "divide", "multiply", "reduce_sum", "add", "copy")
    ]


def test_steps_that_differ_only_in_a_setting_are_not_merged():
    def function(m, x):
        square = x[:, :6]
        spreads = m.var(square, axis=0, correction=2) - m.var(square, axis=0, correction=3)
        return spreads + m.max(square, axis=0) - m.max(square, axis=1) + (x[0] * 2 - x[1] * 2)[2:]

    assert traced_steps(function, "merge_common") == traced_steps(function, ["remove_dead"])


def test_dead_steps_are_removed():
    # ND4J's population variance comes from a node that also gives the mean.
    assert traced_steps(lambda m, x: m.var(x), False) == ["mean", "variance", "copy"]
    assert traced_steps(lambda m, x: m.var(x), "remove_dead") == ["variance", "copy"]


def test_views_stand_in_for_copies():
    def rearranged(m, x):
        return m.exp(m.reshape(x, (8, 6)).T[1:])[None]

    def joined(m, x):
        return m.concat([m.exp(x), m.max(x, axis=0, keepdims=True)])

    assert traced_steps(rearranged, False).count("copy") == 5
    assert traced_steps(rearranged, "views") == ["exp", "copy"]
    assert traced_steps(joined, False).count("copy") == 3
    assert traced_steps(joined, "views") == ["exp", "reduce_max"]


def test_elementwise_steps_are_fused():
    def function(m, x):
        shared = m.exp(m.astype(x, m.float64) - x[0])
        return m.where(shared > 1, shared, m.reshape(m.sqrt(x), (8, 6)).T[0, 0]) * shared

    assert traced_steps(function, "fuse")[-1] == "(cast subtract exp greater where multiply)"
    assert traced_steps(lambda m, x: m.reshape(-x, (8, 6)).T + 1, "fuse") == ["(negative add)"]


def test_a_result_that_is_read_elsewhere_is_computed_once():
    def function(m, x):
        weights = m.exp(x)
        return weights / m.max(weights * 2, axis=1, keepdims=True)

    assert traced_steps(function, "fuse") == ["(exp multiply)", "reduce_max", "divide"]


def test_a_shifted_input_is_computed_again_rather_than_stored():
    def function(m, x):
        centred = x - m.max(x, axis=1, keepdims=True)
        return centred / m.max(centred * centred, axis=1, keepdims=True)

    assert traced_steps(function, "fuse") == [
        "reduce_max",
        "(subtract multiply)",
        "reduce_max",
        "(subtract divide)",
    ]


def test_a_sum_joins_the_pass_that_it_ends():
    x = np.tile(X, (1, 500))
    assert traced_steps(lambda m, x: m.mean(x * x), "fuse", x)[:2] == ["(multiply sum)", "mean"]


@pytest.mark.parametrize(
    "function",
    [
        lambda m, x: m.tanh(x @ WEIGHTS + 1),
        lambda m, x: m.exp(x) / m.sum(m.exp(x) + 0, axis=-1, keepdims=True),
        lambda m, x: (x - m.mean(x, axis=1, keepdims=True)) / m.std(x, axis=1, keepdims=True),
        lambda m, x: m.max(x * x, axis=0),
    ],
)
def test_connected_steps_run_in_blocks(function):
    x = np.random.default_rng(0).uniform(-1, 1, (4001, 100)).astype(np.float32)
    assert " > " in traced_steps(function, "block", x)[0]
    first, *_ = xp.fuse(lambda x: function(xp, x)).trace(x).plan({"x": x})
    assert first.blocks > 4
    assert first.live_bytes < x.nbytes / 10


def test_buffers_are_reused():
    def chain(x):
        for _ in range(50):
            x = xp.exp(-x)
        return x

    plan = xp.fuse(chain).trace(X).plan({"x": X}, optimize=False)
    assert max(step.live_bytes for step in plan) == 2 * X.nbytes


def test_a_memory_limit_counts_what_a_run_holds(request):
    if request.config.getoption("--graphs-on"):
        pytest.skip("only the CPU sums a result without storing it")
    x = np.ones((1000, 1000), np.float32)
    graph = xp.fuse(lambda x: xp.sum(x * 2 + 1)).trace(x)
    assert_same(graph.run({"x": x}, max_memory=10**6)["output"], np.float32(3e6))
    with pytest.raises(MemoryError, match="limit of 1000000"):
        graph.run({"x": x}, max_memory=10**6, optimize=False)


def test_an_unknown_pass():
    with pytest.raises(ValueError, match="no pass 'fusion'"):
        xp.fuse(xp.exp).trace(X).run({"x": X}, optimize=["fusion"])
