"""Operators, promotion, indexing and creation, against NumPy."""

import copy
import functools
import itertools
import operator
import subprocess
import sys
import threading

import numpy as np
import opnum as xp
import pytest
from support import DTYPES, FLOATS, assert_same, random_shape, scattered, with_any_threads

NUMPY_DTYPES = [dtype for dtype in DTYPES if dtype != "bfloat16"]
OPERATORS = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and_",
    "or_",
    "xor",
    "lshift",
    "rshift",
    "lt",
    "le",
    "eq",
    "ne",
    "gt",
    "ge",
]


@pytest.mark.parametrize("name", OPERATORS)
def test_operators_in_every_position(name):
    apply = getattr(operator, name)
    a, b = np.array([[7, -9, 3], [0, 5, -1]]), np.array([2, 3, 1])
    for left, right in [
        (xp.asarray(a), xp.asarray(b)),
        (a, xp.asarray(b)),
        (xp.asarray(a), b.tolist()),
    ]:
        assert isinstance(apply(left, right), xp.Array)
        assert_same(apply(left, right), apply(a, b))
    assert_same(apply(xp.asarray(a), 2), apply(a, 2))
    assert_same(apply(5, xp.asarray(b)), apply(5, b))


def test_in_place_operators_keep_the_array_and_its_kind():
    memory = np.ones(3, np.int32)
    x = alias = xp.asarray(memory)
    x += 2
    x *= x
    assert x is alias
    assert memory.tolist() == [9, 9, 9]
    with pytest.raises(TypeError, match="the result is float64"):
        x /= 2
    with pytest.raises(TypeError, match="unsupported operand"):
        x + object()


def test_promotion_is_numpys():
    for first, second in itertools.product(NUMPY_DTYPES, repeat=2):
        a, b = np.array([1, 0, 100]).astype(first), np.array([3]).astype(second)
        assert_same(xp.add(a, b), a + b)
        assert xp.result_type(getattr(xp, first), b).name == np.result_type(a, b).name
    for dtype, number in itertools.product(NUMPY_DTYPES, [True, 3, 0.1, 2j]):
        a = np.array([1, 0, 100]).astype(dtype)
        assert_same(xp.multiply(a, number), a * number)
        assert xp.result_type(a, number).name == np.result_type(a, number).name
    assert xp.result_type(xp.bfloat16, xp.float16) is xp.float32
    assert xp.exp(np.arange(3)).dtype is xp.float64


def test_integers_out_of_range_are_refused_but_compare_rightly():
    small, large = xp.asarray([0, 255], dtype=xp.uint8), xp.asarray([2**63 - 1])
    for attempt in (
        lambda: small + 256,
        lambda: small - (-1),
        lambda: large * 2**70,
        lambda: xp.asarray([128], dtype=xp.int8),
        lambda: xp.asarray(2**64),
    ):
        with pytest.raises(OverflowError, match="out of range"):
            attempt()
    assert (small < 256).tolist() == (small > -1).tolist() == [True, True]
    assert (large < 2**63).tolist() == [True]
    assert (xp.ones(1) * 2**70).tolist() == [2.0**70]


@pytest.mark.parametrize("seed", range(60))
def test_random_elementwise_calls(seed):
    rng = np.random.default_rng(seed)
    name = str(
        rng.choice(["add", "multiply", "maximum", "less", "floor_divide", "remainder", "copysign"])
    )
    dtypes = rng.choice(["float32", "float64"] + ["int16", "int64"] * (name != "copysign"), 2)
    shape = random_shape(rng)
    a = scattered(rng, rng.uniform(-50, 50, shape).astype(dtypes[0]))
    b = scattered(
        rng,
        rng.uniform(1, 9, [size if rng.random() < 0.7 else 1 for size in shape]).astype(dtypes[1]),
    )
    assert_same(with_any_threads(lambda: getattr(xp, name)(a, b)), getattr(np, name)(a, b))


