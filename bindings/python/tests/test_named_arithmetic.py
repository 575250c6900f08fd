"""Element-wise named ops and matrix products."""

import itertools

import numpy as np
import opnum as xp
import pytest
import scipy.special
from flat_graph_writer import CODES
from single_node import check, refuse, sample, ways, wide
from support import FLOATS, INTEGERS, REALS

X = sample(3, 4, low=-3, high=8)
Y = sample(3, 4, low=1, high=2, seed=1)
EXACT_ON_INTEGERS = {
    "add": np.add,
    "subtract": np.subtract,
    "sub": np.subtract,
    "multiply": np.multiply,
    "reversesubtract": lambda x, y: y - x,
    "squaredsubtract": lambda x, y: (x - y) ** 2,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "floordiv": np.floor_divide,
    "floormod": np.mod,
    "mod": np.mod,
}
COMPARISONS = {
    "equals": np.equal,
    "not_equals": np.not_equal,
    "less": np.less,
    "less_equal": np.less_equal,
    "greater": np.greater,
    "greater_equal": np.greater_equal,
}
BINARY = {
    **EXACT_ON_INTEGERS,
    **COMPARISONS,
    "divide": np.divide,
    "realdiv": np.divide,
    "reversedivide": lambda x, y: y / x,
    "truncatediv": lambda x, y: np.trunc(x / y),
    "tf_atan2": np.arctan2,
}


@pytest.mark.parametrize("op", BINARY)
def test_binary_ops_broadcast(op):
    for x, y in [
        (X, Y),
        (X, -Y[0]),
        (X[:, :1], Y[:2, None]),
        (X[0, 0], Y),
        (wide(X), wide(Y[:1, :1])),
        (X[0, 0], Y[0, 0]),
        (X[:0], Y[0]),
    ]:
        check(op, [x, y], BINARY[op](wide(x), wide(y)))
    refuse(op, [X, Y.T])
    refuse(op, [X])


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("op", [*EXACT_ON_INTEGERS, *COMPARISONS])
def test_binary_ops_on_integers(op, dtype):
    x, y = np.array([[-7], [-2], [0], [3], [2**24 + 1]], dtype), np.array([-2, 3, 7], dtype)
    check(op, [x, y], BINARY[op](x, y))


@pytest.mark.parametrize("dtype", [*INTEGERS, *FLOATS])
def test_every_dtype_adds(dtype):
    x, y = sample(2, 5, low=0, high=60, dtype=dtype), sample(5, low=0, high=60, dtype=dtype)
    check("add", [x, y], x + y)


def test_integers_wrap_and_never_trap():
    check("add", [np.int8([127, -128]), np.int8([1, -1])], np.int8([-128, 127]))
    for op in ("divide", "truncatediv"):
        check(op, [[7, -7, 5, -(2**31)], [2, 2, 0, -1]], [3, -3, 0, -(2**31)])
    check("floordiv", [[5, -5], 0], [0, 0])


def test_results_have_the_first_inputs_dtype():
    check("add", [X, wide(Y)], X + Y)
    check("multiply", [wide(X), Y], wide(X) * Y)
    check("multiply", [X, 3], X * 3)
    check("add", [np.int64([1, -2]), np.float64([10, 20])], np.int64([11, 18]))


def test_nan_wins_in_maximum_and_minimum():
    x, y = [np.nan, 1, 2], [0, np.nan, 3]
    check("maximum", [x, y], [np.nan, np.nan, 3])
    check("minimum", [x, y], [np.nan, np.nan, 2])


def test_pow():
    check("Pow", [Y, X], wide(Y) ** X)
    check("Pow", [X, 3.0], wide(X) ** 3)
    check("Pow", [np.int64([3, -2]), np.int64([30, 5])], np.int64([3**30, -32]))


def test_boolean_ops():
    x, y = np.array([[False], [True]]), np.array([False, True])
    check("boolean_and", [x, y], x & y)
    check("boolean_or", [x, y], x | y)
    check("boolean_xor", [x, y], x ^ y)
    check("boolean_not", [x], ~x)


@pytest.mark.parametrize("op", ["mergeadd", "mergesum"])
def test_mergeadd(op):
    check(op, [X], X)
    check(op, [X, Y, X, X], 3 * X + Y)
    check(op, [[1, 2], [30, 40]], [31, 42])
    refuse(op, [X, Y.T])
    refuse(op, [])


def test_assign():
    check("assign", [X, Y], Y)
    check("assign", [X, Y[0]], np.broadcast_to(Y[0], X.shape))
    check("assign", [X, 7], np.full_like(X, 7))
    check("assign", [np.int64([0, 0]), [1.75, -2.5]], np.int64([1, -2]))
    refuse("assign", [X, Y.T])


