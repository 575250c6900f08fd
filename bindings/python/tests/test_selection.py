"""Indexing by arrays, searching and sets, against NumPy, on each device at hand."""

import numpy as np
import opnum as xp
import pytest
from support import DTYPES, REALS, assert_same, scattered, to_gpu, with_any_threads


@pytest.fixture(params=xp.devices()[:2])
def place(request):
    """Puts values on a device, in a random layout."""
    rng = np.random.default_rng(0)
    if request.param == "cpu":
        return lambda values: xp.asarray(scattered(rng, np.asarray(values)))
    return lambda values: to_gpu(np.asarray(values), rng)


def check(got, want):
    assert_same(got.to_device("cpu"), want)


def few_values(rng, dtype, shape):
    values = rng.integers(-3, 6, shape).astype(dtype)
    if values.dtype.kind == "c":
        values += 1j * rng.integers(0, 2, shape)
    return values


def random_key(rng, shape):
    key, axis, count = [], 0, int(rng.choice([0, 1, 3, 20]))
    while axis < len(shape) and rng.random() < 0.9:
        size, kind = shape[axis], rng.integers(8)
        axis += 1
        if kind < 3 and size > 0:
            picks = [(count,), (2, 1), (1,)][kind]
            key.append(rng.integers(-size, size, picks).astype(rng.choice(["i1", "i4", "i8"])))
        elif kind == 3 and size > 0:
            key.append(int(rng.integers(-size, size)))
        elif kind == 4:
            covered = shape[axis - 1 : axis + rng.integers(2)]
            key.append(rng.random(covered) < 0.5)
            axis += len(covered) - 1
        else:
            key.append(slice(None, None, int(rng.choice([1, -1, 2]))))
        if rng.random() < 0.15:
            key.append([None, True, ...][rng.integers(3 if axis == len(shape) else 2)])
    return tuple(key)


@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "int64", "complex128"])
def test_any_index_reads_and_writes_as_in_numpy(place, dtype):
    rng = np.random.default_rng(list(dtype.encode()))
    for _ in range(200):
        a = few_values(rng, dtype, rng.choice([0, 1, 2, 3, 5, 5, 20], rng.integers(1, 5)))
        key = random_key(rng, a.shape)
        own = tuple(place(item) if isinstance(item, np.ndarray) else item for item in key)
        x = place(a)
        try:
            want = np.asarray(a[key])
        except IndexError:
            with pytest.raises(IndexError):
                x[own]
            continue
        check(x[own], want)
        values = few_values(rng, dtype, want.shape[rng.integers(2) :])
        a[key] = values
        x[own] = place(values)
        check(x, a)


def test_long_selections_use_threads():
    rng = np.random.default_rng(1)
    a = rng.random((700, 300), np.float32)
    x, mask, picks = xp.asarray(a), a < 0.3, rng.integers(-300, 300, 5000)
    for key in (mask, picks, (slice(None), picks), (picks, picks), mask[:, 0]):
        assert_same(with_any_threads(lambda key=key: x[key]), a[key])
    assert_same(with_any_threads(lambda: xp.stack(xp.nonzero(mask))), np.stack(np.nonzero(mask)))
    ordered = np.sort(a[0])
    assert_same(with_any_threads(lambda: xp.searchsorted(ordered, a)), np.searchsorted(ordered, a))


def test_indexes_and_values_are_read_before_anything_is_written(place):
    x = place([2, 0, 1])
    x[x] = x[::-1]
    check(x, np.array([0, 2, 1]))


def test_an_empty_axis_of_a_mask_stands_for_any():
    assert xp.ones((2, 3))[xp.ones((2, 0), dtype=bool)].shape == (0,)


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ([0, 2], "index 2 is out of range for an axis of size 2"),
        (([0], 3), "index 3 is out of range"),
        (np.uint64([2**64 - 1]), "out of range"),
        ([0.5], "not float64"),
        ([True], r"a mask has shape \[1\], but its axes have \[2\]"),
        (([0, 1], [0, 1, 2]), r"\[2\].*\[3\]"),
        (([0], 0, 0), "too many indexes"),
    ],
)
def test_a_bad_index_writes_nothing(place, key, cause):
    x = place(np.ones((2, 3)))
    with pytest.raises(IndexError, match=cause):
        x[key] = 0
    check(x, np.ones((2, 3)))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(), (0,), (1,), (2, 0), (3, 5, 7), (300,)])
