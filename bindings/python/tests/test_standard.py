"""The rest of the Array API standard's namespace, against NumPy."""

import subprocess
import sys

import ml_dtypes
import numpy as np
import opnum as xp
import pytest
import scipy.special
from support import DTYPES, FLOATS, INTEGERS, assert_same

RNG = np.random.default_rng(0)
A = RNG.integers(-4, 5, (2, 4, 3))
B = RNG.integers(-4, 5, (4, 3))

# Each is exact on small whole numbers.
OF_ARRAYS = {
    "moveaxis": lambda m, a, b: m.moveaxis(a, (0, -1), (2, 0)),
    "expand_dims": lambda m, a, b: m.expand_dims(b, axis=(0, -1)),
    "unstack": lambda m, a, b: m.unstack(a, axis=1)[2],
    "meshgrid": lambda m, a, b: m.stack(m.meshgrid(b[0], b[:, 0], a[:, 0, 0])),
    "meshgrid ij": lambda m, a, b: m.stack(m.meshgrid(b[0], b[:, 0], indexing="ij")),
    "tile": lambda m, a, b: m.tile(a, (2, 3)),
    "tile with more axes": lambda m, a, b: m.tile(b, (2, 0, 3)),
    "roll": lambda m, a, b: m.roll(a, (5, -1), axis=(1, 2)),
    "roll by one shift": lambda m, a, b: m.roll(a, 1, axis=(0, -1)),
    "roll flat": lambda m, a, b: m.roll(a, -7),
    "tril": lambda m, a, b: m.tril(a, k=-1),
    "triu": lambda m, a, b: m.triu(a, k=1),
    "triu far": lambda m, a, b: m.triu(a, k=-99),
    "take": lambda m, a, b: m.take(a, m.asarray([3, -4, 3]), axis=1),
    "take_along_axis": lambda m, a, b: m.take_along_axis(a, m.asarray(B[None] % 4 - 2), axis=1),
    "diff": lambda m, a, b: m.diff(a, axis=1, n=2),
    "diff with ends": lambda m, a, b: m.diff(b, prepend=b[:, :2], append=b[:, :1]),
    "diff to nothing": lambda m, a, b: m.diff(b, n=9),
    "vecdot": lambda m, a, b: m.vecdot(a, b, axis=-2),
    "tensordot": lambda m, a, b: m.tensordot(a, b),
    "tensordot by axes": lambda m, a, b: m.tensordot(a, b, axes=([-1], [1])),
    "cross": lambda m, a, b: m.linalg.cross(a, b),
    "cross along an axis": lambda m, a, b: m.linalg.cross(a.mT, b.T, axis=-2),
    "outer": lambda m, a, b: m.linalg.outer(b[0], b[:, 1]),
    "diagonal": lambda m, a, b: m.linalg.diagonal(a, offset=-2),
    "diagonal beyond": lambda m, a, b: m.linalg.diagonal(a, offset=7),
    "trace": lambda m, a, b: m.linalg.trace(a, offset=1),
    "matrix_power": lambda m, a, b: m.linalg.matrix_power(a[:, 1:], 5),
}


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
@pytest.mark.parametrize("name", OF_ARRAYS)
def test_at_once_and_in_a_saved_graph(name, dtype):
    a, b = ((x + 1j * x[::-1] if "complex" in dtype else x).astype(dtype) for x in (A, B))
    want = OF_ARRAYS[name](np, a, b)
    assert_same(OF_ARRAYS[name](xp, xp.asarray(a), xp.asarray(b)), want)
    graph = xp.fuse(lambda a, b: OF_ARRAYS[name](xp, a, b)).trace(a, b)
    assert_same(xp.Graph.load(graph.to_bytes()).run({"a": a, "b": b})["output"], want)


def test_our_own_named_ops_mark_the_file():
    assert xp.fuse(xp.tril).trace(A).format_version == 1


def test_out():
    a = A.copy()
    xp.roll(a, 1, out=a)
    assert_same(a, np.roll(A, 1))


