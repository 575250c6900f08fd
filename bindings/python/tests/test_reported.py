"""Faults that users reported against other libraries, and their siblings."""

import json
from math import inf, nan

import numpy as np
import opnum as xp
import pytest
from support import DATA, FLOATS, INTEGERS, assert_same, eps

CASES = [json.loads(line) for line in (DATA / "reported.jsonl").read_text().splitlines()]


def decoded(value):
    if isinstance(value, list):
        return [decoded(item) for item in value]
    if isinstance(value, dict):
        return complex(value["re"], value["im"])
    return float(value) if isinstance(value, str) else value


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_reported(case):
    names = {"xp": xp, "nan": nan, "inf": inf}
    if "raises" in case:
        with pytest.raises(eval(case["raises"])):
            eval(case["expr"], names)
        return
    got = np.asarray(eval(case["expr"], names))
    assert got.dtype.name == case["dtype"]
    if case["rtol"]:
        np.testing.assert_allclose(got, decoded(case["expected"]), rtol=case["rtol"])
    else:
        assert_same(got, np.asarray(decoded(case["expected"]), got.dtype))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(150_000, 3), (3, 150_000), (20_000, 40)])
def test_long_sums_do_not_drift(dtype, shape):
    x = xp.full(shape, 0.3, dtype=dtype)
    axis, value = int(np.argmax(shape)), float(x[0, 0])
    np.testing.assert_allclose(xp.mean(x, axis=axis).tolist(), value, rtol=4 * eps(dtype))
    last = xp.max(xp.cumulative_sum(x, axis=axis), axis=axis)
    np.testing.assert_allclose(last.tolist(), value * max(shape), rtol=max(eps(dtype), 1e-14))


@pytest.mark.parametrize(("dtype", "offset"), [("float32", 2.0**20), ("float64", 2.0**48)])
@pytest.mark.parametrize("axis", [0, 1, None])
def test_variance_survives_a_large_mean(dtype, offset, axis):
    spread = np.random.default_rng(0).integers(0, 8, (3001, 45)) / 4
    got = xp.var((spread + offset).astype(dtype), axis=axis)
    np.testing.assert_allclose(
        got, spread.astype(np.longdouble).var(axis=axis).astype(float), rtol=8 * eps(dtype)
    )


@pytest.mark.parametrize(
    ("dtype", "power"),
    [("float32", 100), ("float32", -140), ("float64", 900), ("float64", -1000), ("float16", 10)],
)
def test_norms_and_products_do_not_leave_the_range_early(dtype, power):
    scale = 2.0**power
    x = (np.tile([3.0, 0.0, -4.0, 0.0], 100) * scale / 16).astype(dtype)
    tolerance = 8 * eps(dtype)
    assert float(xp.linalg.vector_norm(x)) == pytest.approx(50 * scale / 16, rel=tolerance, abs=0)
    assert float(xp.native.exec("reduce3", 1, x, -x)) == pytest.approx(
        100 * scale / 16, rel=tolerance, abs=0
    )
    assert float(xp.native.exec("reduce3", 2, x, -x)) == pytest.approx(-1, rel=tolerance)
    assert float(xp.linalg.vector_norm(x, ord=3)) == pytest.approx(
        9100 ** (1 / 3) * scale / 16, rel=max(tolerance, 1e-3 * (power == -140)), abs=0
    )
    if power > 0:
        assert float(xp.prod(np.tile([scale, 1 / scale], 500).astype(dtype))) == 1


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_division_never_traps(dtype):
    low = np.iinfo(dtype).min
    x, y = np.array([low, 7, 0], dtype), np.array([-1, 0, 0]).astype(dtype)
    assert xp.floor_divide(x, y).tolist() == [low, 0, 0]
    assert xp.remainder(x, y).tolist() == [0, 0, 0]


@pytest.mark.parametrize("function", [xp.max, xp.min, xp.argmax, xp.argmin])
def test_there_is_no_extreme_of_nothing(function):
    with pytest.raises(ValueError, match="empty along the reduced axes"):
        function(xp.zeros((5, 0)), axis=1)
    assert function(xp.zeros((5, 0)), axis=0).shape == (0,)


def test_other_reductions_of_nothing():
    empty = xp.zeros((0,))
    got = [
        float(f(empty)) for f in (xp.sum, xp.prod, xp.any, xp.all, xp.mean, xp.var, xp.logsumexp)
    ]
    np.testing.assert_array_equal(got, [0, 1, 0, 1, nan, nan, -inf])


@pytest.mark.parametrize(
    ("ours", "numpys"),
    [
        (lambda a: xp.matmul(a, a, out=a), lambda a: a @ a),
        (lambda a: xp.cumulative_sum(a.T, axis=0, out=a), lambda a: a.T.cumsum(0)),
        (lambda a: xp.sum(a, axis=1, out=a[:, 0][::-1]), lambda a: a.sum(1)),
        (lambda a: xp.sort(a[::-1], out=a), lambda a: np.sort(a[::-1])),
        (lambda a: xp.concat([a[40:], a[:40]], out=a), lambda a: np.roll(a, -40, 0)),
        (lambda a: xp.subtract(a, a[0], out=a), lambda a: a - a[0]),
    ],
)
def test_an_output_may_overlap_its_inputs(ours, numpys):
    values = np.random.default_rng(0).integers(0, 9, (97, 97))
    assert_same(ours(values.copy()), numpys(values))