def test_sets_and_nonzero(place, dtype, shape):
    rng = np.random.default_rng(len(shape))
    a = few_values(rng, dtype, shape)
    plain = a.astype(np.float32) if dtype == "bfloat16" else a
    x = place(a)
    values, firsts, inverse, counts = np.unique_all(plain)
    wanted = values.astype(dtype), firsts, inverse.reshape(shape), counts
    for got, want in zip(xp.unique_all(x), wanted, strict=True):
        check(got, want)
    check(xp.unique_values(x), wanted[0])
    check(xp.unique_inverse(x).inverse_indices, wanted[2])
    check(xp.unique_counts(x).counts, counts)
    for size in (0, 1, 4):
        members = few_values(rng, dtype, size)
        check(xp.isin(x, place(members)), np.isin(plain, members.astype(plain.dtype)))
    for got, want in zip(xp.nonzero(x), np.nonzero(plain), strict=True) if shape else ():
        check(got, want)


def test_numbers_and_large_integers_match_exactly(place):
    keys = place(np.uint64([2**60, 2**60 + 1, 2**64 - 1]))
    for members in (2**60 + 1, [2**60 + 1, -1]):
        check(xp.isin(keys, members), np.array([False, True, False]))
    check(xp.isin(place([-1, 2**60, 2**60 + 2]), keys), np.array([False, True, False]))
    check(xp.searchsorted(keys, 2**60 + 1), np.array(1))
    check(xp.isin(place(np.float32([0.1])), 0.1), np.array([True]))


def test_values_may_have_leading_axes_of_one(place):
    x = place(np.zeros((3, 2)))
    x[0], x[[2]] = place([[1, 2]]), place([[[3, 4]]])
    check(x, np.float64([[1, 2], [0, 0], [3, 4]]))


def test_nans_are_distinct_and_zeros_are_not(place):
    x = place([np.nan, 0.0, 1, -0.0, np.nan])
    result = xp.unique_all(x)
    check(result.values, np.array([0, 1, np.nan, np.nan]))
    check(result.counts, np.array([2, 1, 1, 1]))
    check(xp.isin(x, [np.nan, -0.0], invert=True), np.array([True, False, True, False, True]))


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(place, dtype, side):
    rng = np.random.default_rng(2)
    for length in (0, 1, 2, 7, 64):
        a, values = few_values(rng, dtype, length), few_values(rng, dtype, (3, 7))
        if "float" in dtype:
            a[:2], values[0, :3] = np.nan, [np.nan, -0.0, np.inf]
        plain = np.float32 if dtype == "bfloat16" else dtype
        order = np.argsort(a.astype(plain))
        want = np.searchsorted(a.astype(plain)[order], values.astype(plain), side)
        check(xp.searchsorted(place(a), place(values), side=side, sorter=place(order)), want)


@pytest.mark.parametrize(
    ("counts", "axis"), [(2, None), (0, 1), ([3], 0), ([2, 0, 1], -1), (np.uint8([0, 0]), 0)]
)
def test_repeat(place, counts, axis):
    a = np.arange(6).reshape(2, 3)
    check(xp.repeat(place(a), place(counts), axis=axis), np.repeat(a, counts, axis))


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: xp.repeat([1, 2], [1, -1]), ValueError, "negative"),
        (lambda: xp.repeat([1, 2], -1), ValueError, "negative"),
        (lambda: xp.repeat([1, 2], [2**62, 2**62]), ValueError, "too many"),
        (lambda: xp.repeat([1, 2], 2**62), ValueError, "too many"),
        (lambda: xp.repeat([1, 2], [1, 2, 3]), ValueError, r"shape \[3\], but there are 2"),
        (lambda: xp.repeat([1, 2], 1.5), TypeError, "integers"),
        (lambda: xp.nonzero(1), ValueError, "one axis"),
        (lambda: xp.searchsorted([[1]], 1), ValueError, r"shape \[1, 1\]"),
        (lambda: xp.searchsorted([1, 2], 1, sorter=[0]), ValueError, "the sorter has shape"),
        (lambda: xp.searchsorted([1j], 1), TypeError, "complex128"),
    ],
)
def test_refusals(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


@pytest.mark.parametrize(
    "index",
    [
        (7, np.array([False, False])),
        (-4, []),
        ([], [2]),
        (np.array([[0], [3]]), np.zeros(0, int)),
        ([7], slice(0)),
        (False, 3),
    ],
)
def test_an_index_is_checked_even_if_nothing_is_selected(index):
    x = xp.ones((3, 2))
    with pytest.raises(IndexError, match="out of range"):
        x[index]
    with pytest.raises(IndexError, match="out of range"):
        x[index] = 0


def test_takes_check_indexes_that_select_nothing():
    assert xp.ones((3, 2))[-3, []].shape == (0,)
    with pytest.raises(IndexError, match="out of range"):
        xp.take(xp.ones((3, 0)), [3], axis=0)
    with pytest.raises(IndexError, match="out of range"):
        xp.take_along_axis(xp.ones((0, 3)), [[3]], axis=1)
