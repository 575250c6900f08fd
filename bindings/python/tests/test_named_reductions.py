"""Named ops that work along axes: reductions, scans, softmax and top_k."""

import numpy as np
import opnum as xp
import pytest
import scipy.special
from single_node import check, refuse, sample, ways, wide

REDUCE_SAME = 6  # the family of legacy ops
X = sample(3, 4, 5)
AXES = [(0,), (1,), (-1,), (0, 2), (-1, 1), (0, 1, 2)]
REDUCTIONS = {
    "reduce_sum": np.sum,
    "reduce_mean": np.mean,
    "reduce_max": np.max,
    "reduce_min": np.min,
    "reduce_prod": np.prod,
    "reduce_norm1": lambda x, *axes, **keep: np.sum(np.abs(x), *axes, **keep),
    "reduce_norm2": lambda x, *axes, **keep: np.sqrt(np.sum(x * x, *axes, **keep)),
    "reduce_variance": np.var,
    "reduce_stdev": np.std,
}


@pytest.mark.parametrize("axes", AXES)
@pytest.mark.parametrize("op", REDUCTIONS)
def test_reductions_along_axes(op, axes):
    check(op, [X], REDUCTIONS[op](wide(X), axes), i=axes)
    check(op, [X, axes], REDUCTIONS[op](wide(X), axes, keepdims=True), b=[True])


@pytest.mark.parametrize("op", REDUCTIONS)
def test_arguments_of_reductions(op):
    reduce = REDUCTIONS[op]
    check(op, [wide(X)], reduce(wide(X)))
    check(op, [X], reduce(wide(X), keepdims=True), t=[1])
    check(op, [X, 1], reduce(wide(X), 1))
    check(op, [X, np.int64([2])], reduce(wide(X), 2), i=[0])
    check(op, [X], reduce(wide(X), 1), i=[1], b=[False], t=[1])
    check(op, [X[:0]], reduce(wide(X), 1)[:0], i=[1])
    half = X.astype(np.float16)
    check(op, [half], reduce(wide(half), 1), i=[1])
    refuse(op, [X], xp.OutOfRangeError, i=[3])
    refuse(op, [X, [-4]], xp.OutOfRangeError)


@pytest.mark.parametrize("op", ["reduce_sum", "reduce_max", "reduce_min", "reduce_prod"])
def test_integer_reductions_keep_their_dtype(op):
    x = sample(3, 4, low=-9, high=9, dtype="int32")
    check(op, [x], REDUCTIONS[op](x, 1).astype(np.int32), i=[1])


def test_reductions_of_nothing():
    check("reduce_sum", [X[:0]], np.zeros((4, 5)), i=[0])
    check("reduce_prod", [X[:0]], np.ones((4, 5)), i=[0])
    check("reduce_max", [X[:0]], np.full((4, 5), -np.inf), i=[0])
    check("reduce_min", [X[:0]], np.array(np.inf))
    check("reduce_max", [np.zeros((2, 0), np.int8)], np.int8([-128, -128]), i=[1])
    check(
        "reduce_min",
        [X[:0]],
        np.full((4, 5), np.inf),
        op_type=REDUCE_SAME,
        number=2,
        dimensions=[0],
    )
    refuse("argmax", [X[:0]], i=[0], dtype="int64")


@pytest.mark.parametrize("op", ["reduce_variance", "reduce_stdev"])
def test_bias_correction(op):
    reduce = REDUCTIONS[op]
    check(op, [X], reduce(wide(X), 1, ddof=1), i=[1], b=[False, True])
    check(op, [X], reduce(wide(X), 1, ddof=1, keepdims=True), i=[1], t=[1, 1])
    check(op, [X], reduce(wide(X), 1), i=[1], b=[False, False], t=[0, 1])
    check(op, [X], reduce(wide(X), 1), i=[1], b=[False], t=[0, 1])


@pytest.mark.parametrize("axes", AXES)
def test_logsumexp_and_moments(axes):
    for inputs, arguments, keep in [([X], {"i": axes}, False), ([X, axes], {"t": [1]}, True)]:
        along = {"axis": axes, "keepdims": keep}
        check("reduce_logsumexp", inputs, scipy.special.logsumexp(wide(X), **along), **arguments)
        check("moments", inputs, (wide(X).mean(**along), wide(X).var(**along)), **arguments)


def test_moments_takes_keep_dims_as_a_bool_too():
    # The only form that ND4J 1.0.0-M2.1 honours.
    along = {"axis": 1, "keepdims": True}
    check("moments", [X, [1]], (wide(X).mean(**along), wide(X).var(**along)), b=[True])


