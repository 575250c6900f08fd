"""NumPy's everyday functions and methods, against NumPy's."""

import warnings

import dask.array as da
import numpy as np
import opnum as xp
import pytest
from support import assert_same, scattered, with_any_threads

METHODS = """
linear midpoint averaged_inverted_cdf interpolated_inverted_cdf hazen weibull median_unbiased
normal_unbiased lower higher nearest inverted_cdf closest_observation
"""


def assert_like_numpy(call, *arrays, tolerance=1e-13):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        want = call(np, *arrays)
    got = call(xp, *map(xp.asarray, arrays))
    for ours, theirs in (
        zip(got, want, strict=True) if isinstance(want, tuple | list) else [(got, want)]
    ):
        assert type(ours) is xp.Array
        assert (ours.dtype, ours.shape) == (np.asarray(theirs).dtype, np.shape(theirs))
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance)


def draw_values(rng, shape, dtype):
    """Plain, with many ties, or in order."""
    x = [
        rng.normal(0, 50, shape),
        rng.integers(0, 3, shape),
        np.arange(np.prod(shape))[::-1].reshape(shape) % 120,
    ][rng.integers(3)]
    return scattered(rng, (abs(x) if dtype[0] == "u" else x).astype(dtype))


@pytest.mark.parametrize("seed", range(60))
def test_medians_and_quantiles(seed):
    rng = np.random.default_rng(seed)
    dtype = rng.choice(["uint8", "int32", "int64", "float32", "float64"])
    x = draw_values(rng, (3, rng.choice([1, 2, 9, 130, 1001, 20_000]), 2), dtype)
    if dtype[0] == "f" and seed % 2:
        x[1, -1, 0] = np.nan
    axis, keepdims = [None, 1, (0, 1), -1][seed % 4], seed % 3 == 0
    assert_like_numpy(lambda m, a: m.median(a, axis, keepdims=keepdims), x, tolerance=0)
    assert_like_numpy(
        lambda m, a: m.percentile(a, 31.0, axis), x, tolerance=1e-5 if dtype == "float32" else 1e-13
    )
    q = rng.random((2, rng.choice([1, 30])))
    assert_like_numpy(lambda m, a: m.quantile(a, q, axis, keepdims=keepdims), x.astype(float))


@pytest.mark.parametrize("method", METHODS.split())
@pytest.mark.parametrize("length", [1, 4, 10, 200])
def test_quantile_methods(method, length):
    x = np.random.default_rng(length).permutation(length) ** 2.0
    assert_like_numpy(
        lambda m, a: m.quantile(a, [0, 0.125, 0.25, 0.37, 0.5, 0.75, 1], method=method),
        x,
        tolerance=1e-11,
    )


def test_quantiles_at_the_ends_of_the_range():
    assert xp.median([1.7e308, 1.5e308]) == 1.6e308
    assert xp.quantile([-1.6e308, 1.6e308], [0.25, 1]).tolist() == pytest.approx(
        [-0.8e308, 1.6e308]
    )
    assert xp.quantile([1, np.inf, np.inf], [0, 0.25, 1]).tolist() == [1, np.inf, np.inf]
    assert xp.isnan(xp.median(np.ones(0)))


