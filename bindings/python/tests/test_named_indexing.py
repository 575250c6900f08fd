"""Named ops that pick or place elements."""

import numpy as np
import opnum as xp
import pytest
from single_node import check, refuse, sample

X = sample(4, 5, 6)
Y = sample(4, 5, 6, seed=1)


@pytest.mark.parametrize(
    ("begin", "size", "want"),
    [
        ([1, 0, 2], [2, 5, 3], X[1:3, :, 2:5]),
        ([3, 1, 0], [-1, -1, 1], X[3:, 1:, :1]),
        ([0, 0, 0], [-1, -1, -1], X),
        ([0, 2, 0], [4, 0, 6], X[:, :0]),
    ],
)
def test_slice(begin, size, want):
    check("slice", [X, begin, size], want)
    check("slice", [X], want, i=begin + size)


def test_slice_refuses():
    refuse("slice", [X, [0, 0, 4], [1, 1, 3]])
    refuse("slice", [X, [0, 0, 7], [1, 1, -1]])
    refuse("slice", [X, [0, 0, 0], [1, 1, -2]])
    refuse("slice", [X, [0, 0], [1, 1, 1]])
    refuse("slice", [X], i=[0, 0, 0, 1])


def encode(key):
    """A NumPy index as strided_slice's masks, begins, ends and strides."""
    masks = dict.fromkeys(["begin", "ellipsis", "end", "new", "shrink"], 0)
    bounds = []
    for position, part in enumerate(key):
        if isinstance(part, slice):
            masks["begin"] |= (part.start is None) << position
            masks["end"] |= (part.stop is None) << position
            # A masked bound must be ignored, so it gets a value that would show.
            given = [1 if each is None else each for each in (part.start, part.stop, part.step)]
            bounds.append(given)
        elif isinstance(part, int):
            masks["shrink"] |= 1 << position
            bounds.append([part, part + 1, 1])
        else:
            masks["new" if part is None else "ellipsis"] |= 1 << position
            bounds.append([0, 0, 1])
    return list(masks.values()), *map(list, zip(*bounds, strict=True))


@pytest.mark.parametrize(
    "key",
    [
        np.s_[1:3, 0:5, 2:4],
        np.s_[1:3,],
        np.s_[:2, 3:],
        np.s_[::2, 1::3, :5:4],
        np.s_[::-1, 3:0:-1, :1:-2],
        np.s_[-3:-1, -2:, :-4],
        np.s_[-100:100, 100:-100:-1],
        np.s_[2:2, 4:1],
        np.s_[1,],
        np.s_[-1, :, 2],
        np.s_[3, -5, 0],
        np.s_[..., 1],
        np.s_[1:, ..., ::2],
        np.s_[0, 1:, ..., 2:],
        np.s_[None, 1:3],
        np.s_[:, None, 2, None],
        np.s_[..., None],
        np.s_[None, ..., None, -2],
    ],
    ids=str,
)
def test_strided_slice(key):
    masks, begin, end, strides = encode(key)
    check("strided_slice", [X, begin, end, strides], X[key], i=masks)
    check("stridedslice", [X], X[key], i=masks + begin + end + strides)
    if set(strides) == {1}:
        check("strided_slice", [X, np.int64(begin), np.int64(end)], X[key], i=masks)


def test_strided_slice_at_the_edges():
    plain, shrink = [0] * 5, [0, 0, 0, 0, 1]
    check("strided_slice", [[7, 8, 9], [1], [2], [1]], 8, i=shrink)
    check("strided_slice", [[7, 8, 9], 1, 3, 1], [8, 9], i=plain)
    # ONNX writes "to the end" as the largest or smallest int64.
    check("strided_slice", [X, *np.int64([[1], [2**63 - 1], [2]])], X[1::2], i=plain)
    check("strided_slice", [X, *np.int64([[-1], [-(2**63)], [-1]])], X[::-1], i=plain)
    refuse("strided_slice", [X, [0], [2], [0]], i=plain)
    refuse("strided_slice", [X, [0] * 4, [1] * 4, [1] * 4], i=plain)
    refuse("strided_slice", [X, [0, 0], [1], [1]], i=plain)
    refuse("strided_slice", [X, [0, 0], [1, 1], [1, 1]], i=[0, 3, 0, 0, 0])
    refuse("strided_slice", [X, [4], [5], [1]], xp.OutOfRangeError, i=shrink)


@pytest.mark.parametrize("indices", [2, [3], [3, 0, 3], [[0, 1], [2, 0]], []], ids=str)
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_gather(indices, axis):
    want = X.take(np.int64(indices), axis)
    check("gather", [X, indices], want, i=[axis])
    check("gather", [X, np.int64(indices), axis], want, i=[1])


def test_gather_arguments():
    check("gather", [X, [1, 1]], X[[1, 1]])
    check("gather", [X, [1, 0], [2]], X[..., [1, 0]])
    check("gather", [X], X[:, [4, 0, 2]], i=[1, 4, 0, 2])
    check("gather", [np.int64([7, 8, 9]), 2], np.int64(9))
    refuse("gather", [X, [0, 4]], xp.OutOfRangeError)
    refuse("gather", [X, [-5]], xp.OutOfRangeError)
    refuse("gather", [X, np.int64([2**32])], xp.OutOfRangeError)
    refuse("gather", [X[:0], [0]], xp.OutOfRangeError)
    refuse("gather", [X, [0]], xp.OutOfRangeError, i=[3])
    refuse("gather", [X])


