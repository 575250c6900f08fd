"""An error starts with the name of what the user called."""

import numpy as np
import opnum as xp
import pytest

X, Y, FLAGS = xp.ones((2, 3)), xp.ones((4, 5)), xp.ones(2, dtype=xp.bool)

CALLS = {
    "matmul": lambda x, y: x @ y,
    "divide": lambda x, y: x / y,
    "remainder": lambda x, y: x % y,
    "bitwise_left_shift": xp.bitwise_left_shift,
    "max": lambda x, y: xp.max(x, axis=2),
    "take": lambda x, y: xp.take(x, [0.5], axis=0),
    "tril": lambda x, y: xp.tril(x[0]),
    "stack": lambda x, y: xp.stack([x, y]),
    "tensordot": xp.tensordot,
    "vector_norm": lambda x, y: xp.linalg.vector_norm(x, axis=2),
    "matrix_norm": lambda x, y: xp.linalg.matrix_norm(x[0]),
    "gammainc": xp.special.gammainc,
    "clip": lambda x, y: xp.clip(x, y),
    "reshape": lambda x, y: xp.reshape(x, 5),
    "transform_strict 23 (exp)": lambda x, y: xp.native.exec("transform_strict", 23, x > 0),
}


@pytest.mark.parametrize("wrap", [lambda function: function, xp.fuse], ids=["plain", "fused"])
@pytest.mark.parametrize("name", CALLS)
def test_the_function_is_named(name, wrap):
    with pytest.raises((ValueError, TypeError)) as caught:
        wrap(CALLS[name])(X, Y)
    assert str(caught.value).startswith(f"{name}: ")
    assert "opnum_" not in str(caught.value)


@pytest.mark.parametrize("wrap", [lambda function: function, xp.fuse], ids=["plain", "fused"])
@pytest.mark.parametrize("compute", [lambda b: b - b, lambda b: True - b, lambda b: -b])
def test_bools_neither_subtract_nor_negate(compute, wrap):
    with pytest.raises(TypeError, match="bools cannot be subtracted or negated"):
        wrap(compute)(FLAGS)
    with pytest.raises(TypeError):
        compute(np.asarray(FLAGS))


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize(
    "compute", [lambda b: xp.subtract(b, b, out=b), lambda b: xp.negative(b, out=b)]
)
def test_bools_do_not_subtract_in_place_either(compute, step):
    with pytest.raises(TypeError, match="bools cannot be subtracted or negated"):
        compute(xp.asarray([True, False, True, True])[::step])


def test_a_call_by_number_ignores_no_argument():
    state = xp.native.RandomState(1)
    with pytest.raises(ValueError, match="cannot be given with out"):
        xp.native.exec("random", 0, params=(0, 1), state=state, shape=3, out=xp.zeros(5))
    with pytest.raises(ValueError, match="device needs shape"):
        xp.native.exec("scalar", 2, X, 3, device="cpu")
