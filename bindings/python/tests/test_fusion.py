"""Seeded random expressions: fused, they must give what they give one op at a time."""

import numpy as np
import opnum as xp
import pytest
from expressions import (
    CHEAP,
    ELEMENTWISE_OPS,
    OTHERS,
    assert_same_bits,
    calls_of,
    expression,
    operands,
)
from support import assert_same, random_shape, scattered, with_any_threads


@pytest.fixture(params=["best", "avx2", "interpreted", "baseline"])
def _each_way_to_run(request, monkeypatch):
    before = xp.native.get_instruction_set()
    if request.param == "interpreted":
        monkeypatch.setenv("OPNUM_JIT", "0")
    if request.param == "avx2" and before == "avx512":
        xp.native.set_instruction_set("avx2")
    if request.param == "baseline" and before != "neon":
        xp.native.set_instruction_set("baseline")
    yield
    xp.native.set_instruction_set(before)


@pytest.mark.usefixtures("_each_way_to_run")
@pytest.mark.parametrize("seed", range(40))
def test_arithmetic_has_numpys_bits(seed):
    rng = np.random.default_rng(seed)
    arrays = operands(rng, random_shape(rng, 60_000), rng.choice(["float32", "float64"]))
    function = expression(rng, CHEAP, rng.choice([3, 12, 40, 150]))
    with np.errstate(all="ignore"):
        wants = function(np, *arrays)
    for got, want in zip(xp.fuse(lambda *a: function(xp, *a))(*arrays), wants, strict=True):
        assert_same_bits(got, want)


@pytest.mark.usefixtures("_each_way_to_run")
@pytest.mark.parametrize("seed", range(40))
def test_any_ops_have_the_unfused_bits(seed):
    rng = np.random.default_rng(seed)
    arrays = operands(rng, random_shape(rng, 40_000), rng.choice(["float16", "float32", "float64"]))
    function = expression(rng, CHEAP + OTHERS, rng.choice([3, 12, 40]))
    wants = function(xp, *map(xp.asarray, arrays))
    for got, want in zip(xp.fuse(lambda *a: function(xp, *a))(*arrays), wants, strict=True):
        assert_same_bits(got, want)


@pytest.mark.usefixtures("_each_way_to_run")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_each_op_has_the_unfused_bits_on_its_rare_paths_too(dtype):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0.1, 3, (2, 7, 1003)).astype(dtype)
    x[1:3] *= rng.choice([-1, 1], (2, 1003))
    rare = [0, -0.0, 1, 2, 0.5, -100, 800, 1e30, 1e-40, 1e-310, np.inf, -np.inf, np.nan]
    for each in (x, y):
        each[3:].flat[rng.integers(0, 4012, 60)] = rng.choice(rare, 60)
    for op in ELEMENTWISE_OPS:
        if getattr(xp, dtype) not in op.dtypes:
            continue

        def function(x, y, column, op=op):
            inputs = (x * column, y[0, 0] if op.family.startswith("scalar") else -y, y)
            params = (1, 2, 3, 4)[: len(op.parameters)]
            z = xp.native.exec(op.family, op.number, *inputs[: op.operand_count], params=params)
            return z * xp.astype(column, dtype)

        ones, in_place = xp.ones((7, 1), dtype=dtype), x.copy()
        xp.fuse(function)(in_place, y, ones, out=in_place)
        assert_same_bits(in_place, function(xp.asarray(x), xp.asarray(y), ones))


@pytest.mark.usefixtures("_each_way_to_run")
def test_more_values_and_masks_than_registers():
    def function(m, x, count):
        values = [x * k for k in range(2, 22)]
        masks = [x > k / 10 for k in range(count)]
        total = x
        for value in [*values, *values[::-1]][:36]:
            total = total + value
        for mask in masks:
            total = m.where(mask, total, x)
        return total

    x = np.random.default_rng(1).random(5001)
    for count in (0, 3, 9):
        assert_same(xp.fuse(function)(xp, x, count), function(np, x, count))


