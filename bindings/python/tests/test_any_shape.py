"""Seeded shapes and layouts that take the different paths of products, extremes and broadcasts."""

import math

import numpy as np
import opnum as xp
import pytest
from support import assert_same, with_any_threads


def between(rng, low, high):
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


def on_each_instruction_set(compute):
    """Its result, which has the same bits on those with vectors."""
    best, first = xp.native.get_instruction_set(), with_any_threads(compute)
    if best == "avx512":
        xp.native.set_instruction_set("avx2")
        try:
            assert np.asarray(compute()).tobytes() == first.tobytes()
        finally:
            xp.native.set_instruction_set(best)
    return first


@pytest.mark.parametrize("seed", range(200))
def test_products(seed):
    rng = np.random.default_rng(seed)
    while True:
        batch = [(), (), (between(rng, 2, 9),)][rng.integers(3)]
        m, k, n = (between(rng, 1, 6000) for _ in "mkn")
        if 1e5 < math.prod(batch) * m * k * n < 4e7:
            break
    dtype = rng.choice(["float32", "float64"])

    def operand(*shape):
        if rng.random() < 0.5:
            return rng.standard_normal(shape).astype(dtype)
        return rng.standard_normal((*shape[:-2], *shape[:-3:-1])).astype(dtype).swapaxes(-1, -2)

    x, y = operand(*batch, m, k), operand(*batch[: rng.integers(2)], k, n)
    fused = xp.fuse(lambda x, y: x @ y)
    want, tolerance = np.float64(x) @ np.float64(y), 150 * np.finfo(dtype).eps * math.sqrt(k)
    for product in (xp.matmul, fused):
        got = on_each_instruction_set(lambda product=product: product(x, y))
        np.testing.assert_allclose(got, want, rtol=0, atol=tolerance)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
def test_extremes_of_runs(dtype):
    rng = np.random.default_rng(0)
    shapes = [(between(rng, 1, 30), between(rng, 4, 9000)) for _ in range(25)]
    for shape in [*shapes, (1, 1_000_003)]:
        if dtype[0] in "iu":
            limits = np.iinfo(dtype)
            x = rng.integers(limits.min // 2 + 1, limits.max // 2 + 9, shape, dtype)
            special = [limits.min, limits.max]
        else:
            x = np.full(shape, rng.random() < 0.5) if dtype == "?" else rng.random(shape, dtype) - 1
            special = [False, True] if dtype == "?" else [np.nan, np.inf, -np.inf, 0.0]
        for value in special:
            x.flat[rng.integers(0, x.size, rng.integers(3))] = value
        for name in ("max", "min", "argmax", "argmin"):
            got = on_each_instruction_set(lambda x=x, name=name: getattr(xp, name)(x, axis=1))
            assert_same(got, getattr(np, name)(x, axis=1))


def test_the_sign_of_a_largest_zero_does_not_depend_on_the_machine():
    x = np.random.default_rng(0).choice([-1.0, 0.0, -0.0], (50, 300))
    assert_same(on_each_instruction_set(lambda: xp.max(x, axis=1)), np.zeros(50))


@pytest.mark.parametrize("seed", range(200))
def test_broadcasts_and_permutations_of_short_axes(seed):
    rng = np.random.default_rng(seed)
    shape = [between(rng, 2, 300), *(between(rng, 2, 24) for _ in range(rng.integers(1, 4)))]
    x = rng.integers(0, 100, shape).astype(rng.choice(["u1", "f4", "f8", "c16"]))
    y = x[tuple(slice(None if rng.random() < 0.5 else 1) for _ in shape)].copy()
    order = rng.permutation(len(shape))
    assert_same(with_any_threads(lambda: xp.add(x, y)), x + y)
    turned, out = x.transpose(order), np.zeros([shape[axis] for axis in order], x.dtype)
    assert_same(xp.astype(turned, x.dtype, out=out), turned)
    fused = xp.fuse(lambda a, b: a * b + a)
    assert_same(fused(turned, out, out=out), turned * turned + turned)


@pytest.mark.parametrize("shape", [(700, 1001), (3, 200, 193), (1300, 200)])
def test_a_transposed_input_of_a_fused_function(shape):
    rng = np.random.default_rng(0)
    x, y = rng.random(shape), rng.random((*shape[:-2], *shape[:-3:-1]), np.float32).swapaxes(-1, -2)
    fused, out = xp.fuse(lambda x, y: (x - y) * x[..., :1] + y), np.empty(shape)
    assert_same(with_any_threads(lambda: fused(x, y, out=out) + 0), (x - y) * x[..., :1] + y)


@pytest.mark.parametrize("length", [5, 48, 49, 3000])
def test_sorting_what_is_in_order_or_reversed(length):
    ties = np.sort(np.random.default_rng(0).integers(0, length // 2, length)).astype("f4")
    ties[-1] = np.nan
    for x in (ties, ties[::-1], np.arange(length)[::-1]):
        assert_same(xp.argsort(x), np.argsort(x, kind="stable"))
        assert_same(xp.sort(x), np.sort(x))


def test_membership():
    x = xp.asarray([[1, 2], [3, 4]])
    assert [each in x for each in (4, 4.0, 5, 2**70, "4", None, [3, 0])] == [
        *(True, True, False, False, False, False, True)
    ]


def test_large_zeros_are_zeros_even_after_other_arrays():
    for _ in range(2):
        z = xp.zeros((9, 1_000_003), dtype=xp.int32)
        assert not np.asarray(z).any()
        z[...] = 7
        del z
    assert_same(xp.arange(3, 900_000, 2), np.arange(3, 900_000, 2))