ADDRESSES = [
    np.int32([[3], [0]]),
    np.int64([[3, 4], [0, 1], [2, 2]]),
    np.int32([[[3, 4, 5], [0, 0, 0]], [[1, 2, 3], [3, 2, 1]]]),
    np.int32([1, 2]),
    np.zeros((0, 2), np.int32),
]


@pytest.mark.parametrize("indices", ADDRESSES)
def test_gather_nd_and_scatter_nd_update(indices):
    key = tuple(np.moveaxis(indices, -1, 0))
    check("gather_nd", [X, indices], X[key])
    want = X.copy()
    want[key] = Y[key]
    check("scatter_nd_update", [X, indices, Y[key]], want)


def test_the_last_update_wins():
    check("scatter_nd_update", [[0, 0, 0], [[1], [2], [1]], [7, 8, 9]], [0, 9, 8])


def test_addresses_are_checked():
    refuse("gather_nd", [X, [[0, 5]]], xp.OutOfRangeError)
    refuse("gather_nd", [X, [[0, 0, 0, 0]]])
    refuse("scatter_nd_update", [X, [[0, 5]], Y[0, :1]], xp.OutOfRangeError)
    refuse("scatter_nd_update", [X, [[0, 1]], Y[0, :2]])


@pytest.mark.parametrize("axis", [-1, 0, 1, 2])
def test_onehot(axis):
    indices = np.int32([[0, 3, 1], [2, -1, 4]])
    hot = np.moveaxis(indices[..., None] == np.arange(4), -1, axis)
    valued = np.where(hot, 5, -0.5).astype(np.float32)
    check("onehot", [indices], hot.astype(np.float32), i=[axis, 4])
    check("onehot", [indices], valued, i=[axis, 4], t=[5, -0.5])
    check("onehot", [indices, 4, 5.0, -0.5], valued, i=[axis])
    check("onehot", [indices, [4], 5.0], hot * np.float32(5), i=[axis])
    check("onehot", [np.int64(indices)], hot.astype(np.int32), i=[axis, 4], d=["int32"])


def test_onehot_at_the_edges():
    check("onehot", [1, 3], [0.0, 1.0, 0.0])
    check("onehot", [[], 3], np.zeros((0, 3), np.float32))
    refuse("onehot", [[1]], i=[-1, -3])
    refuse("onehot", [[1]], xp.OutOfRangeError, i=[2, 3])
    refuse("onehot", [[1]])


@pytest.mark.parametrize("op", ["select", "Where", "where_np"])
def test_choosing(op):
    check(op, [X > Y, X, Y], np.maximum(X, Y))
    check(op, [[True, False], np.int64([1, 2]), np.int64([3, 4])], np.int64([1, 4]))
    check(op, [[True, False], [1.0, np.nan], [np.inf, 2.0]], [1.0, 2.0])
    check(op, [False, 1.0, 2.0], 2.0)
    check(op, [X[:0] > 0, X[:0], Y[:0]], X[:0])
    refuse(op, [X > 0, X, Y[:3]])


@pytest.mark.parametrize("op", ["select", "Where"])
def test_a_vector_picks_rows(op):
    # In a square matrix NumPy's rule would pick columns.
    rows, x, y = np.array([True, False, False, True]), X[:, 0, :4], Y[:, 0, :4]
    check(op, [rows, x, y], np.where(rows[:, None], x, y))
    check(op, [rows, X, Y], np.where(rows[:, None, None], X, Y))


@pytest.mark.parametrize("mask", [X > 1, X[0, 0] > 0, X[0] > 9, X[0] < 9, X[:0] > 0])
def test_coordinates(mask):
    check("Where", [mask], np.argwhere(mask), is_dtype_open=True)
    check("where_np", [mask], np.nonzero(mask), is_dtype_open=True)


def test_compat_sparse_to_dense():
    op, indices = "compat_sparse_to_dense", np.int64([[0, 1], [1, 2]])
    check(op, [indices, np.int64([2, 3]), [1.5, 2.5]], [[0, 1.5, 0], [0, 0, 2.5]])
    check(op, [indices, np.int64([2, 3]), [4, 5], -1], [[-1, 4, -1], [-1, -1, 5]])
    check(op, [[[2]], 3, np.int64([2**62 + 1]), np.int64([1])], np.int64([1, 1, 2**62 + 1]))
    refuse(op, [indices, [2, 2], [1.5, 2.5]], xp.OutOfRangeError)
    refuse(op, [indices, [2, 3], [1.5, 2.5, 3.5]])
    refuse(op, [indices, [6], [1.5, 2.5]])


@pytest.mark.parametrize("op", ["select", "Where"])
def test_a_row_of_conditions_picks_rows_too(op):
    x = np.float32([[1, 2], [3, 4]])
    check(op, [np.array([[True, False]]), x, -x], np.float32([[1, 2], [-3, -4]]))


def test_a_setting_given_twice_is_read_where_nd4j_reads_it():
    x = np.float32([0, 1, 2, 3])
    check("strided_slice", [x, [1], [3], [1]], x[::2], i=[0, 0, 0, 0, 0, 0, 4, 2])
    check("slice", [x, [1], [2]], x[1:3], i=[0, 1])
    check("onehot", [[1], 3], np.float32([[0, 1]]), i=[-1, 2])
    check("onehot", [[1], 3, 5.0], np.float32([[0, 5, 0]]), t=[7, 8])
