"""Reductions, scans, softmax, sorts and products over random shapes, strides and axes."""

import statistics

import numpy as np
import opnum as xp
import pytest
import scipy.special
from support import (
    DTYPES,
    FLOATS,
    REALS,
    assert_same,
    eps,
    random_shape,
    scattered,
    with_any_threads,
)


def draw(seed, dtypes):
    rng = np.random.default_rng(seed)
    values = rng.uniform(0, 8, random_shape(rng)).astype(str(rng.choice(dtypes)))
    return rng, scattered(rng, values), int(rng.integers(-values.ndim, values.ndim))


def assert_close(got, want, ulps=8):
    assert got.shape == want.shape
    tiny = 1e-7 if got.dtype == np.float16 else 0
    np.testing.assert_allclose(
        got.astype(np.longdouble),
        want,
        rtol=(1 if got.itemsize == 2 else ulps) * eps(got.dtype),
        atol=tiny,
    )


@pytest.mark.parametrize("seed", range(300))
def test_reductions(seed):
    rng, a, axis = draw(seed, ["float32", "float64", "int16", "uint8", "bfloat16"])
    axes = tuple(int(i) for i in np.flatnonzero(rng.random(a.ndim) < 0.6))
    keep = bool(rng.random() < 0.5)
    # Along contiguous axes NumPy sums pairwise, and in any case in more bits than we do.
    wide = a.astype(np.float64).astype(np.longdouble)
    for name in ("mean", "std", "sum"):
        got = with_any_threads(lambda name=name: getattr(xp, name)(a, axis=axes, keepdims=keep))
        want = getattr(np, name)(wide, axis=axes, keepdims=keep)
        assert_same(got, want.astype(got.dtype)) if got.dtype.kind in "iu" else assert_close(
            got, want
        )
    assert_same(
        with_any_threads(lambda: xp.min(a, axis=axes)),
        wide.min(axis=axes).astype(float).astype(a.dtype),
    )
    for along in (axis, None):
        assert_same(
            with_any_threads(lambda along=along: xp.argmax(a, axis=along)), wide.argmax(axis=along)
        )


@pytest.mark.parametrize("seed", range(100))
def test_softmax_and_its_kin(seed):
    _, a, axis = draw(seed, FLOATS)
    wide = a.astype(np.float64).astype(np.longdouble)
    total = np.exp(wide).sum(axis, keepdims=True)
    assert_close(with_any_threads(lambda: xp.softmax(a, axis=axis)), np.exp(wide) / total, 16)
    logs = with_any_threads(lambda: xp.log_softmax(a, axis=axis)).astype(float)
    np.testing.assert_allclose(
        logs, wide - np.log(total), rtol=4 * eps(a.dtype), atol=8 * eps(a.dtype)
    )
    got = with_any_threads(lambda: xp.logsumexp(a, axis, keepdims=True))
    np.testing.assert_allclose(
        got.astype(float), np.log(total), rtol=4 * eps(a.dtype), atol=eps(a.dtype)
    )


@pytest.mark.parametrize("length", [3, 200, 600_000])
def test_softmax_of_special_values(length):
    x = np.zeros((3, length), np.float32)
    x[0, 1:], x[1, -1], x[2] = -np.inf, np.nan, -np.inf
    with np.errstate(invalid="ignore"):
        for data, axis in ((x, 1), (np.tile(x.T, 3), 0)):
            assert_same(xp.softmax(data, axis=axis), scipy.special.softmax(data, axis=axis))


@pytest.mark.parametrize("seed", range(100))
def test_running_totals(seed):
    _, a, axis = draw(seed, ["float32", "float64", "int8", "uint16", "bool", "complex64"])
    got = with_any_threads(lambda: xp.cumulative_sum(a, axis=axis))
    if a.dtype.kind in "fc":
        np.testing.assert_allclose(
            got, np.cumsum(a, axis, np.clongdouble), rtol=max(eps(a.dtype), 1e-14)
        )
        assert (np.diff(got.real, axis=axis) >= 0).all()
        a = 1 + (a - 4) / 1000
    else:
        assert_same(got, np.cumsum(a, axis))
    products = np.asarray(xp.cumulative_prod(a, axis=axis, include_initial=True))
    want = np.cumprod(a, axis, np.complex128 if a.dtype.kind in "fc" else None)
    assert (np.take(products, 0, axis) == 1).all()
    np.testing.assert_allclose(
        np.delete(products, 0, axis), want, rtol=1e-6 * (a.dtype.kind in "fc")
    )


def test_running_total_flags_and_sum_dtypes():
    x = np.array([1, 2, 4])
    assert xp.native.exec("along_axis", 1002, x, dims=0, params=(True, True)).tolist() == [6, 4, 0]
    assert_same(xp.sum(np.float32([2**24, 1, 1, 1]), dtype=xp.float64), np.float64(2**24 + 3))
    assert_same(xp.sum(np.float64([100.9, 100.9]), dtype=xp.int8), np.int8(-56))