def test_where_clip_and_exact_powers():
    x = np.array([-2.0, 0.5, np.nan, 7.0], np.float32)
    assert_same(xp.where(x > 0, x, 0), np.where(x > 0, x, np.float32(0)))
    for low, high in [(0, 1), (None, 1), (0, None), (x * 0 - 1, 3)]:
        assert_same(xp.clip(x, low, high), np.clip(x, low, high))
    bases, powers = np.arange(1.0, 24.0)[:, None], np.arange(0.0, 6.0)
    for dtype in ("float32", "float64"):
        assert_same(
            xp.pow(bases.astype(dtype), powers.astype(dtype)),
            (bases.astype(int) ** powers.astype(int)).astype(dtype),
        )
    assert xp.log10([1e3, 1e15, 1e22]).tolist() == [3, 15, 22]
    assert xp.cos(0.0).item() == xp.sin(xp.pi / 2).item() == xp.erfc(0.0).item() == 1
    assert (xp.asarray(1j) ** 2).item() == -1


@pytest.mark.parametrize("dtype", FLOATS)
def test_sines_never_exceed_one(dtype):
    near_peak = xp.astype(np.pi / 2 + np.linspace(-1e-3, 1e-3, 100_001) ** 3 * 1e6, dtype)
    assert float(xp.max(xp.sin(near_peak))) == 1


@pytest.mark.parametrize("seed", range(40))
def test_indexing_and_reshaping_give_numpys_views(seed):
    rng = np.random.default_rng(seed)
    a = scattered(rng, np.arange(360).reshape(4, 6, 3, 5))

    def bound():
        return None if rng.random() < 0.4 else int(rng.integers(-8, 8))

    items = [
        slice(bound(), bound(), bound() or None),
        int(rng.integers(-3, 3)),
        None,
        ...,
        slice(None, None, 2),
    ]
    index = tuple(items[i] for i in rng.permutation(5)[: rng.integers(1, 6)])
    view = xp.asarray(a)[index]
    assert_same(view, a[index])
    assert np.shares_memory(np.asarray(view), a) == (view.size > 0)
    for shape in [(24, -1), (2, 2, 2, 3, 15), (4, 1, 18, 5), (360,)]:
        reshaped = np.asarray(xp.reshape(a, shape))
        assert_same(reshaped, a.reshape(shape))
        assert np.shares_memory(reshaped, a) == np.shares_memory(a.reshape(shape), a)
    want = a.copy()
    want[index] = -1
    xp.asarray(a)[index] = -1
    assert_same(a, want)


def test_other_views_and_joins():
    a = np.arange(6).reshape(2, 1, 3)
    assert_same(xp.asarray(a).mT, a.swapaxes(1, 2))
    assert_same(xp.squeeze(a, 1), a[:, 0])
    assert_same(xp.flip(a, axis=-1), a[..., ::-1])
    assert_same(xp.broadcast_arrays(a, np.ones((4, 1)))[0], np.broadcast_to(a, (2, 4, 3)))
    assert_same(xp.stack([a, a / 2], axis=-1), np.stack([a, a / 2], axis=-1))
    assert_same(xp.concat([a, a[:0], a[::-1]]), np.concatenate([a, a[::-1]]))
    assert_same(xp.concat([a, a.T], axis=None), np.concatenate([a, a.T], axis=None))


@pytest.mark.parametrize(
    "value",
    [
        3,
        2.5,
        True,
        1j,
        [],
        [[], []],
        [1, 2.5],
        [[1, 2], (3, 4)],
        [True, 2**63],
        range(3),
        [np.float32(1), np.int8(2)],
        [np.ones(2), [1, 2]],
    ],
)
def test_python_values_become_numpys_arrays(value):
    assert_same(xp.asarray(value), np.asarray(value))
    assert xp.asarray(value).tolist() == np.asarray(value).tolist()


@pytest.mark.parametrize("arguments", [(5,), (2, 11, 3), (5, 0, -2), (3, 1), (0.5, 3, 0.25)])
def test_arange(arguments):
    assert_same(xp.arange(*arguments), np.arange(*arguments))


def test_python_protocols():
    x = xp.asarray([[0.1, 2], [3, 4]], dtype=xp.float32)
    assert repr(x) == "Array([[0.1, 2.0],\n       [3.0, 4.0]], dtype=float32)"
    assert (
        repr(xp.arange(2000))
        == "Array([0, 1, 2, ..., 1997, 1998, 1999], shape=(2000,), dtype=int64)"
    )
    assert [float(row[1]) for row in x] == [2, 4]
    assert (
        repr(xp.asarray([[1, -20], [3, 4]]))
        == "Array([[  1, -20],\n       [  3,   4]], dtype=int64)"
    )
    assert "abc"[xp.asarray(1)] == "b"
    assert not np.shares_memory(np.asarray(copy.copy(x)), np.asarray(x))


