import itertools
from math import inf, nan

import mpmath as mp
import numpy as np
import opnum as xp
import pytest
import scipy.special
from support import DATA, assert_same, with_any_threads


@pytest.mark.parametrize(
    ("dtype", "least", "bound"), [("float64", 1e-300, 1e-13), ("float32", 1e-30, 1e-7)]
)
def test_betainc_on_the_reference_points(dtype, least, bound):
    points = np.load(DATA / "betainc.npz")
    got = with_any_threads(lambda: xp.betainc(*(points[name].astype(dtype) for name in "abx")))
    want = points["expected"]
    assert ((got >= 0) & (got <= 1)).all()
    assert np.abs(got[want > least] / want[want > least] - 1).max() <= bound
    assert (got[want <= least] <= 2 * least).all()


def test_betainc_agrees_with_scipy_elsewhere():
    rng = np.random.default_rng(0)
    a, b = 10 ** rng.uniform(-3, 6, (2, 50_000))
    spread = np.sqrt(a * b / (a + b + 1)) / (a + b)
    near = np.clip(a / (a + b) + spread * rng.normal(0, 4, a.size), 0, 1)
    for x in (
        near,
        rng.random(a.size),
        10 ** rng.uniform(-12, 0, a.size),
        1 - 10 ** rng.uniform(-12, 0, a.size),
    ):
        np.testing.assert_allclose(
            xp.betainc(a, b, x), scipy.special.betainc(a, b, x), rtol=1e-9, atol=1e-200
        )


def test_betainc_edges_broadcast():
    shapes = np.array([-1, 0, 0.5, inf, nan])
    arguments = shapes[:, None, None], shapes[:, None], np.array([-0.1, 0, 0.5, 1, 1.1, nan])
    np.testing.assert_allclose(
        xp.betainc(*arguments), scipy.special.betainc(*arguments), rtol=1e-14
    )


def test_betainc_stays_a_probability_at_any_size():
    sizes = [5e-324, 1e-300, 1e-20, 0.5, 7.9, 150, 1e20, 1e160, 1.7e308]
    a, b, x = np.array(
        list(itertools.product(sizes, sizes, [5e-324, 1e-200, 1e-19, 0.3, 0.5, 1 - 1e-16]))
    ).T
    got = np.asarray(xp.betainc(a, b, x))
    assert ((got >= 0) & (got <= 1)).all()
    symmetric = (a == b) & (x == 0.5)
    np.testing.assert_allclose(got[symmetric], 0.5, rtol=1e-14)
    # I(a, 1, x) = x^a and I(1, b, x) = 1 - (1 - x)^b
    np.testing.assert_allclose(xp.betainc(a, 1.0, x), x**a, rtol=1e-12, atol=1e-300)
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(
            xp.betainc(1.0, b, x), -np.expm1(b * np.log1p(-x)), rtol=1e-12, atol=1e-300
        )


def test_igamma_keeps_both_tails():
    rng = np.random.default_rng(0)
    a = 10 ** rng.uniform(-12, 5, 300)
    x = np.abs(
        np.where(
            rng.random(a.size) < 0.5,
            a + 8 * np.sqrt(a) * rng.normal(size=a.size),
            10 ** rng.uniform(-6, 2.7, a.size),
        )
    )
    with mp.workdps(350):
        lower = [
            mp.exp(s * mp.log(t) - t - mp.loggamma(s + 1)) * mp.hyp1f1(1, s + 1, t, maxterms=10**6)
            for s, t in zip(map(mp.mpf, a), map(mp.mpf, x), strict=True)
        ]
        upper = [float(1 - value) for value in lower]
    np.testing.assert_allclose(
        xp.igamma(a, x), [float(value) for value in lower], rtol=2e-14, atol=1e-300
    )
    np.testing.assert_allclose(xp.igammac(a, x), upper, rtol=2e-14, atol=1e-300)
    huge = np.array([1e10, 1e18, 1e300])
    np.testing.assert_allclose(
        xp.igamma(huge, huge), 0.5 + 1 / (3 * np.sqrt(2 * np.pi * huge)), rtol=1e-14
    )


def test_elu_derivative_with_the_largest_slope():
    slope = np.finfo(np.float64).max
    got = xp.native.exec("scalar", 8, [-692.3, -0.6, -1e9], slope)
    np.testing.assert_allclose(got, slope * np.exp([-692.3, -0.6, -1e9]), rtol=1e-15)


def test_gamma_edges():
    x = np.array([0.0, -0.0, -1, -4, inf, nan, 1, 2])
    assert_same(xp.lgamma(x), scipy.special.gammaln(x))
    np.testing.assert_allclose(xp.digamma(x), scipy.special.digamma(x), rtol=1e-15)
    edges = np.array([-1, 0, 1, inf, nan])
    np.testing.assert_allclose(
        xp.igamma(edges[:, None], edges), scipy.special.gammainc(edges[:, None], edges), rtol=1e-15
    )