@pytest.mark.parametrize("seed", range(150))
def test_reductions_within_expressions(seed):
    rng = np.random.default_rng(seed)
    shape = random_shape(rng, 600_000)
    x, y, *_ = operands(rng, shape, rng.choice(["float32", "float64"]))
    first, second = rng.choice(["sum", "mean", "max", "min", "std"], 2)
    axes = [tuple(i for i in range(len(shape)) if rng.random() < 0.5) or None for _ in "ab"]

    def function(m, x, y):
        centred = x - getattr(m, first)(x * y, axis=axes[0], keepdims=True) / x.size
        return getattr(m, second)(centred * centred + 1, axis=axes[1])

    fused = xp.fuse(lambda x, y: function(xp, x, y))
    want = function(np, x.astype(float), y.astype(float))
    tolerance = 300 * np.finfo(x.dtype).eps
    got = with_any_threads(lambda: fused(x, y))
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    "function",
    [
        lambda m, x: m.any(x > 0.999999),
        lambda m, x: m.all(x > 1e-3, axis=0),
        lambda m, x: m.count_nonzero(x > 0.5),
        lambda m, x: m.sum(m.astype(x * 255, m.uint8), axis=0),
        lambda m, x: m.prod(1 + x / 1e6),
        lambda m, x: m.mean(x * 2, axis=0),
        lambda m, x: m.linalg.vector_norm(x - 1),
        lambda m, x: m.linalg.vector_norm(x - 1, ord=1),
        lambda m, x: m.linalg.vector_norm(x - 1, ord=np.inf),
        lambda m, x: m.argmax(x * 2, axis=0),
        lambda m, x: (x[:, 0] * 2) @ (x[:, 1] + 1),
    ],
)
def test_reductions_across_blocks(function):
    x = np.random.default_rng(0).random((30_011, 11))
    got = with_any_threads(lambda: xp.fuse(lambda x: function(xp, x))(x))
    np.testing.assert_allclose(got, function(np, x), rtol=1e-10, strict=True)


def test_outputs_beyond_the_cache():
    x = np.random.default_rng(0).random(9_000_011, np.float32)
    for part in (x, x[3:-8].reshape(-1, 1000)[:, 1:]):
        shifted, signs = xp.fuse(lambda x: (x * 2 - 1, x * 2 - 1 > 0))(part)
        assert_same_bits(shifted, part * 2 - 1)
        assert_same_bits(signs, part * 2 - 1 > 0)
        assert_same_bits(xp.fuse(lambda x: x * 2 - 1)(part), part * 2 - 1)


@pytest.mark.usefixtures("_each_way_to_run")
@pytest.mark.parametrize("seed", range(40))
def test_products_of_any_shape(seed):
    rng = np.random.default_rng(seed)
    rows, depth, columns = rng.choice([1, 2, 3, 7, 8, 9, 17, 33, 41, 65, 100, 257, 520], 3)
    dtype = rng.choice(["float32", "float64"])
    batch = (3,) if rng.random() < 0.3 and rows * depth * columns < 10**6 else ()
    # Small whole numbers, so that every sum is exact.
    x, y = (
        scattered(rng, rng.integers(-4, 5, shape).astype(dtype))
        for shape in [(*batch, rows, depth), (*batch[: seed % 2], depth, columns)]
    )
    want = np.maximum(x @ y + 1, 0)
    constant = xp.fuse(lambda x: xp.maximum(x @ y + 1, 0))
    given = xp.fuse(lambda x, y: xp.maximum(x @ y + 1, 0))
    assert_same_bits(with_any_threads(lambda: constant(x)), want)
    assert_same_bits(with_any_threads(lambda: given(x, y)), want)


def test_a_rows_result_does_not_depend_on_its_batch():
    rng = np.random.default_rng(0)
    x, weights = rng.random((70, 600), np.float32), rng.random((600, 90), np.float32)
    layer = xp.fuse(lambda x: xp.tanh(x @ weights / 300))
    assert_same_bits(layer(x[5:6]), np.asarray(layer(x))[5:6])


def test_a_product_does_not_overflow_in_parts():
    x = np.repeat(np.float32([[1.03], [1 / 1.03]]), 2048, axis=0) * np.ones(256, np.float32)
    got = xp.fuse(lambda x: xp.prod(x * 1, axis=0))(x[:, :40])
    np.testing.assert_allclose(np.asarray(got), x[:, :40].astype(float).prod(axis=0), rtol=1e-3)
    assert np.isfinite(float(xp.fuse(lambda x: xp.prod(x * 1))(x)))


@pytest.mark.parametrize("op", ELEMENTWISE_OPS, ids=repr)
def test_every_op_is_traced_as_itself(op):
    for function, x, y in calls_of(op):
        assert_same(xp.fuse(function)(x, y), function(x, y))


@pytest.mark.parametrize("shape", [(4096,), (8, 4096), (3, 100_000)])
def test_a_sum_and_a_mean_of_one_formula_keep_their_own_scales(shape):
    both = xp.fuse(lambda a, b, c, d: (xp.sum(a * b, axis=-1), xp.mean(c * d, axis=-1)))
    total, mean = both(*[np.ones(shape, np.float32) for _ in range(4)])
    np.testing.assert_array_equal(total, shape[-1])
    np.testing.assert_allclose(mean, 1, 1e-6)