@pytest.mark.parametrize("seed", range(120))
def test_sorts(seed):
    rng, a, axis = draw(seed, REALS)
    if a.dtype.kind not in "bu":
        a[...] = np.where(rng.random(a.shape) < 0.5, -a, a)
    if a.dtype.name in FLOATS:
        a[rng.random(a.shape) < 0.05] = rng.choice([np.nan, -np.nan, np.inf, -np.inf, -0.0])
    descending = bool(rng.random() < 0.5)
    order = np.argsort(a.astype(float) * (-1 if descending else 1), axis, kind="stable")
    assert_same(with_any_threads(lambda: xp.argsort(a, axis=axis, descending=descending)), order)
    want = np.take_along_axis(a, order, axis)
    assert_same(with_any_threads(lambda: xp.sort(a, axis=axis, descending=descending)), want)
    values = scattered(rng, rng.random(a.shape).astype(str(rng.choice(["float16", "complex128"]))))
    moved = np.take_along_axis(values, order, axis)
    xp.native.sort_by_key(a, values, dims=axis, descending=descending)
    assert_same(a, want)
    assert_same(values, moved)


@pytest.mark.parametrize("distinct", [1, 2, 2**62])
def test_threads_share_one_long_sort(distinct):
    a = np.random.default_rng(0).integers(0, distinct, 530_000) * -2
    assert_same(with_any_threads(lambda: xp.sort(a)), np.sort(a))
    assert_same(with_any_threads(lambda: xp.argsort(a)), np.argsort(a, kind="stable"))


@pytest.mark.parametrize("seed", range(200))
def test_matmul(seed):
    rng = np.random.default_rng(seed)
    dtype = DTYPES[seed % len(DTYPES)]
    m, k, n = (int(size) for size in rng.choice([0, 1, 1, 3, 8, 17, 40, 130, 300], 3))
    batches = [((), ()), ((5,), ()), ((), (3,)), ((2, 1), (3,)), ((4,), (4,))][rng.integers(5)]
    shapes = [(*batches[0], m, k), (*batches[1], k, n)]
    if rng.random() < 0.3:
        shapes[rng.integers(2)] = (k,)
    # Small whole numbers make every order of summation exact.
    a, b = (
        rng.integers(0, 3, shape) + (1j * rng.integers(0, 2, shape) if "complex" in dtype else 0)
        for shape in shapes
    )
    exact = np.asarray(a.astype(complex) @ b.astype(complex))
    want = exact.astype(dtype) if "complex" in dtype else exact.real.astype(np.int64).astype(dtype)
    a, b = scattered(rng, a.astype(dtype)), scattered(rng, b.astype(dtype))
    assert_same(with_any_threads(lambda: xp.matmul(a, b)), want)
    stale = scattered(
        rng, np.full(want.shape, np.nan if want.dtype.kind in "fc" else 1).astype(dtype)
    )
    assert_same(xp.matmul(a, b, out=stale), want)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize(
    ("m", "k", "n"),
    [(1100, 70, 45), (29, 530, 271), (203, 4500, 1), (1, 300, 4133), (1, 9000, 1), (3001, 5, 1)],
)
def test_large_products_in_any_layout(dtype, m, k, n):
    rng = np.random.default_rng(m + n)
    a, b = (
        rng.integers(-3, 4, shape) + (1j * rng.integers(-3, 4, shape) if "complex" in dtype else 0)
        for shape in [(2, m, k), (2, k, n)]
    )
    want = (a @ b).astype(dtype)
    for _ in range(6):
        x, y = scattered(rng, a.astype(dtype)), scattered(rng, b.astype(dtype))
        assert_same(with_any_threads(lambda x=x, y=y: xp.matmul(x, y)), want)


@pytest.mark.parametrize("wrap", [lambda function: function, xp.fuse], ids=["plain", "fused"])
def test_no_axis_means_the_whole_array(wrap):
    a = np.float64([[3, 1, 5], [0, 2, 4]]).T
    for ours, want in [
        (xp.sort, np.sort(a, None)),
        (xp.argsort, np.argsort(a, None)),
        (xp.softmax, scipy.special.softmax(a)),
        (xp.log_softmax, scipy.special.log_softmax(a)),
    ]:
        np.testing.assert_allclose(wrap(ours)(a, axis=None), want, rtol=1e-14, strict=True)
    assert wrap(xp.squeeze)(np.ones((1, 2, 1)), axis=None).shape == (2,)
    for ours in (xp.sort, xp.softmax, xp.cumulative_sum):
        with pytest.raises(TypeError):
            wrap(ours)(a, axis=())


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("seed", range(40))
def test_a_spread_of_any_size(dtype, seed):
    """Python's statistics module works in exact fractions."""
    rng, limits = np.random.default_rng(seed), np.finfo(dtype)
    length, lowest = int(rng.choice([2, 33, 5000])), limits.minexp - limits.nmant + 4
    # One size for the whole line, or a different one for each half.
    powers = np.repeat(rng.integers(lowest, limits.maxexp, 1 + seed % 2), length)[:: 1 + seed % 2]
    centre = rng.choice([0, 0.5])
    a = np.ldexp(centre + rng.uniform(-1, 1, length) * (1e-6 if centre else 1), powers).astype(
        dtype
    )
    deviation = statistics.pstdev(a.tolist())
    tolerances = {"rtol": 8 * limits.eps, "atol": limits.smallest_subnormal}
    for x in (a, np.stack([a, a], 1)):
        np.testing.assert_allclose(xp.std(x, axis=0), deviation, **tolerances)
        with np.errstate(over="ignore"):
            variance = np.array(deviation * deviation).astype(dtype)
        np.testing.assert_allclose(xp.var(x, axis=0), variance, **tolerances)
    assert xp.std(np.full(length, limits.max)).item() == 0
