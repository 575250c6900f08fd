"""Nodes that name their op by family and number."""

import numpy as np
import opnum as xp
import pytest
from flat_graph_writer import CODES, ExpressionWriter
from single_node import assert_close, check, refuse, sample, wide

(
    TRANSFORM_FLOAT,
    TRANSFORM_SAME,
    TRANSFORM_BOOL,
    TRANSFORM_STRICT,
    TRANSFORM_ANY,
    REDUCE_FLOAT,
    REDUCE_SAME,
    REDUCE_LONG,
    REDUCE_BOOL,
    INDEX_REDUCE,
    SCALAR,
    SCALAR_BOOL,
    BROADCAST,
    BROADCAST_BOOL,
    PAIRWISE,
    PAIRWISE_BOOL,
    REDUCE_3,
    SUMMARYSTATS,
) = range(18)
RANDOM = 20
ALL_AXES = 2147483647
X = sample(3, 4, low=-3, high=8)
Y = sample(3, 4, low=1, high=2, seed=1)
TWO = np.float32(2)


@pytest.mark.parametrize(
    ("op", "family", "number", "inputs", "options", "want"),
    [
        ("rsqrt", TRANSFORM_FLOAT, 3, [Y], {}, Y**-0.5),
        ("abs", TRANSFORM_SAME, 0, [[-3, 4]], {}, [3, 4]),
        ("round", TRANSFORM_SAME, 4, [[0.5, -2.5, 1.25]], {}, [1.0, -3.0, 1.0]),
        ("isnan", TRANSFORM_BOOL, 2, [[1, np.nan]], {}, [False, True]),
        ("tanh", TRANSFORM_STRICT, 29, [X], {}, np.tanh(X)),
        ("affine", TRANSFORM_STRICT, 3, [X], {"t": [2, -1]}, 2 * X - 1),
        ("old_assign", TRANSFORM_ANY, 0, [X], {}, X),
        ("pow_pairwise", TRANSFORM_SAME, 4, [Y, X], {}, Y**X),
        ("mul_scalar", SCALAR, 2, [X], {"scalar": 2.0}, X * 2),
        ("rsub_scalar", SCALAR, 5, [X, 7.0], {"scalar": TWO}, 7 - X),
        ("relu", SCALAR, 39, [X], {"scalar": TWO}, np.maximum(X, 2)),
        ("greaterthan_scalar", SCALAR_BOOL, 1, [X], {"scalar": TWO}, X > 2),
        ("broadcastadd", BROADCAST, 0, [X, Y[:, 0]], {"dimensions": [0]}, X + Y[:, :1]),
        ("broadcastrdiv", BROADCAST, 4, [X, Y[0]], {"dimensions": [1]}, Y[0] / X),
        ("broadcast_lessthan", BROADCAST_BOOL, 2, [X, Y[:, 0]], {"dimensions": [0]}, Y[:, :1] > X),
        ("fmod", PAIRWISE, 15, [X, Y], {}, np.fmod(X, Y)),
        ("xor", PAIRWISE_BOOL, 9, [X > 2, Y > 1.5], {}, (X > 2) ^ (Y > 1.5)),
        ("dot", REDUCE_3, 3, [X, Y], {}, np.sum(X * Y)),
        ("euclidean", REDUCE_3, 1, [X, Y], {"dimensions": [1]}, np.linalg.norm(X - Y, axis=1)),
        (
            "manhattan",
            REDUCE_3,
            0,
            [X, Y],
            {"dimensions": [0], "properties": {"keepDims": True}},
            np.abs(X - Y).sum(0, keepdims=True),
        ),
        ("var", SUMMARYSTATS, 0, [X], {"dimensions": [0]}, X.var(0, ddof=1)),
        (
            "std",
            SUMMARYSTATS,
            1,
            [X],
            {"dimensions": [1], "properties": {"biasCorrected": False, "keepDims": True}},
            X.std(1, keepdims=True),
        ),
    ],
)
def test_each_family(op, family, number, inputs, options, want):
    check(op, inputs, want, op_type=family, number=number, **options)


@pytest.mark.parametrize(
    ("op", "family", "number", "reduce"),
    [
        ("reduce_mean", REDUCE_FLOAT, 0, np.mean),
        ("reduce_sum", REDUCE_SAME, 0, np.sum),
        ("countNonZero", REDUCE_LONG, 0, np.count_nonzero),
        ("all", REDUCE_BOOL, 1, np.all),
        ("imax", INDEX_REDUCE, 0, np.argmax),
    ],
)
def test_axes_of_reductions(op, family, number, reduce):
    x = np.maximum(X, 0)
    for axes, options, axis, keep in [
        ([], {}, None, False),
        ([], {"dimensions": [ALL_AXES]}, None, True),
        ([], {"dimensions": [0]}, 0, False),
        ([], {"dimensions": [-1]}, 1, True),
        ([[1]], {"dimensions": [0]}, 1, False),
        ([-2], {}, 0, True),
    ]:
        want = np.asarray(reduce(wide(x), axis=axis, keepdims=keep))
        check(op, [x, *axes], want, op_type=family, number=number, b=[keep, True], **options)
    dtype = "float32" if want.dtype == float else want.dtype.name
    refuse(op, [x], xp.OutOfRangeError, op_type=family, number=number, dimensions=[2], dtype=dtype)


def test_an_empty_input_of_axes_reduces_nothing():
    check("reduce_sum", [X, []], X, op_type=REDUCE_SAME, dimensions=[0])


def dropout(graph, x, name):
    return graph.op("dropout_inverted", x, name=name, op_type=RANDOM, number=2, floats=[0.75])


def uniform(graph, x, name):
    shape = graph.op("shape_of", x, dtype="int64")
    arguments = {"integers": [CODES["float32"]], "floats": [0, 1]}
    return graph.op("randomuniform", shape, name=name, dtype="float32", **arguments)


@pytest.mark.parametrize("is_fed", [False, True])
@pytest.mark.parametrize("draw", [dropout, uniform])
def test_random_nodes_follow_the_seed_and_are_neither_folded_nor_merged(draw, is_fed):
    graph, ones = ExpressionWriter(), np.ones(500, np.float32)
    x = graph.placeholder("x", "float32", [-1]) if is_fed else graph.value(ones)
    graph.op("subtract", draw(graph, x, "a"), "a", name="nothing")
    draw(graph, x, "b")
    loaded = xp.Graph.load(graph.to_bytes())

    def run(**options):
        results = loaded.run({"x": ones} if is_fed else {}, ["a", "b", "nothing"], **options)
        return {name: np.asarray(result).tolist() for name, result in results.items()}

    first = run(seed=1)
    assert first["a"] != first["b"]
    assert first["nothing"] == [0] * 500
    assert run(seed=2)["a"] != first["a"]
    assert run(seed=1) == first
    assert run(seed=1, optimize=False) == first


def test_dropout_keeps_with_probability_p():
    graph, x = ExpressionWriter(), sample(100, 100, low=1, high=2)
    dropout(graph, graph.placeholder("x", "float32", [-1, -1]), "z")
    got = np.asarray(xp.Graph.load(graph.to_bytes()).run({"x": x}, ["z"], seed=5)["z"])
    assert_close(got, np.where(got == 0, 0, x / 0.75))
    assert np.mean(got != 0) == pytest.approx(0.75, abs=0.03)
