"""Named ops that rearrange, join, split or make arrays."""

import numpy as np
import opnum as xp
import pytest
import scipy.stats
from flat_graph_writer import CODES, ExpressionWriter
from single_node import check, refuse, sample, ways
from support import assert_same

X = sample(2, 3, 4)
Y = sample(2, 3, 4, seed=1)
C_ORDER, F_ORDER = -99, -102


@pytest.mark.parametrize("shape", [[24], [4, 6], [-1, 2], [2, -1, 1, 3], [-1]])
def test_reshape(shape):
    check("reshape", [X], X.reshape(shape), i=shape)
    check("reshape", [X], X.reshape(shape), i=[C_ORDER, *shape])
    check("reshape", [np.asfortranarray(X), shape], X.reshape(shape))
    check("reshape", [X, np.int64(shape)], X.reshape(shape), i=[C_ORDER])


def test_reshape_in_fortran_order():
    check("reshape", [X], X.reshape((4, 6), order="F"), i=[F_ORDER, 4, -1])
    check("reshape", [X, [24]], X.ravel("F"), i=[F_ORDER])


def test_reshape_at_the_edges():
    check("reshape", [X, [6, 4]], X.reshape(6, 4), i=[4, 6])
    check("reshape", [X, -1], X.ravel())
    check("reshape", [[[7]], []], 7)
    check("reshape", [7, [1, 1]], [[7]])
    check("reshape", [X[:0], [5, 0]], np.zeros((5, 0)))
    check("reshape", [X[:0], [-1, 6]], np.zeros((0, 6)))


@pytest.mark.parametrize("shape", [[5, 5], [-1, 5], [-1, -1], [0, 12], [-2, -12], [2**61 + 3, 8]])
def test_reshape_refuses(shape):
    refuse("reshape", [X, np.int64(shape)])


def test_an_empty_array_of_rank_0_is_an_empty_list():
    graph = ExpressionWriter()
    x, nothing = graph.placeholder("x", "float32", [1, 1]), graph.nothing("nothing", "int32")
    graph.op("reshape", x, nothing, name="reshaped")
    graph.op("fill", nothing, 2.5, name="filled", dtype="float32")
    graph.op("reduce_sum", x, nothing, name="summed", op_type=6, bools=[False, True])
    loaded, names = xp.Graph.load(graph.to_bytes()), ["reshaped", "filled", "summed"]
    for optimize in (False, True):
        results = loaded.run({"x": np.float32([[7]])}, names, optimize=optimize)
        assert_same(results["reshaped"], np.float32(7))
        assert_same(results["filled"], np.float32(2.5))
        assert_same(results["summed"], np.float32([[7]]))


@pytest.mark.parametrize("op", ["permute", "transpose"])
def test_permute(op):
    check(op, [X], X.T)
    check(op, [X], X.transpose(1, 2, 0), i=[1, 2, 0])
    check(op, [X], X.transpose(2, 0, 1), i=[-1, 0, -2])
    check(op, [X, [0, 2, 1]], X.transpose(0, 2, 1), i=[1, 2, 0])
    check(op, [X[:0] > 0], X[:0].T > 0)
    refuse(op, [X], i=[0, 1, 1])
    refuse(op, [X], i=[1, 0])
    refuse(op, [X, [0, 1, 3]], xp.OutOfRangeError)


@pytest.mark.parametrize("axis", [0, 1, 3, -1, -4])
def test_expand_dims(axis):
    check("expand_dims", [X], np.expand_dims(X, axis), i=[axis])
    check("expand_dims", [X, axis], np.expand_dims(X, axis))
    check("expand_dims", [X, [2]], np.expand_dims(X, axis), i=[axis])


def test_squeeze_and_flatten():
    x = sample(1, 3, 1, 2, 1)
    check("squeeze", [x], x.squeeze())
    check("squeeze", [x], x.squeeze((0, 4)), i=[0, -1])
    check("squeeze", [x, [2]], x.squeeze(2))
    check("squeeze", [x, [2]], x.squeeze(0), i=[0])
    check("squeeze", [[[7]]], 7)
    check("expand_dims", [7], [7], i=[0])
    for axis, rows in [(0, 1), (1, 2), (2, 6), (-1, 6)]:
        check("flatten_2d", [X], X.reshape(rows, -1), i=[axis])
    refuse("squeeze", [x], xp.OutOfRangeError, i=[5])
    refuse("expand_dims", [X], xp.OutOfRangeError, i=[4])
    refuse("expand_dims", [X])
    refuse("flatten_2d", [X], xp.OutOfRangeError, i=[5])


