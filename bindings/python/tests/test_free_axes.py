"""The sizes of free axes are symbols, and a graph checks the fixed sizes that it relies on."""

import math

import numpy as np
import opnum as xp
import pytest
from support import assert_same

RNG = np.random.default_rng(3)


def assign_part(m, x, rng):
    z = m.zeros((x.shape[0] + 2, x.shape[1]), dtype=x.dtype)
    z[1 : x.shape[0] + 1] = x
    z[-1, ::2] += 3
    return z


def assign_through_views(m, x, rng):
    z = x + 0
    m.moveaxis(m.expand_dims(m.flip(z, axis=1), axis=0), (0, 1), (2, 1))[:1] += 1
    m.squeeze(z[:, None], axis=1)[1:] *= 2
    return z


def assign_by_mask(m, x, rng):
    z = x + 0
    z[z > 2] = -1
    return z


def accumulate(m, x, rng):
    total = m.zeros_like(x)
    for k in (1, 2):
        total += x * k
    return total


def any_slice(rng):
    start, stop = (rng.choice([None, *range(-5, 6)]) for _ in "12")
    return slice(start, stop, rng.choice([None, 1, 2, -1, -2]))


# Each takes a matrix of any shape and gives one. Small integers keep all arithmetic exact.
STEPS = [
    lambda m, x, rng: x.T,
    lambda m, x, rng: x[any_slice(rng), any_slice(rng)],
    lambda m, x, rng: x[: x.shape[1], x.shape[0] // 2 :],
    lambda m, x, rng: x[-x.shape[1] :],
    lambda m, x, rng: x * x.shape[rng.integers(2)] % 7,
    lambda m, x, rng: x + (x.size - 1) // 3,
    lambda m, x, rng: x + m.sum(m.ones_like(x)),
    lambda m, x, rng: x - m.sum(x, axis=int(rng.integers(2)), keepdims=True) % 5,
    lambda m, x, rng: x + m.arange(x.shape[1]),
    lambda m, x, rng: x * m.arange(x.shape[0], 0, -1)[:, None] % 5,
    lambda m, x, rng: m.arange(1, x.size, 3)[None, :9] + m.sum(x) % 3,
    lambda m, x, rng: m.reshape(x, (x.shape[1], x.shape[0])),
    lambda m, x, rng: m.reshape(x, (1, -1))[:, :6],
    lambda m, x, rng: m.concat([x, x[:2] + 1], axis=0),
    lambda m, x, rng: m.concat([x, m.full((x.shape[0], 1), x.shape[1])], axis=1),
    lambda m, x, rng: m.sum(m.stack([x, m.flip(x, axis=0)], axis=1), axis=1),
    lambda m, x, rng: x @ x.T % 5,
    lambda m, x, rng: m.where(x > 1, x, m.sum(x, axis=0)),
    lambda m, x, rng: m.where(m.sum(x, axis=1)[:, None] > m.sum(x, axis=0), 1, x[:1, :1] * 0 + x),
    lambda m, x, rng: m.cumulative_sum(x, axis=int(rng.integers(2)), include_initial=True) % 9,
    lambda m, x, rng: m.diff(x, axis=1, prepend=1),
    lambda m, x, rng: m.roll(x, int(rng.integers(-3, 4))),
    lambda m, x, rng: m.sort(x, axis=0),
    lambda m, x, rng: m.tril(x, k=x.shape[1] - x.shape[0]),
    lambda m, x, rng: m.triu(x) + m.eye(*x.shape, dtype=m.int64),
    lambda m, x, rng: m.tile(x[:2, :2], (x.shape[1], 2)),
    lambda m, x, rng: m.repeat(x, 2, axis=0)[:7],
    lambda m, x, rng: m.broadcast_to(m.sum(x, axis=0), (x.shape[1], x.shape[1])),
    lambda m, x, rng: m.add(*m.broadcast_arrays(m.sum(x, axis=0)[:, None], m.sum(x, axis=1))) % 9,
    lambda m, x, rng: m.add(*m.meshgrid(m.sum(x, axis=0), m.sum(x, axis=1))) % 9,
    lambda m, x, rng: m.asarray([[x.shape[0], 2], [x.shape[1], x.size]]) + m.sum(x) % 3,
    lambda m, x, rng: x[m.sum(x, axis=1) % 2 == 0],
    lambda m, x, rng: x[:, m.argsort(m.sum(x, axis=0), stable=True)],
    lambda m, x, rng: m.stack(m.nonzero(x))[:, :6],
    lambda m, x, rng: m.sort(m.unique_values(x))[None],
    lambda m, x, rng: x + m.isin(x, m.sum(x, axis=0)),
    lambda m, x, rng: m.searchsorted(m.sort(m.sum(x, axis=0)), x),
    lambda m, x, rng: m.linalg.outer(m.sum(x, axis=0), m.sum(x, axis=1)) % 7,
    lambda m, x, rng: m.tensordot(x, x, axes=([0], [0])) % 7,
    lambda m, x, rng: m.linalg.matrix_power(x @ x.T % 3, int(rng.integers(4))) % 7,
    lambda m, x, rng: m.tile(x[:3, :3], int(rng.integers(3))),
    lambda m, x, rng: m.squeeze(m.moveaxis(m.expand_dims(x, axis=1), 0, -1), axis=0),
    assign_through_views,
    assign_part,
    assign_by_mask,
    accumulate,
]


def random_program(seed):
    def program(m, x):
        rng = np.random.default_rng(seed)
        for step in rng.choice(STEPS, rng.integers(1, 5)):
            x = step(m, x, rng)
        return x

    return program


@pytest.mark.parametrize("seed", range(300))
def test_a_random_program_equals_numpys_at_other_sizes(seed):
    program, rng = random_program(seed), np.random.default_rng([seed, 1])
    fused = xp.fuse(lambda x: program(xp, x), free_axes={"x": None})
    example = rng.integers(0, 5, rng.integers(0, 5, 2))
    traced = fused.trace(example)
    graphs = traced, xp.Graph.load(traced.to_bytes())
    for shape in [
        example.shape,
        (0, 3),
        (2, 0),
        (1, 1),
        (1, 4),
        (5, 1),
        *rng.integers(0, 7, (3, 2)),
    ]:
        x = rng.integers(0, 5, shape)
        want = program(np, x)
        assert_same(fused(x), want)
        for graph in graphs:
            assert_same(graph.run({"x": x})["output"], want)


def test_one_trace_serves_all_sizes():
    traces = []

    @xp.fuse(free_axes={"x": (0, 1), "cache": 0})
    def f(x, cache):
        traces.append(repr(x))
        return xp.sum(x, axis=(0, 1)) / (x.shape[0] * x.shape[1]), cache["k"].shape[0] + 1

    for shape in [(2, 3, 4), (1, 7, 4), (5, 1, 4), (5, 1, 2)]:
        x = RNG.random(shape, np.float32)
        mean, count = f(x, {"k": x[0, :, 0]})
        np.testing.assert_allclose(mean, x.mean(axis=(0, 1)), rtol=1e-6)
        assert (mean.dtype, type(count), count) == (xp.float32, int, shape[1] + 1)
    assert traces == ["<traced float32 (-1, -1, 4)>", "<traced float32 (-1, -1, 2)>"]


@pytest.mark.parametrize(
    "function",
    [
        lambda n: n / 2,
        lambda n: -n // 2,
        lambda n: (3 - n) % 4,
        lambda n: n**-1,
        lambda n: n**0.5,
        lambda n: 2**n,
        lambda n: (n > 2) + (n > 1),
        lambda n: abs(1 - n) << 2,
        lambda n: n == n,
    ],
)
def test_a_size_computes_as_a_python_number(function):
    fused = xp.fuse(lambda x: function(x.shape[0]), free_axes={"x": 0})
    for size in (4, 1, 9):
        got = fused(np.ones(size))
        assert (type(got), got) == (type(function(size)), function(size))


def test_a_size_takes_the_dtype_of_an_array_that_can_hold_it():
    add = xp.fuse(lambda x: x + x.shape[0], free_axes={"x": 0})
    assert_same(add(np.int8([1, 2])), np.int8([3, 4]))
    with pytest.raises(ValueError, match="assertion failed"):
        add(np.ones(200, np.int8))
    root = xp.fuse(lambda x: x * xp.sqrt(x.shape[0]), free_axes={"x": 0})
    assert_same(root(np.ones(4, np.float32)), np.full(4, 2.0))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x if x.shape[0] > 1 else -x,
        lambda x: x / len(x),
        lambda x: sum(row for row in x),
        lambda x: x / math.sqrt(x.size),
        lambda x: x * max(x.shape),
        lambda x: xp.asarray([1] * x.shape[0]),
        lambda x: [x[i] for i in range(x.shape[0])],
        lambda x: x[:: x.shape[0]],
        lambda x: x + np.ones(x.shape),
        lambda x: xp.squeeze(x, axis=None),
        lambda x: xp.unstack(x),
        lambda x: xp.native.call("unstack", x, integers=[0]),
        lambda x: xp.random.stateless_normal(x.shape, (1, 2)),
    ],
)
def test_a_free_size_is_never_taken_for_the_examples(function):
    with pytest.raises(xp.TraceError):
        xp.fuse(function, free_axes={"x": 0})(np.ones((2, 3)))