@pytest.mark.parametrize(
    ("attempt", "error", "cause"),
    [
        (lambda x: x + xp.ones(2), ValueError, r"shapes \[2, 3\] and \[2\]"),
        (lambda x: x[2], IndexError, "index 2 is out of range for axis 0"),
        (lambda x: x[0, 0, 0], IndexError, "too many indexes"),
        (lambda x: x["0"], IndexError, "not str"),
        (lambda x: x + functools.reduce(lambda a, _: [a], range(40), 1), ValueError, "deeply"),
        (lambda x: x & x, TypeError, "dtype float64"),
        (lambda x: bool(x), ValueError, "not a single value"),
        (lambda x: xp.reshape(x, (4, -1)), ValueError, "cannot reshape"),
        (lambda x: xp.reshape(x.T, 6, copy=False), ValueError, "needs a copy"),
        (lambda x: xp.exp(x, out=xp.broadcast_to(0.0, (2, 3))), ValueError, "overlaps itself"),
        (lambda x: xp.exp(x, out=[0]), TypeError, "out must be an array"),
        (lambda x: xp.exp("text"), TypeError, "not str"),
        (lambda x: xp.astype(x, "float128"), TypeError, "not a dtype"),
        (lambda x: xp.asarray([[1], [2, 3]]), ValueError, "ragged"),
        (lambda x: xp.concat([x, x.T]), ValueError, "cannot be joined"),
        (lambda x: xp.sum(x, axis=2), ValueError, "axis 2 is out of range"),
        (lambda x: x @ x, ValueError, "inner sizes differ"),
        (lambda x: xp.empty(2**50), MemoryError, "out of memory"),
        (lambda x: xp.empty((2**40, 2**40)), ValueError, "too many elements"),
        (lambda x: xp.native.exec("transform_strict", 35, x), ValueError, "unknown op number 35"),
        (
            lambda x: xp.native.exec("transform_strict", 3, x, params=[1]),
            ValueError,
            "too few parameters",
        ),
        (
            lambda x: xp.native.exec("pairwise", 0, x, xp.astype(x, xp.int8)),
            TypeError,
            "y has dtype int8",
        ),
        (lambda x: xp.native.exec("pairwise", 0, x), ValueError, "takes 2 operand"),
        (
            lambda x: xp.native.from_buffer(x, [1, 7, 1, 16384, 1, 99]),
            ValueError,
            "the buffer has 48",
        ),
    ],
)
def test_errors_name_their_cause(attempt, error, cause):
    with pytest.raises(error, match=cause):
        attempt(xp.ones((2, 3)))


def test_ops_by_number():
    x = np.array([[1.0, 2.0], [3.0, 4.0]], np.float32)
    assert_same(xp.native.exec("scalar", 5, x, 10), 10 - x)
    assert_same(xp.native.exec("broadcast", 0, x, x[0], dims=0), x + x[0][:, None])
    assert_same(xp.native.exec("transform_strict", 3, x, params=(2, 1)), 2 * x + 1)
    assert_same(
        xp.native.exec("transform_float", 1, x, dtype=xp.float64), np.sqrt(x, dtype=np.float64)
    )
    assert_same(xp.native.exec("summary_stats", 0, x, dims=0, params=[True]), x.var(0, ddof=1))
    assert_same(xp.native.exec("reduce3", 3, x, x, dims=1, all_pairs=True), x @ x.T)
    assert ("transform_strict", 29, "tanh") in [
        (op.family, op.number, op.name) for op in xp.native.ops()
    ]


def test_large_work_releases_the_gil():
    """With no time slices, another thread gets to run only if a call lets go."""
    x, go, seen = xp.ones(1 << 20), threading.Event(), []
    watcher = threading.Thread(target=lambda: (go.wait(), seen.append(True)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        go.set()
        assert any(xp.exp(x) is not None and seen for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        watcher.join()


def test_the_package_needs_no_numpy():
    code = "import sys, opnum; assert opnum.sum([1, 2]) == 3 and 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", DTYPES)
def test_a_dtype_equals_whatever_names_it(name):
    ours, numpys = getattr(xp, name), np.dtype(name)
    assert all(ours == each and each == ours for each in (numpys, numpys.type, name))
    assert not any(ours != each for each in (numpys, numpys.type, name))
    others = [np.dtype(other) for other in DTYPES if other != name]
    assert ours not in [*others, None, 0, "nonsense", object()]
    assert {ours: 1}[ours] == 1
