"""A fused function gives what the plain one gives, or raises TraceError, whatever changes."""

import collections
import dataclasses
import gc
import types
import weakref
from typing import NamedTuple

import numpy as np
import opnum as xp
import pytest
from support import assert_same
from traced_functions import random_index

X = np.arange(6.0).reshape(2, 3)


def counted(function):
    """The fused function, and a list that grows with each trace."""
    traces = []
    return xp.fuse(lambda *args: traces.append(1) or function(*args)), traces


USES = {
    "itself": lambda w, x: x * w,
    "a view": lambda w, x: x * w[::-1],
    "an expression": lambda w, x: x * xp.exp(xp.multiply(w, 2))[None],
    "a join": lambda w, x: x * xp.concat([w[1:], w[:1]]),
    "a gather": lambda w, x: x * xp.take(w, [2, 0, 0]),
    "an element": lambda w, x: x * w[1],
    "a number": lambda w, x: x * w + float(w[1]),
    "a branch": lambda w, x: x if xp.max(w) > 4 else -x,
    "its own library": lambda w, x: x * (w * 2),
    "a mask": lambda w, x: x * xp.sum(xp.asarray(w)[xp.greater(w, 2)]),
    "a copy that changes": lambda w, x: x * xp.add(1, 1, out=xp.positive(w)[:1]) + xp.positive(w),
}


@pytest.mark.parametrize("library", [xp, np])
@pytest.mark.parametrize("use", USES)
def test_a_captured_array_that_changes(library, use):
    w = library.asarray([1.0, 2.0, 3.0])
    fused = xp.fuse(lambda x: USES[use](w, x))
    snapshot, first = fused.trace(X), USES[use](w, xp.asarray(X))
    for _ in range(3):
        assert_same(fused(X), np.asarray(USES[use](w, xp.asarray(X))))
        w += 1.5
    assert_same(snapshot.run({"x": X})["output"], np.asarray(first))


@pytest.mark.parametrize("use", ["itself", "a view", "an expression", "a join", "a gather"])
@pytest.mark.parametrize("owner", [xp, np])
def test_a_change_of_its_elements_needs_no_new_trace(owner, use):
    w = xp.asarray(owner.ones(3))
    fused, traces = counted(lambda x: USES[use](w, x))
    for _ in range(3):
        fused(X)
        w += 1
    assert len(traces) == 1


class Layer:
    scale = 1.0

    def __init__(self):
        self.weights = [xp.ones(3)]
        self.unused = 0

    @property
    def first(self):
        return self.weights[0]

    def __call__(self, x):
        return sum(x * w for w in self.weights) * self.scale + self.first


class Slotted:
    __slots__ = ("w",)


def test_variables_attributes_and_items_that_are_bound_anew(monkeypatch):
    layer, slotted, table, rate = Layer(), Slotted(), {"b": np.ones(3)}, 0.5
    slotted.w = xp.ones(3)

    def plain(x):
        return (layer(x) + table["b"]) * rate * slotted.w + X

    fused, traces = counted(plain)

    def check(trace_count):
        assert_same(fused(X), np.asarray(plain(xp.asarray(X))))
        assert len(traces) == trace_count

    check(1)
    layer.unused += 1
    check(1)
    old = weakref.ref(layer.weights[0])
    layer.weights[0] = xp.full(3, 2.0)
    check(2)
    gc.collect()
    assert old() is None
    layer.weights.append(xp.full(3, 5.0))
    check(3)
    monkeypatch.setattr(Layer, "scale", 3.0)
    check(4)
    layer.scale = 4.0
    check(5)
    table["b"] = np.zeros(3)
    check(6)
    rate = 0.25
    check(7)
    slotted.w = xp.full(3, 7.0)
    check(8)
    monkeypatch.setitem(globals(), "X", X + 1)
    check(9)


def test_an_array_that_is_made_on_first_use():
    state = types.SimpleNamespace(w=None)

    @xp.fuse
    def f(x):
        if state.w is None:
            state.w = xp.ones(3)
        return x * state.w

    assert_same(f(X), X)
    state.w *= 2
    assert_same(f(X), X * 2)


def test_state_that_the_function_would_change_is_refused_and_kept():
    w, ours = np.ones(3), xp.ones(3)
    state, cache = types.SimpleNamespace(h=ours), []

    def rebind(x):
        state.h = state.h + x[0]
        return x

    def subtract_from(target):
        def f(x):
            np.positive(target)[...] = 0
            alias = target
            alias -= x[0]
            return x

        return f

    def grow(x):
        cache.append(x)
        return xp.concat(cache)

    def count(x):
        xp.add(ours, 1, out=ours)
        return x * ours

    def reuse(x):
        scratch = np.zeros(3)
        y = x + scratch
        scratch[:] = 1
        return y + scratch

    for function in (rebind, subtract_from(w), subtract_from(ours), grow, count, reuse):
        with pytest.raises(xp.TraceError):
            xp.fuse(function)(X)
    assert state.h is ours
    assert w.tolist() == ours.tolist() == [1, 1, 1]


def update(m, w, g):
    w -= g
    return m.sum(w)


def through_views(m, w, g):
    row, column = w[0], w.T[1]
    row *= 2
    column += g[:2]
    w[1, ::2] += row[:2]
    return row + 0


def element_is_a_value(m, w, g):
    first = w[0, 1]
    w[...] = g
    first += 1
    return first * w


def with_out(m, w, g):
    m.multiply(w, w, out=w)
    m.concat([g[1:], g[:1]], out=w[0])
    return w + 1


def local_buffer(m, w, g):
    buffer = m.ones((3, 4))
    alias, corner = buffer, buffer[1:, 1:]
    buffer[0, :3] = g
    corner += w
    alias[2, 0] = 9
    return m.reshape(buffer * 2, (-1,))