@pytest.mark.parametrize("axis", [0, 1, 2, -1])
def test_concat(axis):
    parts = [X, Y.take([0], axis), Y.take([], axis), Y]
    check("concat", parts, np.concatenate(parts, axis), i=[axis])
    check("concat", [*parts, axis], np.concatenate(parts, axis), b=[True])
    check("concat", [X, [axis]], X, b=[True])


def test_concat_at_the_edges():
    check("concat", [[1], [], [2, 3]], [1, 2, 3], i=[0], b=[False])
    check("concat", [4, [5, 6]], [4, 5, 6], i=[0])
    check("concat", [X[:0], Y[:0]], np.zeros((0, 6, 4)), i=[1])
    refuse("concat", [X, Y[:, :2]], i=[0])
    refuse("concat", [X, Y[0]], i=[0])
    refuse("concat", [X, Y], xp.OutOfRangeError, i=[3])


@pytest.mark.parametrize(("stack", "unstack"), [("stack", "unstack"), ("pack", "unpack")])
def test_stack_and_unstack(stack, unstack):
    check(stack, [X, Y], np.stack([X, Y]))
    check(stack, [4, 5, 6], [4, 5, 6])
    check(stack, [X[:0]], X[None, :0])
    for axis in (1, 3, -1, -2):
        check(stack, [X, Y, X], np.stack([X, Y, X], axis), i=[axis])
    for axis in (0, 1, -1):
        check(unstack, [X], tuple(np.moveaxis(X, axis, 0)), i=[axis])
    check(unstack, [[4, 5, 6]], (4, 5, 6))
    refuse(stack, [X, Y[:1]])
    refuse(stack, [X, Y], xp.OutOfRangeError, i=[4])
    refuse(unstack, [X], xp.OutOfRangeError, i=[3], outputs=2)


def test_split():
    check("split", [X], tuple(np.split(X, 2)), i=[2])
    check("split", [X], tuple(np.split(X, 3, 1)), i=[3, 1])
    check("split", [X], (X,), i=[1, -1])
    check("split", [X, 2], tuple(np.split(X, 2, 2)), i=[2])
    check("split", [-1, X], tuple(np.split(X, 4, 2)), i=[4])
    check("split", [0, X], tuple(np.split(X, 2, 2)), i=[2, 2])
    check("split", [0, [1, 2, 3, 4]], ([1, 2], [3, 4]), i=[2])
    refuse("split", [X], i=[2, 1], outputs=2)
    refuse("split", [X], i=[0])
    refuse("split", [X])
    refuse("split", [X], xp.OutOfRangeError, i=[2, 3], outputs=2)


def test_split_v():
    check("split_v", [X, [1, 2]], tuple(np.split(X, [1], 1)), i=[1])
    check("split_v", [X, [3, 0, 1], -1], tuple(np.split(X, [3, 3], 2)))
    check("split_v", [X, [1, 1], 2], tuple(np.split(X, 2)), i=[0])
    refuse("split_v", [X, [2, 2]], i=[1], outputs=2)
    refuse("split_v", [X, [5, -2]], i=[1], outputs=2)


def test_tile():
    check("tile", [X], np.tile(X, [2, 1, 3]), i=[2, 1, 3])
    check("tile", [X, [1, 2, 2]], np.tile(X, [1, 2, 2]))
    check("tile", [X, [1, 2, 2]], np.tile(X, [1, 2, 2]), i=[5])
    check("tile", [X, [1, 2, 2]], np.tile(X, [2, 1, 1]), i=[2, 1, 1])
    check("tile", [X, [1, 0, 1]], X[:, :0])
    check("tile", [[1, 2], 2], [1, 2, 1, 2])
    refuse("tile", [X, [1, -1, 1]])
    refuse("tile", [X])


