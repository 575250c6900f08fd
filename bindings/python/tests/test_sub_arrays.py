import numpy as np
import pytest
from opnum import native
from support import assert_same, scattered

SCATTER = [
    np.add,
    np.subtract,
    np.multiply,
    np.divide,
    lambda x, y: y - x,
    lambda x, y: y / x,
    lambda x, y: y,
]


@pytest.fixture(params=range(6))
def rng(request):
    return np.random.default_rng(request.param)


def test_pull_rows(rng):
    x = scattered(rng, rng.random((50, 4, 3)))
    indexes = rng.integers(0, 50, 3000)
    assert_same(native.pull_rows(x, indexes), x[indexes])
    assert_same(native.pull_rows(x, [2, 0], dims=(0, 1)), x[..., [2, 0]])
    assert_same(native.pull_rows(x, [199, 5], dims=2), x.reshape(200, 1, 3)[[199, 5]])
    want = x[::-1].copy()
    assert_same(native.pull_rows(x, range(49, -1, -1), out=x), want)


@pytest.mark.parametrize("op", range(7))
def test_scatter_update_applies_repeats_in_order(rng, op):
    x, updates = scattered(rng, rng.random((5, 37))), scattered(rng, rng.random((12, 37)))
    indexes, want = rng.integers(0, 5, 12), x.copy()
    for index, update in zip(indexes, updates, strict=True):
        want[index] = SCATTER[op](want[index], update)
    native.scatter_update(x, indexes, updates, op=op)
    assert_same(x, want)


def test_shuffle_moves_all_arrays_alike(rng):
    features, labels = scattered(rng, rng.random((40, 3, 2))), np.arange(40)
    swaps, order, before = rng.integers(-5, 40, 40), list(range(40)), features.copy()
    for k, other in enumerate(swaps):
        if other >= 0:
            order[k], order[other] = order[other], order[k]
    native.shuffle([features, labels], swaps)
    assert labels.tolist() == order
    assert_same(features, before[order])


def test_sort_spans_several_axes(rng):
    x = scattered(rng, rng.random((4, 5, 6)))
    want = np.sort(x.transpose(1, 0, 2).reshape(5, 24)).reshape(5, 4, 6).transpose(1, 0, 2)
    native.sort(x, dims=(0, 2))
    assert_same(x, want)
    native.sort(x, descending=True)
    assert_same(x.ravel(), np.sort(want, axis=None)[::-1])


def test_keys_and_values_may_be_columns_of_one_array():
    table = np.array([[3, 30], [1, 10], [2, 20]])
    native.sort_by_key(table[:, 0], table[:, 1])
    assert table.tolist() == [[1, 10], [2, 20], [3, 30]]


def test_average_and_accumulate(rng):
    arrays = [rng.integers(0, 2000, 100).astype(np.float16) for _ in range(64)]
    want = np.mean(arrays, axis=0, dtype=np.float64).astype(np.float16)
    assert_same(native.average(arrays, propagate=True), want)
    assert_same(arrays[7], want)
    assert native.accumulate([[1, 2], [10, 20]], out=np.array([100, 200])).tolist() == [111, 222]


@pytest.mark.parametrize(
    ("attempt", "error", "cause"),
    [
        (
            lambda x: native.pull_rows(np.ones((5, 2)), [0, 1, 5], out=x),
            IndexError,
            "index 5 is out of range",
        ),
        (
            lambda x: native.scatter_update(x, [0, -1], np.ones((2, 2)), op=0),
            IndexError,
            "index -1",
        ),
        (
            lambda x: native.scatter_update(x, [0], np.ones((1, 3)), op=0),
            ValueError,
            r"of shape \[2\]",
        ),
        (
            lambda x: native.scatter_update(x, [0], np.ones((1, 2)), op=7),
            ValueError,
            "unknown scatter op 7",
        ),
        (lambda x: native.shuffle([x], [1, 0, 3]), IndexError, r"map\[2\] is 3"),
        (lambda x: native.shuffle([x, np.ones(2)], [2, 1, 2]), ValueError, "has 2 sub-arrays"),
        (lambda x: native.average([x, np.ones(2)], propagate=True), ValueError, "must be alike"),
        (
            lambda x: native.sort_by_key(x, np.ones(6), descending=True),
            ValueError,
            "the values have shape",
        ),
    ],
)
def test_a_refusal_writes_nothing(attempt, error, cause):
    x = np.arange(6.0).reshape(3, 2)
    with pytest.raises(error, match=cause):
        attempt(x)
    assert x.ravel().tolist() == [0, 1, 2, 3, 4, 5]