def test_a_graph_refuses_another_size_only_where_it_has_used_one():
    graph = xp.fuse(lambda x, y: (x + 1) / (x * 2).shape[1] + y).trace(np.ones((2, 4)), np.ones(4))
    for each in (graph, xp.Graph.load(graph.to_bytes())):
        assert each.format_version == 0
        got = each.run({"x": np.ones((5, 4)), "y": np.ones(1)})["output"]
        assert_same(got, np.full((5, 4), 1.5))
        with pytest.raises(ValueError, match="axis 1 of input 'x' has size 3"):
            each.run({"x": np.ones((2, 3)), "y": np.ones(3)})


@pytest.mark.parametrize(
    "size", [len, lambda x: x.size, lambda x: math.prod(x.shape), lambda x: sum([x.shape], ())[0]]
)
def test_any_way_of_reading_a_size_counts(size):
    graph = xp.fuse(lambda x: x * size(x)).trace(np.ones(2))
    with pytest.raises(ValueError, match="axis 0 of input 'x' has size 3"):
        graph.run({"x": np.ones(3)})


def test_the_librarys_own_functions_tie_a_graph_to_no_size():
    graph = xp.fuse(lambda x: xp.roll(x, 1)[-1:] / xp.sum(xp.ones_like(x))).trace(np.ones((2, 2)))
    assert_same(graph.run({"x": np.arange(4.0)[:, None]})["output"], np.float64([[0.5]]))