@pytest.mark.parametrize(("mode", "name"), list(enumerate(["constant", "reflect", "symmetric"])))
def test_pad(mode, name):
    for widths in ([[1, 0], [2, 1], [0, 3]], [[0, 0]] * 3, [[1, 1], [2, 2], [3, 3]]):
        check("pad", [X, widths], np.pad(X, widths, name), i=[mode])
    row = np.int64([1, 2, 3])
    check("pad", [row, np.int64([[2, 1]])], np.pad(row, (2, 1), name), i=[mode])
    refuse("pad", [X, [[1, 1]] * 2], i=[mode])


def test_pad_values_and_limits():
    widths = [[0, 1], [1, 0], [2, 2]]
    want = np.pad(X, widths, constant_values=1.5)
    check("pad", [X, widths], want, i=[0], t=[1.5])
    check("pad", [X, widths, 1.5], want, i=[0], t=[9])
    check("pad", [X, widths, [1.5]], want, i=[0])
    check("pad", [X[:0], widths], np.zeros((1, 4, 8)), i=[0])
    check("pad", [[1, 2], [[2, 2]]], [2, 1, 1, 2, 2, 1], i=[2])
    refuse("pad", [[1.0, 2.0], [[2, 0]]], i=[1])
    refuse("pad", [[1.0, 2.0], [[0, 3]]], i=[2])
    refuse("pad", [X, widths], i=[3])


@pytest.mark.parametrize("op", ["reverse", "reverse_v2"])
def test_reverse(op):
    check(op, [X], X[::-1], i=[0])
    check(op, [X], X[:, ::-1, ::-1], i=[1, -1])
    check(op, [X, [0, 2]], X[::-1, :, ::-1], i=[1])
    check(op, [X[:0], 0], X[:0])
    refuse(op, [X], xp.OutOfRangeError, i=[3])


def test_broadcast_to_and_diag():
    check("broadcast_to", [X[:, :1], [5, 2, 3, 4]], np.broadcast_to(X[:, :1], (5, 2, 3, 4)))
    check("broadcast_to", [7, 3], [7, 7, 7])
    check("broadcast_to", [X[:1], [0, 3, 4]], X[:0])
    check("diag", [X[0, 0]], np.diag(X[0, 0]))
    check("diag", [[7]], [[7]])
    refuse("broadcast_to", [X, [2, 3, 5]])
    refuse("broadcast_to", [X, [3, 4]])


@pytest.mark.parametrize("x", [X, X[:0], np.array(True)])
def test_measures(x):
    check("shape_of", [x], np.int64(x.shape))
    check("shape", [x], np.int32(x.shape), i=[CODES["int32"]])
    check("shape_of", [x], np.int32(x.shape), is_dtype_open=True)
    check("size", [x], np.int64(x.size), is_dtype_open=True)
    check("size", [x], np.int32(x.size), is_dtype_open=True)
    check("rank", [x], np.int32(x.ndim), is_dtype_open=True)
    for axis in range(-x.ndim, x.ndim):
        check("size_at", [x], np.int64(x.shape[axis]), i=[axis], is_dtype_open=True)
    refuse("size_at", [x], xp.OutOfRangeError, i=[3], dtype="int64")


@pytest.mark.parametrize("x", [X, X[:0], np.float16([np.nan, np.inf]), np.int64(5), X > 0])
def test_zeros_and_ones(x):
    check("zeros_as", [x], np.zeros_like(x))
    check("zeroslike", [x], np.zeros_like(x))
    check("ones_as", [x], np.ones_like(x))


def test_fill():
    check("fill", [[2, 3], np.float64(0.1)], np.full((2, 3), 0.1))
    check("fill", [[2], np.int64([2**60 + 1])], np.full(2, 2**60 + 1))
    check("fill", [2, True], [True, True])
    check("fill", [[2], 1.5], [1.5, 1.5], t=[9])
    check("fill", [[2, 0], 1.5], np.zeros((2, 0), np.float32))
    check("fill", [[], 1.5], 1.5)
    check("fill", [[2]], [1.5, 1.5], t=[1.5], i=[9], is_dtype_open=True)
    check("fill", [[2]], [7, 7], i=[7], is_dtype_open=True)
    refuse("fill", [[2, -3], 1.5])
    refuse("fill", [[2]])
    refuse("fill", [np.int64([2**40, 2**40]), 1.5], (ValueError, MemoryError))


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "bool"])
def test_create(dtype):
    check("create", [[2, 3]], np.zeros((2, 3), dtype), i=[ord("c"), CODES[dtype]])
    check("create", [4], np.zeros(4, dtype), i=[ord("f"), CODES[dtype]], b=[True])
    for way, run in ways("create", [[2, 3]], [dtype], i=[ord("c"), CODES[dtype]], b=[False]):
        assert [(each.shape, each.dtype.name) for each in run()] == [((2, 3), dtype)], way


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "int64", "uint8"])
def test_min_max_datatype(dtype):
    limits = np.finfo(dtype) if "float" in dtype else np.iinfo(dtype)
    check("min_max_datatype", [], np.array(limits.min, dtype), i=[CODES[dtype], 0], tolerance=0)
    check("min_max_datatype", [], np.array(limits.max, dtype), i=[CODES[dtype], 1], tolerance=0)


