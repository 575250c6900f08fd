"""Branches, loops, and shapes that depend on values."""

import signal

import numpy as np
import opnum as xp
import pytest
from flow_writer import FlowWriter
from single_node import assert_close, sample
from support import assert_same

pytestmark = pytest.mark.parametrize("optimize", [False, True])
X = sample(3, 4)


@pytest.fixture
def g():
    return FlowWriter()


def test_switch_and_merge(g, optimize):
    x, p = g.placeholder("x", "float32", [-1, 4]), g.scalar("p", "bool")
    z = g.cond(p, [x], lambda x: g.op("add", x, 1.0), lambda x: g.op("transpose", x))
    z = g.op("multiply", z, 2.0)
    run = g.runner(optimize)
    for p in (True, False, True):
        assert_same(run(z, x=X, p=p), 2 * (X + 1 if p else X.T))


@pytest.mark.parametrize("p", [False, True])
def test_a_constant_predicate(g, optimize, p):
    z = g.cond(p, [g.scalar("x")], lambda x: g.op("add", x, 1), lambda x: g.op("subtract", x, 1))
    assert g.runner(optimize)(z, x=5) == (6 if p else 4)


def test_nested_branches(g, optimize):
    def inner(offset):
        return lambda x, q: g.cond(
            q, [x], lambda x: g.op("add", x, offset + 1), lambda x: g.op("add", x, offset)
        )

    z = g.cond(g.scalar("p", "bool"), [g.scalar("x"), g.scalar("q", "bool")], inner(2), inner(0))
    run = g.runner(optimize)
    assert [run(z, x=10, p=p, q=q) for p in (0, 1) for q in (0, 1)] == [10, 11, 12, 13]


@pytest.mark.parametrize("guard", ["constant", "folded", "after", "after_variables"])
def test_control_dependencies_alone_tell_branches_apart(g, optimize, guard):
    def branch(number):
        def build(taken):
            pivot = [g.op("identity", taken)]
            if guard == "constant":
                return g.value(number, after=pivot)
            if guard == "folded":
                return g.op("add", g.value(number - 1, after=pivot), 1)
            return g.op("identity", number, **{guard: pivot})

        return build

    p = g.scalar("p", "bool")
    z = g.cond(p, [p], branch(7), branch(9))
    run = g.runner(optimize)
    assert [run(z, p=p) for p in (True, False, True)] == [7, 9, 7]


def test_equal_constants_in_different_branches_stay_apart(g, optimize):
    p = g.scalar("p", "bool")
    if_false, if_true = (g.value(5, after=[g.op("identity", each)]) for each in g.switch(p, p))
    z = g.op("merge", g.op("add", if_false, 1), g.op("add", if_true, 2))
    run = g.runner(optimize)
    assert [run(z, p=p) for p in (False, True)] == [6, 7]


def test_a_dead_value_cannot_be_asked_for(g, optimize):
    if_false, if_true = g.switch(g.scalar("x"), g.scalar("p", "bool"))
    g.op("add", if_true, 1, name="later")
    g.op("shape_of", if_true, name="measured", dtype="int64")
    run = g.runner(optimize)
    assert run(if_false, x=3, p=False) == 3
    assert run("later", x=3, p=True) == 4
    for name in (if_true, "later", "measured"):
        with pytest.raises(ValueError, match=name):
            run(name, x=3, p=False)


@pytest.mark.parametrize("is_constant", [False, True])
def test_errors_in_an_untaken_branch_are_not_raised(g, optimize, is_constant):
    def faulty(x):
        values = g.value([1, 2], after=[x]) if is_constant else g.op("stack", x, x)
        return g.op("gather", values, 5, name="faulty")

    z = g.cond(g.scalar("p", "bool"), [g.scalar("x")], faulty, lambda x: x)
    run = g.runner(optimize)
    assert run(z, x=3, p=False) == 3
    with pytest.raises(xp.OutOfRangeError, match="node 'faulty'"):
        run(z, x=3, p=True)


def asserted(g, condition, value, after=()):
    g.op("Assert", condition, g.text("message", "x is too large"), value, name="guard", after=after)
    return g.op("identity", value, after=["guard"])


def test_assert(g, optimize):
    x = g.scalar("x")
    z, unguarded = asserted(g, g.less(x, 5), x), g.op("add", x, 1)
    run = g.runner(optimize)
    assert run(z, x=4) == 4
    with pytest.raises(ValueError, match="node 'guard'"):
        run(z, x=5)
    assert run(z, x=3) == 3
    assert run(unguarded, x=5) == 6


def test_a_constant_assert_is_not_folded_away(g, optimize):
    z = asserted(g, g.less(2, 1), 7)
    run = g.runner(optimize)
    for _ in range(2):
        with pytest.raises(ValueError, match="node 'guard'"):
            run(z)