def test_large_values_neither_overflow_nor_cancel():
    x = X + 1000
    check("reduce_logsumexp", [x], scipy.special.logsumexp(wide(x)))
    check("moments", [x], (wide(x).mean(), wide(x).var()), tolerance=1e-3)
    check("softmax", [x], scipy.special.softmax(wide(x), -1))
    check("log_softmax", [[0.0, -200.0]], [0.0, -200.0])


@pytest.mark.parametrize(("op", "find"), [("argmax", np.argmax), ("argmin", np.argmin)])
def test_argmax_and_argmin(op, find):
    check(op, [X], find(X))
    check(op, [X], find(X, 0), i=[0])
    check(op, [X, -1], find(X, -1))
    check(op, [X, [1]], find(X, 1, keepdims=True), b=[True])
    check(op, [X], find(X.reshape(3, 20), 1), i=[1, 2])
    check(op, [X], find(X, 1).astype(np.int32), i=[1], d=["int32"])
    check(op, [X], find(X, 1).astype(np.int32), i=[1], is_dtype_open=True)
    check(op, [[2, 5, 1, 5, 1]], find([2, 5, 1, 5, 1]))
    check(op, [[2, np.nan, 9, np.nan]], np.int64(1))
    refuse(op, [X], xp.OutOfRangeError, i=[3], dtype="int64")


def scan(accumulate, x, axis, is_exclusive, is_reversed):
    rows = np.moveaxis(x, axis, 0)[:: -1 if is_reversed else 1]
    if is_exclusive:
        rows = np.concatenate([np.full_like(rows[:1], accumulate.identity), rows[:-1]])
    result = accumulate.accumulate(rows, dtype=x.dtype)
    return np.moveaxis(result[:: -1 if is_reversed else 1], 0, axis)


@pytest.mark.parametrize("flags", [(0, 0), (0, 1), (1, 0), (1, 1)])
@pytest.mark.parametrize(("op", "ufunc"), [("cumsum", np.add), ("cumprod", np.multiply)])
def test_scans(op, ufunc, flags):
    counts = sample(2, 6, low=1, high=5, dtype="int64")
    check(op, [X], scan(ufunc, wide(X), 0, *flags), i=[*flags, 0])
    check(op, [X], scan(ufunc, wide(X), 2, *flags), i=[*flags, -1])
    check(op, [wide(X), 1], scan(ufunc, wide(X), 1, *flags), i=flags)
    check(op, [counts], scan(ufunc, counts.ravel(), 0, *flags).reshape(2, 6), i=flags)
    want = scan(ufunc, wide(X).reshape(3, 20), 1, *flags).reshape(X.shape)
    check(op, [X], want, i=[*flags, 1, 2])
    check(op, [X[:0]], X[:0], i=[*flags, 0])
    refuse(op, [X], xp.OutOfRangeError, i=[*flags, 3])


@pytest.mark.parametrize("op", ["softmax", "log_softmax"])
def test_softmax(op):
    reference, half = getattr(scipy.special, op), X.astype(np.float16)
    check(op, [X], reference(wide(X), -1))
    for axis in (0, 1, -1, -3):
        check(op, [X], reference(wide(X), axis), i=[axis])
    check(op, [wide(X[0, 0])], reference(wide(X[0, 0])))
    check(op, [half], reference(wide(half), -1))
    check(op, [X[:0]], X[:0])
    check(op, [[0, -np.inf, 1]], reference([0, -np.inf, 1]))
    refuse(op, [X], xp.OutOfRangeError, i=[3])


@pytest.mark.parametrize("k", [1, 3, 5])
@pytest.mark.parametrize("x", [X, wide(X[0, 0]), np.int32([[3, -1, 9, 4, 0]])])
def test_top_k(x, k):
    order = np.argsort(-x, -1)[..., :k]
    values = np.take_along_axis(x, order, -1)
    check("top_k", [x], (values, order), i=[k], b=[True], is_dtype_open=True)
    check("top_k", [x, k], (values, order.astype(np.int32)), b=[True], is_dtype_open=True)
    check("top_k", [x, [k]], (values, order), i=[2], b=[True], is_dtype_open=True)


def test_unsorted_top_k_may_come_in_any_order():
    for way, run in ways("top_k", [X], ["float32", "int64"], i=[3], b=[False]):
        values, indices = run()
        np.testing.assert_array_equal(np.sort(values), np.sort(X)[..., 2:], way)
        np.testing.assert_array_equal(np.take_along_axis(X, indices, -1), values, way)


@pytest.mark.parametrize("k", [-1, 6])
def test_top_k_refuses_a_bad_k(k):
    for _, run in ways("top_k", [X], ["float32", "int64"], i=[k], b=[True]):
        with pytest.raises(ValueError, match="top_k"):
            run()
