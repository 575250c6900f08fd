"""Integers that float64 would round. Python's own arithmetic is the reference."""

import bisect
import operator

import numpy as np
import opnum as xp
import pytest
from support import assert_same

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
UNSIGNED = [0, 1, 2**53, 2**53 + 1, 2**60, 2**60 + 1, 2**63 - 1, 2**63, 2**64 - 1]
SIGNED = [-(2**63), -(2**60), -1, 0, 1, 2**53, 2**53 + 1, 2**60, 2**63 - 2, 2**63 - 1]
PAIRS = [
    (xp.asarray(UNSIGNED, dtype=xp.uint64), xp.asarray(SIGNED)),
    (xp.asarray(SIGNED), xp.asarray(UNSIGNED, dtype=xp.uint64)),
    (xp.asarray(UNSIGNED, dtype=xp.uint64), xp.asarray([-1, 0, 1], dtype=xp.int8)),
]


@pytest.mark.parametrize("compare", COMPARISONS)
@pytest.mark.parametrize(("x", "y"), PAIRS)
def test_signed_and_unsigned_compare_exactly(compare, x, y):
    want = [[compare(a, b) for b in y.tolist()] for a in x.tolist()]
    assert compare(x[:, None], y).tolist() == want
    assert xp.fuse(compare)(x[:, None], y).tolist() == want
    assert xp.fuse(lambda column: compare(column, y))(x[:, None]).tolist() == want


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(("x", "y"), PAIRS)
def test_signed_and_unsigned_are_searched_exactly(side, x, y):
    search = getattr(bisect, f"bisect_{side}")
    assert xp.searchsorted(x, y, side=side).tolist() == [search(x.tolist(), b) for b in y.tolist()]
    for number in (*SIGNED, *UNSIGNED, 2**64, -(2**63) - 1, 10**400):
        assert xp.searchsorted(x, number, side=side).item() == search(x.tolist(), number)
        assert xp.isin(number, x).item() == (number in x.tolist())


@pytest.mark.parametrize("compare", COMPARISONS)
@pytest.mark.parametrize("number", [2**64, -(2**63) - 1, 10**400, -(10**400)])
def test_any_python_integer_compares(compare, number):
    for x in (*PAIRS[0], xp.asarray([False, True])):
        assert compare(x, number).tolist() == [compare(a, number) for a in x.tolist()]
        assert xp.fuse(compare)(number, x).tolist() == [compare(number, a) for a in x.tolist()]


def test_what_no_dtype_holds_is_refused():
    assert (xp.asarray([3]) / 2**70).tolist() == [3 / 2**70]
    for compute in (
        lambda: xp.asarray([1]) + 2**64,
        lambda: xp.ones(1) + 10**400,
        lambda: xp.less(2**70, 2**71),
        lambda: xp.asarray([10**400], dtype=xp.float64),
        lambda: xp.arange(2**64 - 1, 2**64 + 1),
        lambda: xp.arange(2**63 - 1, 2**63 + 1, dtype=xp.int64),
        lambda: xp.arange(250, 260, dtype=xp.uint8),
        lambda: xp.arange(250, 256.5, dtype=xp.uint8),
    ):
        with pytest.raises(OverflowError):
            compute()


def test_a_float_in_a_list_rounds_no_integer():
    assert xp.asarray([[2**53 + 1], [2.0]], dtype=xp.int64).tolist() == [[2**53 + 1], [2]]
    assert xp.asarray([2**64 - 1, 2.0, True], dtype=xp.uint64).tolist() == [2**64 - 1, 2, 1]
    # By way of float64 this would be a tie, and round down.
    assert xp.asarray([2**60 + 2**36 + 1, 0.5], dtype=xp.float32).tolist() == [2**60 + 2**37, 0.5]
    x = xp.zeros(2, dtype=xp.int64)
    x[:] = [-(2**53) - 1, 2.0]
    assert x.tolist() == [-(2**53) - 1, 2]


@pytest.mark.parametrize(
    ("bounds", "dtype"),
    [
        ((0, 12 * 10**18, 35 * 10**17), None),
        ((0, 12 * 10**18, 35 * 10**17), "float64"),
        ((2**64 - 1, 2**64 - 4, -1), "uint64"),
        ((-(2**63), 2**63, 2**64 - 1), None),
        ((-(2**70), 2**70, 2**68), "float64"),
        ((2**53 + 1, 2**53 + 4, 1.0), "int64"),
        ((5, 6, 10**30), None),
        ((2**70, 0, 1), None),
    ],
)
def test_arange_never_wraps(bounds, dtype):
    assert xp.arange(*bounds, dtype=dtype).tolist() == list(range(*map(int, bounds)))


def test_arange_counts_in_the_precision_of_its_bounds():
    bounds = np.float32([0, 1, 0.01])
    assert xp.arange(*bounds).shape == np.arange(*bounds).shape == (100,)
    assert_same(xp.arange(1, 1.3, 0.1).shape, np.arange(1, 1.3, 0.1).shape)