@pytest.mark.parametrize(
    "bounds", [[5], [2, 6], [1, 10, 3], [1, 11, 3], [5, -4, -2], [3, 3], [0.5, 2.0, 0.25], [2.5]]
)
def test_range(bounds):
    is_float = isinstance(bounds[0], float)
    want = np.arange(*bounds, dtype=np.float32 if is_float else np.int32)
    check("range", bounds, want)
    check("range", [[each] for each in bounds], want)
    check("range", [], want, **{"t" if is_float else "i": bounds}, is_dtype_open=True)


def test_range_at_the_edges():
    big = 2**60
    check("range", [np.int64(big), np.int64(big + 3)], big + np.arange(3))
    refuse("range", [0, 5, 0], dtype="int32")
    refuse("range", [0.0, np.nan, 1.0])
    refuse("range", [])


@pytest.mark.parametrize(("start", "stop", "count"), [(1.0, 5.0, 5), (2.0, -1.0, 8), (3.0, 9.0, 1)])
def test_lin_space(start, stop, count):
    want = np.linspace(start, stop, count)
    check("lin_space", [start, stop, count], want)
    check("lin_space", [np.float64(start), np.float64(stop), [count]], want)
    check("lin_space", [], want, t=[start, stop], i=[count], dtype="float32", is_dtype_open=True)
    refuse("lin_space", [start, stop, -count])


@pytest.mark.parametrize(
    ("bounds", "arguments", "dtype", "low", "high"),
    [
        ([], {"t": [0, 1]}, "float32", 0, 1),
        ([], {"t": [-2, 3], "i": [CODES["float64"], 17]}, "float64", -2, 3),
        ([4.0, 6.0], {"t": [0, 1], "i": [CODES["float32"]]}, "float32", 4, 6),
        ([], {"i": [CODES["float32"]]}, "float32", 0, float(np.finfo(np.float32).max)),
    ],
)
def test_randomuniform(bounds, arguments, dtype, low, high):
    for way, run in ways("randomuniform", [[50, 40], *bounds], [dtype], **arguments):
        (got,) = run()
        assert (got.shape, got.dtype.name) == ((50, 40), dtype), way
        assert low <= got.min() <= got.max() <= high, way
        # These runs have no seed, so the bound is one that chance does not reach.
        units = (got.ravel().astype(float) - low) / (high - low)
        assert scipy.stats.kstest(units, "uniform", method="asymp").statistic < 0.1, way


@pytest.mark.parametrize(
    ("start", "limit", "step", "count"),
    [(1, 1.3, 0.1, 3), (0, 2.1, 0.3, 7), (0, 1, 0.01, 100), (1.3, 1, -0.1, 3), (5, 0, -2, 3)],
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_float_range_stops_before_its_limit(start, limit, step, count, dtype):
    want = start + step * np.arange(count, dtype=float)
    check("range", [np.array(each, dtype) for each in (start, limit, step)], want)
    check("range", [], want, dtype=dtype, t=[start, limit, step], d=[dtype])


def test_squeeze_leaves_a_longer_axis():
    check("squeeze", [sample(2, 1, 3)], sample(2, 1, 3)[:, 0], i=[0, 1])


@pytest.mark.parametrize(("shape", "want"), [([2, 0, -1], (2, 0, 1)), ([0, -1], (0, 2))])
def test_reshape_infers_a_size_beside_zero(shape, want):
    check("reshape", [sample(1, 2, 0), shape], np.zeros(want, np.float32))