@pytest.mark.parametrize("dtype", REALS)
def test_identity(dtype):
    x = sample(3, 4, low=0, high=100, dtype=dtype)
    check("identity", [x], x, tolerance=0)


def test_copies():
    check("identity", [X[:0]], X[:0])
    check("stop_gradient", [np.asfortranarray(X)], X)
    check("identity_n", [X, [1, 2], True], (X, [1, 2], True))


def test_betainc():
    a, b = sample(7, low=0.1, high=9), sample(7, low=0.1, high=9, seed=1)
    x = np.linspace(0, 1, 7, dtype=np.float32)
    want = scipy.special.betainc(wide(a), wide(b), wide(x))
    check("betainc", [a, b, x], want)
    check("betainc", [wide(a), wide(b), wide(x)], want)
    refuse("betainc", [a, b, x[:3]])


@pytest.mark.parametrize("op", ["clipbyvalue", "ClipByValue"])
def test_clipbyvalue(op):
    check(op, [X], np.clip(X, -1, 2.5), t=[-1, 2.5])
    check(op, [X, -1.0, 2.5], np.clip(X, -1, 2.5))
    check(op, [X, [0.0], [6.0]], np.clip(X, 0, 6))
    check(op, [[-5, 1, 9], 0, 6], [0, 1, 6])
    refuse(op, [X])


@pytest.mark.parametrize("dtype", REALS)
def test_cast(dtype):
    x = np.float32([0, 1, 2.75, 100.5])
    check("cast", [x], x.astype(dtype), i=[CODES[dtype]], dtype=dtype, tolerance=0)
    check("cast", [x.astype(dtype)], wide(x.astype(dtype)), i=[CODES["float64"]], dtype="float64")


def test_cast_saturates_floats_and_wraps_integers():
    check("cast", [[np.nan, 1e9, -1e9, -1.9]], np.int8([0, 127, -128, -1]), i=[CODES["int8"]])
    check("cast", [[257, -1]], np.uint8([1, 255]), i=[CODES["uint8"]])
    refuse("cast", [X], (TypeError, ValueError), i=[99])


def flipped(array, is_flipped):
    return np.ascontiguousarray(array.swapaxes(-1, -2)) if is_flipped else array


@pytest.mark.parametrize("batch", [(), (2,), (2, 3)])
@pytest.mark.parametrize("flags", list(itertools.product([0, 1], repeat=3)))
def test_matmul_transposes(batch, flags):
    a, b = sample(*batch, 3, 5), sample(*batch, 5, 4)
    want = flipped(wide(a) @ b, flags[2])
    check("matmul", [flipped(a, flags[0]), flipped(b, flags[1])], want, i=flags)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5,), (5, 4)),
        ((3, 5), (5,)),
        ((5,), (5,)),
        ((1, 70), (70, 33)),
        ((37, 19), (19, 1)),
        ((41, 23), (23, 50)),
        ((0, 5), (5, 4)),
        ((3, 0), (0, 4)),
    ],
)
def test_matmul_shapes(left, right):
    a, b = sample(*left), sample(*right, seed=1)
    check("mmul", [a, b], wide(a) @ wide(b), tolerance=5e-5)


@pytest.mark.parametrize("dtype", [*FLOATS, "int32"])
def test_matmul_dtypes(dtype):
    a, b = sample(3, 5, dtype=dtype), sample(5, 4, dtype=dtype)
    check("matmul", [a, b], (wide(a) @ wide(b)).astype(dtype))


def test_matmul_arguments():
    check("matmul", [X, Y], wide(X).T @ Y, i=[1])
    check("matmul", [X, Y], -2.5 * wide(X) @ Y.T, i=[0, 1], t=[-2.5, 0])
    refuse("matmul", [X, Y])
    refuse("matmul", [sample(2, 3, 4), sample(3, 4, 5)])


@pytest.mark.parametrize("op", ["tensormmul", "tensordot"])
def test_tensormmul(op):
    a, b = sample(2, 3, 4), sample(4, 5, 3)
    check(op, [a, b], np.tensordot(wide(a), b, 1), i=[1, 2, 1, 0])
    check(op, [a, b], np.tensordot(wide(a), b, ([2, 1], [0, 2])), i=[2, 2, 1, 2, 0, 2])
    check(op, [a, b], np.tensordot(wide(a), b, ([1], [2])), i=[1, -2, 1, -1])
    check(op, [X, Y], np.sum(wide(X) * Y), i=[2, 0, 1, 2, 0, 1])
    check(op, [X, Y[0]], np.multiply.outer(X, Y[0]), i=[0, 0])
    refuse(op, [a, b], i=[1, 0, 1, 0])
    refuse(op, [a, b], i=[5, 2, 1, 0])
    refuse(op, [a, b], xp.OutOfRangeError, i=[1, 3, 1, 0])


