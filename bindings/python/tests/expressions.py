"""Seeded random expressions of four arrays."""

import numpy as np
import opnum as xp
from support import scattered

CHEAP = [
    lambda m, a, b: a + b,
    lambda m, a, b: a - b,
    lambda m, a, b: a * b,
    lambda m, a, b: a / b,
    lambda m, a, b: a * a,
    lambda m, a, b: 1.5 - a,
    lambda m, a, b: 3 / a + 0.25,
    lambda m, a, b: -a,
    lambda m, a, b: m.sqrt(abs(a)),
]
OTHERS = [
    lambda m, a, b: m.tanh(a),
    lambda m, a, b: m.sin(a) * b,
    lambda m, a, b: m.maximum(a, b),
    lambda m, a, b: m.where(a > b, a, 2 * b),
    lambda m, a, b: m.astype(m.astype(a, m.int16) * 3 + 1, b.dtype),
    lambda m, a, b: m.where((a > 0) & ~(b < 1) | (a == b), a, b),
    lambda m, a, b: (a <= b) * b + m.astype(m.astype(m.floor(a), m.bool) ^ (b > 0), b.dtype),
    lambda m, a, b: m.exp(a * b) + m.log(a),
    lambda m, a, b: a**2 + m.erf(b),
    lambda m, a, b: m.astype(a, m.float16) + b,
    lambda m, a, b: m.astype(a, m.float64) * b,
    lambda m, a, b: m.native.call("relu", a, floats=[0.5])[0],
    lambda m, a, b: m.native.exec("transform_same", 7, a),
    lambda m, a, b: m.native.call("squaredsubtract", a, b)[0],
]


def operands(rng, shape, dtype):
    shapes = [shape] + [[1 if rng.random() < 0.3 else size for size in shape] for _ in range(3)]
    return [scattered(rng, rng.uniform(-3, 3, each).astype(dtype)) for each in shapes]


def expression(rng, ops, length):
    """A function of four arrays, with three of its intermediate values as results."""
    script = [(rng.choice(ops), *rng.integers(0, 4 + i, 2), rng.random()) for i in range(length)]
    kept = [*rng.integers(0, 4 + length, 2), -1]

    def function(m, *arrays):
        values = list(arrays)
        for op, first, second, chance in script:
            pair = (values[-1 if chance < 0.6 else first], values[second])
            values.append(op(m, *(pair[::-1] if chance < 0.2 else pair)))
        return [values[index] for index in kept]

    return function


def assert_same_bits(got, want):
    got, want = np.asarray(got), np.asarray(want)
    np.testing.assert_array_equal(got, want, strict=True)
    np.testing.assert_array_equal(
        np.signbit(got) | np.isnan(got), np.signbit(want) | np.isnan(want)
    )


ELEMENTWISE_OPS = [
    op
    for op in xp.native.ops()
    if op.family.startswith(("transform_", "scalar", "pairwise", "ternary"))
]


def calls_of(op):
    """A function that applies the op, with operands of each dtype that it takes."""
    rng = np.random.default_rng(op.number)

    def function(x, y):
        second = y[0] if op.family.startswith("scalar") else y
        inputs = (xp.positive(x), second, x)[: op.operand_count]
        return xp.native.exec(
            op.family, op.number, *inputs, params=(1, 2, 3, 4)[: len(op.parameters)]
        )

    for dtype in op.dtypes:
        low = 0 if dtype.kind in "bu" else -3
        yield function, *(xp.astype(rng.uniform(low, 5, 9), dtype) for _ in "xy")