def test_assert_in_an_untaken_branch(g, optimize):
    def passes(x):
        return g.op("identity", x, after=[g.op("noop", dtype="bool", after=[x])])

    def fails(x):
        return asserted(g, False, 0, after=[g.op("identity", x)])

    z = g.cond(g.scalar("p", "bool"), [g.scalar("x")], lambda x: passes(g.op("identity", x)), fails)
    run = g.runner(optimize)
    assert run(z, x=3, p=True) == 3
    with pytest.raises(ValueError, match="node 'guard'"):
        run(z, x=3, p=False)


def test_assert_in_a_loop(g, optimize):
    (z,) = g.repeat(g.scalar("n"), [0], lambda i, _: [asserted(g, g.less(i, 3), i)])
    run = g.runner(optimize)
    assert run(z, n=3) == 2
    with pytest.raises(ValueError, match="node 'guard'"):
        run(z, n=4)


def test_a_loop_of_several_variables(g, optimize):
    a, b = g.repeat(g.scalar("n"), [0, 1], lambda _, a, b: [b, g.op("add", a, b)])
    run = g.runner(optimize)
    assert [run(a, n=n) for n in (10, 0, 1, 2, 20)] == [55, 0, 1, 1, 6765]
    assert run(b, n=0) == 1


def test_variables_that_trade_places(g, optimize):
    x, y = g.placeholder("x", "float32", [3, 4]), g.value(X.T)
    z, _ = g.repeat(g.scalar("n"), [x, y], lambda _, x, y: [y, g.op("add", x, x)])
    run = g.runner(optimize)
    for n, want in enumerate([X, X.T, 2 * X, 2 * X.T, 4 * X]):
        assert_same(run(z, x=X, n=n), want)


def test_invariants_are_seen_unchanged_in_every_iteration(g, optimize):
    def body(_, x, w, bias):
        # Reads only invariants, so nothing of its own makes it run again.
        doubled = g.op("add", bias, bias)
        return [g.op("add", g.op("matmul", x, w), doubled)]

    w, bias = sample(4, 4) / 4, sample(4)
    fixed = [g.op("transpose", g.placeholder("w", "float32", [4, 4])), g.value(bias)]
    (z,) = g.repeat(g.scalar("n"), [g.placeholder("x", "float32", [-1, 4])], body, fixed)
    run, want = g.runner(optimize), X.astype(float)
    for n in range(5):
        assert_close(run(z, x=X, w=w, n=n), want)
        want = want @ w.T + 2 * bias


def test_invariants_need_no_mark(optimize):
    """ND4J M2.1 saves the loops that it imports so."""
    g = FlowWriter(marks_invariants=False)
    (z,) = g.repeat(
        g.scalar("n"), [1], lambda _, x, by: [g.op("multiply", x, by)], [g.scalar("by")]
    )
    assert [g.runner(optimize)(z, n=n, by=3) for n in range(4)] == [1, 3, 9, 27]


def test_a_variable_can_be_set_to_a_constant(g, optimize):
    (z,) = g.repeat(g.scalar("n"), [1], lambda i, _: [g.value(7, after=[i])])
    run = g.runner(optimize)
    assert [run(z, n=n) for n in (0, 1, 3)] == [1, 7, 7]


def test_shapes_can_grow(g, optimize):
    def body(i, squares):
        return [g.op("concat", squares, g.op("stack", g.op("multiply", i, i)), integers=[0])]

    (z,) = g.repeat(g.scalar("n"), [[]], body)
    run = g.runner(optimize)
    for n in (3, 0, 200, 1):
        assert_same(run(z, n=n), np.arange(n, dtype=np.int32) ** 2)


def test_one_loop_after_another(g, optimize):
    (power,) = g.repeat(g.scalar("n"), [1], lambda _, x: [g.op("multiply", x, 2)])
    (z,) = g.repeat(power, [0], lambda i, total: [g.op("add", total, i)])
    run = g.runner(optimize)
    assert [run(z, n=n) for n in (0, 2, 4)] == [0, 6, 120]


@pytest.mark.parametrize("is_anchored", [True, False])
def test_nested_loops(g, optimize, is_anchored):
    def outer(i, total):
        # TensorFlow ties a constant to the body that uses it, and SameDiff does not.
        start = g.value(0, after=[i] if is_anchored else [])
        _, total = g.loop(
            [start, total],
            lambda j, _, i: g.less(j, i),
            lambda j, total, i: [g.op("add", j, 1), g.op("add", total, g.op("multiply", i, j))],
            [i],
        )
        return [total]

    (z,) = g.repeat(g.scalar("n"), [0], outer)
    run = g.runner(optimize)
    for n in (6, 0, 1, 3):
        assert run(z, n=n) == sum(i * j for i in range(n) for j in range(i))


def test_a_branch_inside_a_loop(g, optimize):
    def collatz(x, steps):
        following = g.cond(
            g.less(g.op("floormod", x, 2), 1),
            [x],
            lambda x: g.op("floordiv", x, 2),
            lambda x: g.op("add", g.op("multiply", x, 3), 1),
        )
        return [following, g.op("add", steps, 1)]

    _, steps = g.loop([g.scalar("x"), 0], lambda x, _: g.less(1, x), collatz)
    run = g.runner(optimize)
    assert [run(steps, x=x) for x in (27, 1, 6)] == [111, 0, 8]