def test_xw_plus_b():
    w, bias = sample(4, 5), sample(5)
    want = wide(X) @ w + bias
    check("xw_plus_b", [X, w, bias], want)
    check("xw_plus_b", [wide(X), wide(w), wide(bias)], want, i=[0])
    check("xw_plus_b", [X, flipped(w, True), bias], want, i=[1])
    check("xw_plus_b", [X[:0], w, bias], want[:0])
    refuse("xw_plus_b", [X, w, bias[:3]])
    refuse("xw_plus_b", [X, w[:3], bias])


def test_biasadd():
    x, bias = sample(2, 3, 4, 3), sample(3)
    check("biasadd", [x, bias], x + bias)
    check("biasadd", [x, bias], x + bias, b=[False])
    check("biasadd", [x, bias], x + bias[:, None, None], b=[True])
    check("biasadd", [X, Y[0]], X + Y[0], b=[True])
    refuse("biasadd", [X, bias])


@pytest.mark.parametrize("dtype", FLOATS)
def test_activations(dtype):
    x = X.astype(dtype)
    exact = wide(x)
    check("relu", [x], np.maximum(exact, 0))
    check("relu", [x], np.maximum(exact, 1.5), t=[1.5])
    check("relu6", [x], np.clip(exact, 0, 6))
    check("relu6", [x], np.clip(exact, 1, 6), t=[1])
    check("lrelu", [x], np.where(exact < 0, exact / 100, exact))
    check("lrelu", [x], np.where(exact < 0, exact * 1.5, exact), t=[1.5])
    check("elu", [x], np.where(exact < 0, np.expm1(exact), exact))
    check("elu", [x], np.where(exact < 0, np.expm1(exact) / 2, exact), t=[0.5])


@pytest.mark.parametrize(
    ("shape", "shared"), [((3, 4, 5), []), ((3, 1, 1), [2, 3]), ((1, 1, 5), [1, 2])]
)
def test_prelu(shape, shared):
    x, alpha = sample(2, 3, 4, 5), sample(*shape)
    want = np.where(x < 0, alpha * x, x)
    check("prelu", [x, alpha], want, i=shared)
    check("prelu", [x, alpha.ravel()], want, i=shared)
    refuse("prelu", [x, sample(7)], i=shared)


def test_a_false_assert():
    refuse("Assert", [False], dtype="bool")


def test_unknown_ops():
    for way, run in ways("mystery", [X], ["float32"]):
        error = ValueError if way == "native.call" else NotImplementedError
        with pytest.raises(error, match="mystery"):
            run()


@pytest.mark.parametrize(("axis", "want"), [(-1, [1, 2, 1, 2]), (0, [1, 1, 2, 2])])
def test_prelu_counts_shared_axes_as_nd4j_does(axis, want):
    inputs = [-np.ones((1, 2, 2), np.float32), [1.0, 2.0]]
    check("prelu", inputs, -np.float32(want).reshape(1, 2, 2), i=[axis])
    refuse("prelu", inputs, i=[-2])


def test_a_comparison_never_wraps_or_truncates_an_operand():
    small = np.int8([1, 2])
    refuse("equals", [small, np.int32([257, 2])], TypeError, dtype="bool")
    refuse("less", [small, np.float32([1.5, 2])], TypeError, dtype="bool")
    check("equals", [small, np.int32(257)], [False, False])
    check("less", [small, np.float32(1.5)], [True, False])
    check("equals", [np.int32([257, 2]), small], [False, True])
    check("equals", [np.float32([0.1, 2]), np.float64(0.1)], [True, False])


def test_boolean_ops_of_integers_are_bitwise():
    x, y = np.int32([1, 2, 0]), np.int32([2, 2, 0])
    check("boolean_and", [x, y], x & y)
    check("boolean_or", [x, y], x | y)
    check("boolean_xor", [x, y], x ^ y)


def test_cast_by_a_dtype_argument():
    check("cast", [[1.5, -2.5]], np.int32([1, -2]), d=["int32"])


def test_clipbyvalue_between_arrays():
    x, low, high = sample(3, 4), sample(4, high=0), sample(3, 1, low=0)
    check("ClipByValue", [x, low, high], np.clip(x, low, high))
    refuse("ClipByValue", [x[0], low, high])


def test_assign_broadcasts_both_ways():
    check("assign", [sample(2, 1), sample(3)], np.tile(sample(3), (2, 1)))


@pytest.mark.parametrize(
    "surplus", [{"floats": [2]}, {"integers": [0, 1]}, {"bools": [True]}, {"dtypes": ["float64"]}]
)
def test_an_argument_that_an_op_lacks_is_refused(surplus):
    def call(x):
        return xp.native.call("softmax", x, **surplus)

    for way in (call, xp.fuse(call)):
        with pytest.raises(ValueError, match=r"softmax.*it takes (no|at most 1) \w+ argument"):
            way(sample(3))