@pytest.mark.parametrize("seed", range(40))
def test_top_k(seed):
    rng = np.random.default_rng(seed)
    dtype, length = (
        rng.choice(["bool", "int16", "uint32", "float32", "float64"]),
        rng.choice([1, 7, 64, 700, 9000]),
    )
    x = draw_values(rng, (2, length, 3), dtype)
    if dtype[0] == "f":
        x[rng.random(x.shape) < 0.1] = np.nan
    for k in {0, 1, length // 9, length}:
        for mode, sign in [("largest", -1), ("smallest", 1)]:
            places = np.argsort(sign * x.astype(float), axis=1, kind="stable")[:, :k]
            values, indices = xp.top_k(x, k, 1, mode=mode)
            assert_same(indices, places)
            assert_same(values, np.take_along_axis(x, places, 1))


@pytest.mark.parametrize("dtype", ["int32", "float32", "float64"])
@pytest.mark.parametrize("length", [0, 1, 150_001])
def test_histograms_and_counts(dtype, length):
    rng = np.random.default_rng(length)
    x, weights = (rng.integers(0, 1000, length) / 10).astype(dtype), rng.random(length)
    for options in [
        {},
        {"bins": 100},
        {"bins": 7, "range": (3, 52.5)},
        {"bins": [0, 0.1, 0.1, 30, 99.9]},
    ]:
        assert_like_numpy(lambda m, a, options=options: m.histogram(a, **options), x, tolerance=0)
    assert_like_numpy(
        lambda m, a, w: m.histogram(a, 13, density=True, weights=w), x, weights, tolerance=1e-6
    )
    assert_like_numpy(lambda m, a: m.bincount(a, minlength=5), x.astype("uint8"))
    got = with_any_threads(lambda: xp.bincount(x.astype(int), weights))
    np.testing.assert_allclose(got, np.bincount(x.astype(int), weights), 1e-13)


@pytest.mark.parametrize("name", ["nansum", "nanmean", "nanmin", "nanmax", "nanvar", "nanstd"])
@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
@pytest.mark.parametrize("axis", [None, 0, (1, 2)])
def test_reductions_that_skip_nan(name, dtype, axis):
    rng = np.random.default_rng(0)
    x = rng.normal(100, 9, (4, 30, 5)).astype(dtype)
    if dtype[0] == "f":
        x[rng.random(x.shape) < 0.4] = x[2] = np.nan
    options = {"ddof": 1} if name in ("nanvar", "nanstd") else {"keepdims": True}
    assert_like_numpy(
        lambda m, a: getattr(m, name)(a, axis, **options),
        x,
        tolerance=1e-5 if dtype == "float32" else 1e-13,
    )


def test_closeness():
    values = np.array([0, 1e-9, 1, 1 + 9e-6, 1 + 2e-5, 1e308, -1e308, np.inf, -np.inf, np.nan])
    for x in (values, values + 1j, np.array([0, 1, 255], np.uint8)):
        assert_like_numpy(lambda m, a: m.isclose(a[:, None], a), x)
        assert_like_numpy(lambda m, a: m.isclose(a[:, None], a, 0.5, 1, equal_nan=True), x)
    assert xp.allclose(np.float32([0.1]), 0.1, 0, 0)
    assert not xp.allclose([1, 2], [1, 2.1])


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
@pytest.mark.parametrize("width", [0, 2, (3, 0), [[1], [4], [2]], [[9, 14], [0, 1], [3, 3]]])
def test_padding(mode, width):
    x = np.arange(12, dtype=np.int16).reshape(3, 4, 1)
    assert_like_numpy(lambda m, a: m.pad(a, width, mode), x)
    if mode == "constant":
        for values in (7, (1, 2), [[1, 2], [3, 4], [5, 6]]):
            assert_like_numpy(
                lambda m, a, values=values: m.pad(a, width, constant_values=values), x
            )


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
def test_covariances(dtype):
    rng = np.random.default_rng(0)
    x = (rng.normal(1000, 9, (3, 40)) + (dtype[0] == "c" and 1j * rng.random((3, 40)))).astype(
        dtype
    )
    counts, weights = rng.integers(0, 4, 40), rng.random(40)
    for options in [
        {},
        {"bias": True},
        {"rowvar": False},
        {"y": x[0], "ddof": 3},
        {"fweights": counts},
        {"fweights": counts, "aweights": weights},
    ]:
        assert_like_numpy(lambda m, a, options=options: m.cov(a, **options), x, tolerance=1e-11)
    assert_like_numpy(lambda m, a: m.cov(a[0]), x, tolerance=1e-11)


def test_splitting_gives_views():
    x = np.arange(66).reshape(6, 11)
    for call in [
        lambda m, a: m.split(a, 3),
        lambda m, a: m.split(a, [2, 1, -1, 30], 1),
        lambda m, a: m.array_split(a, 4, -1),
        lambda m, a: m.array_split(a, 8),
    ]:
        assert_like_numpy(call, x)
    xp.split(x, 2)[1][...] = 0
    assert not x[3:].any()


EINSUMS = """
ij,jk ij,jk->ki ii ii->i iji->j ij-> ba i,i i,j ij,ij->i ,i bij,bjk->bik abc,cd,db->a ...ij,...jk
i...,i ...i,i...->... ij,jk,kl,lm->im aB,Bc,ca bhqd,bhkd->bhqk abcd,ea,fb,gc,hd->efgh ab,cd->dacb
ij,kl,j->ik ab,bc,cd,de,ef,fg,gh,hi,ij,jk,z->ak
"""


@pytest.mark.parametrize("subscripts", EINSUMS.split())
@pytest.mark.parametrize("dtype", ["bool", "int8", "float64", "complex64"])
@pytest.mark.parametrize("least", [0, 1, 2])
def test_einsum(subscripts, dtype, least):
    rng, sizes = np.random.default_rng(least), {}
    terms = subscripts.partition("->")[0].replace("...", "12").split(",")
    shapes = [[sizes.setdefault(label, rng.integers(least, 4)) for label in term] for term in terms]
    arrays = [
        scattered(
            rng, (rng.integers(-1, 2, shape) * (1 + 1j if dtype[0] == "c" else 1)).astype(dtype)
        )
        for shape in shapes
    ]
    want = np.einsum(subscripts, *arrays)
    assert_same(xp.einsum(subscripts, *arrays), want)
    assert_same(xp.einsum(subscripts, *arrays, optimize=False), want)


def test_einsum_broadcasts_and_takes_lists():
    x, y = np.arange(6.0).reshape(2, 1, 3), np.arange(12).reshape(4, 3)
    assert_like_numpy(lambda m, a, b: m.einsum("...j, ...j", a, b), x, y)
    assert_like_numpy(lambda m, a, b: m.einsum("ikj,kj->ij", a, b), x, y)
    assert_like_numpy(lambda m, a, b: m.einsum(a, [..., 1], b, [30, 1], [30, ...]), x, y)


@pytest.mark.parametrize("count", [2, 9])
def test_einsum_avoids_large_products(count):
    """From left to right, this would need 8 TB."""
    u = np.full(1_000_000, 1e-3)
    letters = "abcdefghi"[:count]
    got = xp.einsum(",".join(letters * 2), *[u] * (2 * count))
    assert got.item() == pytest.approx(1)


METHOD_CALLS = """
sum() sum(0,"float32") prod(1,keepdims=True) mean(-1) mean(dtype="float32") var(0,ddof=1) std()
max(1) min() argmax() argmin(0) any(1) all() cumsum() cumprod(1) reshape(3,-1) reshape((12,))
transpose() transpose(1,0) transpose((0,1)) swapaxes(0,-1) ravel() flatten() squeeze() copy()
astype("int8") clip(0,2) clip(max=1) round() round(1) conj() take([5,1]) take([1],1) repeat(2,0)
argsort(0) nonzero() dot(x.T) dot(x[0]) dot(2) real imag T
"""


@pytest.mark.parametrize("call", METHOD_CALLS.split())
def test_methods(call):
    x, run = np.random.default_rng(0).normal(0, 3, (4, 3)), eval(f"lambda x: x.{call}")
    assert_like_numpy(lambda m, a: run(a), x, tolerance=1e-6)
    assert_like_numpy(lambda m, a: (run if m is np else xp.fuse(run))(a), x, tolerance=1e-6)


def test_methods_that_write_and_parts_that_do_not():
    x = xp.asarray([3.0, 1, 2])
    copy, flat = x.copy(), x.flatten()
    x.sort()
    assert (x.tolist(), copy.tolist(), flat.tolist()) == ([1, 2, 3], [3, 1, 2], [3, 1, 2])
    x.fill(5)
    assert (x.tolist(), x.nbytes, x.itemsize) == ([5, 5, 5], 24, 8)
    with pytest.raises(ValueError, match="read-only"):
        (x * 1j).imag[0] = 1


def test_numpys_functions_still_give_numpys_results():
    x = xp.ones((2, 3))
    assert type(np.sum(x)) is np.float64
    for result in (
        np.mean(x, 0),
        np.reshape(x, 6),
        np.transpose(x),
        np.concatenate([x, x]),
        np.real(x),
    ):
        assert type(result) is np.ndarray


def test_numpy_still_hands_over_to_other_libraries():
    x = xp.asarray([1.0, 3.0])
    assert np.concatenate([x, da.ones(1)]).compute().tolist() == [1, 3, 1]


def test_axis_and_dtype_may_be_positional():
    x = np.arange(6.0).reshape(2, 3)
    for call in [
        lambda m, a: m.sum(a, 0, m.float32),
        lambda m, a: m.concat([a, a], 1),
        lambda m, a: m.stack([a, a], 1),
        lambda m, a: m.zeros(3, m.int8),
        lambda m, a: m.asarray(a, m.int8),
        lambda m, a: m.roll(a, 1, 0),
        lambda m, a: m.diff(a, 1, 0),
        lambda m, a: m.eye(2, 3, 1, m.int8),
    ]:
        assert_like_numpy(call, x)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: xp.quantile([1, 2], 1.5), "quantile: q holds 1.5"),
        (lambda: xp.quantile([1, 2], np.nan), "q holds nan"),
        (lambda: xp.median([1j]), "median: x must be real"),
        (lambda: xp.top_k([1, 2], 3), "top_k: k is 3"),
        (lambda: xp.bincount([1, -2]), "bincount: x holds -2, which is negative"),
        (lambda: xp.bincount([-1]), "which is negative"),
        (lambda: xp.histogram([2**62, 2**62 + 1]), "too narrow"),
        (lambda: xp.pad(np.uint8([1]), 1, constant_values=300), "out of range"),
        (lambda: xp.bincount([1.5]), "must be integers"),
        (lambda: xp.bincount([1], [1, 2]), "the weights must have shape"),
        (lambda: xp.histogram([1, np.nan]), "histogram: the range of the bins is not finite"),
        (lambda: xp.histogram([1], [2, 1]), "do not ascend"),
        (lambda: xp.histogram([1], 0), "at least one bin"),
        (lambda: xp.pad([1], -1), "pad: a width is negative"),
        (lambda: xp.pad([1], 1, "edge", constant_values=2), "only the mode 'constant'"),
        (lambda: xp.pad(np.ones(0), 1, "wrap"), "axis 0 is empty"),
        (lambda: xp.split(np.ones(5), 2), "do not make 2 equal parts"),
        (lambda: xp.cov([1, 2], fweights=[1, 0.5]), "not a whole number"),
        (
            lambda: xp.einsum("ij,jk", np.eye(2), np.eye(3)),
            "einsum: 'j' stands for sizes of both 2 and 3",
        ),
        (lambda: xp.einsum("i->ii", np.ones(2)), "has 'i' twice"),
        (lambda: xp.einsum("i->j", np.ones(2)), "no operand has"),
        (lambda: xp.einsum("i", np.eye(2)), "does not suit"),
        (lambda: xp.einsum("i.", np.ones(2)), "not made of letters"),
        (lambda: xp.einsum("...i->i", np.eye(2)), "the result needs"),
        (lambda: xp.var([1, 2], ddof=1, correction=1), "give only one"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((ValueError, TypeError, OverflowError), match=message):
        call()