@pytest.mark.parametrize(
    "make",
    [
        lambda m: m.eye(3),
        lambda m: m.eye(2, 4, k=1, dtype=m.int8),
        lambda m: m.eye(0, 2),
        lambda m: m.eye(2, k=2**63),
        lambda m: m.linspace(-1, 2, 7),
        lambda m: m.linspace(0, 2, 8, endpoint=False, dtype=m.float32),
        lambda m: m.linspace(1j, 4, 5),
        lambda m: m.linspace(0, 255, np.uint8(255), endpoint=False),
        lambda m: m.arange(m.asarray(2.5)),
        lambda m: m.arange(0, 1, m.asarray(0.25)),
        lambda m: m.tensordot(m.ones((2, 3)), m.ones(3), axes=1 if m is np else np.uint8(1)),
        lambda m: m.tile(m.arange(2), m.asarray([2, 2])),
        lambda m: m.linalg.vector_norm(m.asarray([-128], dtype=m.int8), ord=-np.inf),
        lambda m: m.linspace(3, 4, 1),
        lambda m: m.linspace(3, 4, 0),
        lambda m: m.diff(m.asarray([True, False, False])),
        lambda m: m.diff(m.asarray([1, 4]), prepend=0),
        lambda m: m.linalg.matrix_power(m.ones((2, 3, 3)), 0),
    ],
)
def test_new_arrays(make):
    assert_same(make(xp), make(np))


@pytest.mark.parametrize("order", ["fro", 1, -1, np.inf, -np.inf])
@pytest.mark.parametrize("keepdims", [False, True])
def test_matrix_norms(order, keepdims):
    got = xp.linalg.matrix_norm(A + 0.5j, ord=order, keepdims=keepdims)
    np.testing.assert_allclose(
        got, np.linalg.matrix_norm(A + 0.5j, ord=order, keepdims=keepdims), strict=True
    )


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: xp.vecdot(A, B.T), ValueError, r"\[2, 4, 3\].*3 and 4 elements"),
        (lambda: xp.linalg.cross(B.T, B.T), ValueError, "not 3"),
        (lambda: xp.tril([1, 2]), ValueError, r"shape \[2\]"),
        (lambda: xp.eye(-1), ValueError, "negative"),
        (lambda: xp.take(A, [0]), ValueError, "needs an axis"),
        (lambda: xp.take_along_axis(B, B * 9), IndexError, "out of range"),
        (lambda: xp.moveaxis(A, (0, 1), 2), ValueError, "differ in length"),
        (lambda: xp.broadcast_shapes((2,), (3,)), ValueError, r"\[2\].*\[3\]"),
        (lambda: xp.finfo(xp.int8), ValueError, "int8"),
        (lambda: xp.isdtype(xp.int8, "whole"), ValueError, "the kinds are"),
        (lambda: xp.ones(1).__array_namespace__(api_version="2099.01"), ValueError, "2099.01"),
    ],
)
def test_refusals(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


@pytest.mark.parametrize("dtype", [*FLOATS, "complex64", "complex128"])
def test_finfo(dtype):
    got, want = xp.finfo(dtype), ml_dtypes.finfo(dtype)
    for field in ("bits", "eps", "max", "min", "smallest_normal"):
        assert getattr(got, field) == float(getattr(want, field))
    assert got.dtype.name == want.dtype.name


@pytest.mark.parametrize("dtype", INTEGERS)
def test_iinfo(dtype):
    want = np.iinfo(dtype)
    assert xp.iinfo(xp.ones(1, dtype=dtype))[:3] == (want.bits, want.max, want.min)


def test_kinds_and_casts():
    names = [name for name in DTYPES if name != "bfloat16"]
    info = xp.__array_namespace_info__()
    for kind in ("bool", "integral", "numeric", ("unsigned integer", "complex floating")):
        assert set(info.dtypes(kind=kind)) == set(np.__array_namespace_info__().dtypes(kind=kind))
    for first in names:
        assert [xp.can_cast(first, to) for to in names] == [np.can_cast(first, to) for to in names]


def test_the_namespace():
    assert xp.ones(1).__array_namespace__(api_version="2024.12") is xp
    assert xp.broadcast_shapes((3, 1), (2,), ()) == (3, 2)
    for module in (xp, xp.fft, xp.linalg, xp.random, xp.special):
        assert [name for name in module.__all__ if not getattr(module, name).__doc__] in (
            [],
            ["newaxis"],
        )


@pytest.mark.parametrize("name", xp.special.__all__)
def test_special_functions_have_scipys_meanings(name):
    count = {"betainc": 3, "gammainc": 2, "gammaincc": 2}.get(name, 1)
    inputs = np.random.default_rng(1).uniform(0.05, 0.95, (count, 3, 4))
    want = getattr(scipy.special, name)(*inputs)
    np.testing.assert_allclose(getattr(xp.special, name)(*inputs), want, rtol=1e-12, strict=True)


def test_numpy_is_not_needed():
    script = """
import pickle, sys
sys.modules["numpy"] = None
import opnum as xp
x = pickle.loads(pickle.dumps(xp.eye(2)))
print(xp.unique_counts(x[x > 0]).counts)
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"Array([2], dtype=int64)\n"