def test_a_graph_takes_another_rank_unless_it_has_counted_axes():
    bias = np.float64([1, 2, 3])
    graph = xp.fuse(lambda x: x * 2 + bias).trace(np.ones((2, 3)))
    for x in (np.ones(3), np.ones((4, 2, 1))):
        assert_same(graph.run({"x": x})["output"], x * 2 + bias)
    with pytest.raises(ValueError, match="built for rank 2"):
        xp.fuse(xp.sum).trace(np.ones((2, 3))).run({"x": np.ones((2, 3, 4))})


def test_a_partly_constant_array_is_not_taken_for_a_constant():
    fused = xp.fuse(lambda x: xp.reshape(xp.ones(xp.sum(xp.concat([x, xp.arange(2)]))), (2, 3)))
    assert_same(fused(np.int64([2, 3])), np.ones((2, 3)))


def test_a_squeezed_axis_is_checked_in_each_run():
    fused, x = xp.fuse(lambda x: xp.squeeze(x, axis=0)), np.ones((1, 3))
    for graph in fused.trace(x), fused.trace(x, free_axes={"x": 0}):
        assert_same(graph.run({"x": np.ones((1, 5))})["output"], np.ones(5))
        with pytest.raises(ValueError, match=r"axis 0 of input 'x'|Assert"):
            graph.run({"x": np.ones((2, 3))})
    with pytest.raises(xp.TraceError, match="list the axes"):
        xp.fuse(lambda x: xp.squeeze(x, None), free_axes={"x": 0})(x)


def test_a_size_that_follows_from_a_broadcast_is_checked_once_it_is_used():
    def f(x, y):
        heads = xp.reshape(x + y, (x.shape[0], 2, -1))
        return heads / math.sqrt(heads.shape[2])

    graph = xp.fuse(f).trace(np.ones((3, 8)), np.ones((3, 8)), free_axes={"x": 0, "y": 0})
    assert_same(
        graph.run({"x": np.ones((5, 8)), "y": np.ones((1, 8))})["output"], np.ones((5, 2, 4))
    )
    with pytest.raises(ValueError, match="Assert"):
        graph.run({"x": np.ones((1, 8)), "y": np.ones((5, 8))})


def test_bad_free_axes():
    with pytest.raises(ValueError, match="free_axes names 'y'"):
        xp.fuse(lambda x: x, free_axes={"y": 0})(np.ones(2))
    with pytest.raises(IndexError, match="axis 1 is out of range"):
        xp.fuse(lambda x: x, free_axes={"x": 1})(np.ones(2))