def test_a_loop_inside_a_branch(g, optimize):
    def double_past_100(x):
        return g.loop([x], lambda x: g.less(x, 100), lambda x: [g.op("add", x, x)])[0]

    z = g.cond(g.scalar("p", "bool"), [g.scalar("x")], double_past_100, lambda x: x)
    run = g.runner(optimize)
    assert run(z, x=3, p=True) == 192
    # From 0 the loop would never end.
    assert run(z, x=0, p=False, max_iterations=1000) == 0
    assert run(z, x=5, p=True) == 160


def test_max_iterations(g, optimize):
    (z,) = g.loop([g.scalar("x")], lambda x: g.less(x, 500), lambda x: [g.op("add", x, 1)])
    (endless,) = g.loop(["x"], lambda x: g.less(x, 500), lambda x: [x])
    run = g.runner(optimize)
    for name in (z, endless):
        with pytest.raises(xp.LimitError):
            run(name, x=0, max_iterations=100)
    assert run(z, x=0, max_iterations=600) == 500
    assert run(z, x=450, max_iterations=100) == 500


def test_a_long_loop(g, optimize):
    (z,) = g.repeat(g.scalar("n"), [0], lambda i, total: [g.op("add", total, i)])
    assert g.runner(optimize)(z, n=20_000) == sum(range(20_000))


@pytest.mark.parametrize("op", ["add", "merge"])
def test_a_cycle_outside_a_loop_is_refused(g, optimize, op):
    g.op("identity", g.op(op, g.scalar("x"), "ring"), name="ring")
    with pytest.raises(ValueError, match=r"cycle|depends on itself"):
        g.runner(optimize)("ring", x=1)


@pytest.fixture(scope="module")
def chain():
    g = FlowWriter()
    x, one = g.placeholder("x", "int32", [2]), g.value(1)
    for _ in range(20_000):
        x = g.op("add", x, one)
    return x, xp.Graph.load(g.to_bytes())


def test_a_deep_chain(chain, optimize):
    end, graph = chain
    results = graph.run({"x": np.int32([0, 5])}, [end], optimize=optimize)
    assert_same(results[end], np.int32([20_000, 20_005]))


def test_a_fed_shape(g, optimize):
    x, shape = g.placeholder("x", "float32", [3, 4]), g.placeholder("shape", "int32", [2])
    z = g.op("reduce_sum", g.op("multiply", g.op("reshape", x, shape), 2.0), integers=[1])
    run = g.runner(optimize)
    for shape in ([2, 6], [6, 2], [-1, 1], [2, 6]):
        assert_close(run(z, x=X, shape=shape), 2 * X.reshape(shape).sum(1))
    with pytest.raises(ValueError, match="reshape"):
        run(z, x=X, shape=[5, 5])
    assert_close(run(z, x=X, shape=[3, 4]), 2 * X.sum(1))


def test_a_mask_decides_a_size(g, optimize):
    x, limit = g.placeholder("x", "float32", [3, 4]), g.scalar("limit", "float32")
    found = g.op("gather_nd", x, g.op("Where", g.less(x, limit), dtype="int64"))
    ones = g.op("fill", g.op("shape_of", found, dtype="int64"), 1.0, dtype="float32")
    z = g.op("add", found, ones)
    run = g.runner(optimize)
    for limit in (0, -9, 9, 1, 0):
        assert_same(run(z, x=X, limit=limit), X[limit > X] + 1)


def test_a_fed_limit_decides_a_range(g, optimize):
    numbers = g.op("range", 0, g.op("add", g.scalar("n"), 1), 1)
    z = g.op("multiply", g.op("expand_dims", numbers, integers=[1]), numbers)
    run = g.runner(optimize)
    # More sizes than a bounded cache of plans is likely to hold.
    for n in (3, -1, *range(80), 3):
        numbers = np.arange(n + 1, dtype=np.int32)
        assert_same(run(z, n=n), np.outer(numbers, numbers))


def test_a_signal_cancels_a_run(optimize):
    g = FlowWriter()
    (never,) = g.loop([0], lambda i: g.less(i, 1), lambda i: [g.op("multiply", i, 2)])
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            g.runner(optimize)(never)
    finally:
        signal.signal(signal.SIGALRM, before)


def test_a_constant_in_its_body_does_not_revive_a_dead_loop(optimize):
    g = FlowWriter()
    x, p = g.scalar("x"), g.scalar("p", "bool")

    def jump(x):
        return g.loop([x], lambda i: g.less(i, 5), lambda i: [7])[0]

    def climb(x):
        return g.loop([x, x], lambda i, _: g.less(i, 5), lambda i, by: [g.op("add", i, by), 1])[0]

    branch = g.cond(p, [x], lambda x: x, jump)
    (nested,) = g.repeat(2, [x], lambda _, a: [climb(a)])
    run = g.runner(optimize)
    assert [run(branch, p=p, x=1) for p in (True, False)] == [1, 7]
    assert run(nested, max_iterations=10, x=1) == 5