def transposed_buffer(m, w, g):
    buffer = m.exp(m.reshape(m.zeros(6), (3, 2)).T)
    buffer += w
    return buffer.T


def scalar_total(m, w, g):
    total = m.asarray(0.0)
    for row in w:
        total += m.sum(row * g)
    return total


def split_axes(m, w, g):
    doubled = m.concat([w, w], axis=1)
    halves = m.reshape(doubled, (2, 2, 3))
    halves[:, 1] *= g
    return doubled


def by_position(m, w, g):
    position = m.astype(g[0], m.int64)
    w[:, position : position + 1] = -1
    w[position][2] = 50
    w[[0, 1], m.argmax(w, axis=1)] += 100
    return w[position]


@pytest.mark.parametrize("library", [xp, np])
@pytest.mark.parametrize(
    "function",
    [
        update,
        through_views,
        element_is_a_value,
        with_out,
        local_buffer,
        transposed_buffer,
        scalar_total,
        split_axes,
        by_position,
    ],
)
def test_changes_in_place(library, function):
    fused, g = xp.fuse(lambda w, g: function(xp, w, g)), np.float64([1, 3, 2])
    got, want = library.asarray(X.copy()), X.copy()
    for _ in range(2):
        assert_same(fused(got, g), np.asarray(function(np, want, g)))
        assert_same(got, want)


def test_assignment_at_any_index():
    rng, x = np.random.default_rng(2), np.arange(60.0).reshape(3, 4, 5)
    for _ in range(200):
        index, got, want = random_index(rng, x.shape), x.copy(), x.copy()
        want[index] = -x[index]

        def negate(z, index=index):
            z[index] = -z[index]

        assert xp.fuse(negate)(got) is None
        assert_same(got, want)


def test_a_saved_graph_gives_the_changed_argument_as_an_output():
    graph = xp.fuse(lambda w, g: update(xp, w, g)).trace(X, X[0])
    assert graph.format_version == 0
    results = graph.run({"w": X, "g": np.ones(3)})
    assert list(results) == ["output", "w_out"]
    assert_same(results["w_out"], X - 1)


def test_changes_that_a_graph_cannot_repeat():
    def merged(x):
        flat = xp.reshape(x, (-1,))
        flat += 1

    def appended(items):
        items.append(items[0])
        return items[0]

    def outdated(x):
        total = xp.zeros(3)
        total += x[0]
        return x * float(total[0])

    x = X.copy()
    for cause, function, arguments in [
        ("layout in memory", merged, [x]),
        ("list or a dict", appended, [[x]]),
        ("no elements yet", outdated, [x]),
        ("share memory", lambda w, g: update(xp, w, g), [x, x[0]]),
    ]:
        with pytest.raises(xp.TraceError, match=cause):
            xp.fuse(function)(*arguments)
    assert_same(x, X)
    with pytest.raises(TypeError, match="int64"):
        xp.fuse(lambda w, g: update(xp, w, g))(np.int64(X), X)


def test_nested_arguments_and_results():
    Pair = collections.namedtuple("Pair", "w b")

    @xp.fuse
    def step(layers, x, options):
        for layer in layers:
            x = x * layer.w + layer.b
        return {"x": x, "layers": [Pair(p.w * options["rate"], None) for p in layers], "n": 2}

    layers = [Pair(X, 1), Pair(X[0], X)]
    got = step(layers, X, {"rate": 0.5})
    assert_same(got["x"], (X * X + 1) * X[0] + X)
    assert_same(got["layers"][1].w, X[0] / 2)
    assert (got["layers"][0].b, got["n"]) == (None, 2)
    graph = step.trace(layers, X, {"rate": 0.5}, free_axes={"layers.1": -1})
    assert [(each.name, each.shape) for each in graph.inputs] == [
        ("layers.0.w", (2, 3)),
        ("layers.1.w", (-1,)),
        ("layers.1.b", (2, -1)),
        ("x", (2, 3)),
    ]
    assert [each.name for each in graph.outputs][:2] == ["x_out", "layers.0.w_out"]
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError, match="holds itself"):
        step(endless, X, {})


def test_equal_arguments_of_different_types():
    class Shift(NamedTuple):
        by: int

    class Scale(NamedTuple):
        by: int

    @dataclasses.dataclass(frozen=True)
    class Options:
        by: float

    describe = xp.fuse(lambda x, value: (x + 1, repr(value)))
    values = [Shift(1), Scale(1), (1,), [1], (1.0,), (True,), Options(1), Options(1.0), {1: 2}]
    values += [{1.0: 2}, frozenset([1]), frozenset([1.0]), 0.0, -0.0, 0, False]
    assert [describe(X, value)[1] for value in values] == list(map(repr, values))


def test_random_ops():
    def dropped(x, state=None):
        return x * xp.native.exec("random", 1, xp.ones(64), params=[0.5], state=state)

    fused, ones = xp.fuse(dropped), np.ones(64)
    assert fused(ones).tolist() != fused(ones).tolist()
    state = xp.native.RandomState(7)
    before = repr(state)
    for function in (lambda x: fused(x, state), lambda x: xp.fuse(lambda y: dropped(y, state))(x)):
        with pytest.raises(xp.TraceError, match="RandomState"):
            function(ones)
    assert repr(state) == before


def test_the_least_recently_used_trace_is_dropped():
    fused, traces = counted(lambda x: x + 1)
    for size in range(2, 100):
        fused(np.ones(1))
        fused(np.ones(size))
    assert len(traces) == 99
    fused(np.ones(2))
    assert len(traces) == 100
