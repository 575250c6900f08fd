"""Arrays, fused functions and graphs on the first device after the CPU, of either kind."""

import copy
import ctypes
import gc
import operator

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
from streams import STREAMS, assert_tensorflows_stream
from support import DTYPES, EXAMPLES, assert_same, random_shape, to_gpu

DEVICE = xp.devices()[:2][-1]
KIND = DEVICE.removesuffix(":0")
TITLE = "CUDA" if KIND == "cuda" else "OpenCL"
pytestmark = pytest.mark.skipif(KIND == "cpu", reason="there is no device but the CPU")
cuda_only = pytest.mark.skipif(KIND != "cuda", reason="only CUDA's memory is shared by DLPack")
X = np.random.default_rng(0).uniform(-2, 2, (4, 6)).astype(np.float32)


def fetch(array):
    assert array.device == DEVICE
    return np.asarray(array.to_device("cpu"))


@pytest.mark.parametrize("dtype", DTYPES)
def test_round_trip(dtype):
    values = (abs(X) * 9).astype(dtype)
    for view in (values, values.T, values[::-1, ::2], values[:0], values[1, 1, ...]):
        array = xp.asarray(view, device=KIND)
        assert_same(fetch(array), view)
        assert array.tolist() == xp.asarray(view).tolist()


def test_creation():
    model = to_gpu(X)
    assert_same(fetch(xp.zeros((2, 3), device=KIND)), np.zeros((2, 3)))
    assert_same(fetch(xp.full(5, 2**63 + 1, device=DEVICE)), np.full(5, 2**63 + 1))
    assert_same(fetch(xp.arange(3, 40, 4, device=KIND)), np.arange(3, 40, 4))
    assert_same(fetch(xp.ones_like(model)), np.ones_like(X))
    assert_same(fetch(xp.asarray([[1, 2]], dtype=xp.int8, device=KIND)), np.int8([[1, 2]]))
    assert_same(fetch(xp.asarray([model[0], model[2]])), X[::2])
    assert_same(fetch(xp.astype(X, xp.float16, device=KIND)), X.astype(np.float16))
    assert_same(fetch(copy.deepcopy(model)), X)
    assert xp.zeros_like(model, device="cpu").device == "cpu"
    assert xp.asarray(model, device=KIND) is model.to_device(KIND) is model
    assert xp.asarray(model, device=KIND, copy=True) is not model
    assert repr(model[0, :1] * 0 + 1) == f"Array([1.0], dtype=float32, device='{DEVICE}')"


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 2 - x / 3,
        lambda x: xp.where(x > 0, 1, x) + [1, 2, 3, 4, 5, 6],  # noqa: RUF005
        lambda x: xp.clip(x.T[::-1], -1, 0.5),
        lambda x: xp.astype(x * 9, xp.int8) // 2,
        lambda x: xp.reshape(x.T, (2, -1)),
        lambda x: xp.concat([x, [[0] * 6]]),
        lambda x: xp.stack([x, -x], axis=1),
        lambda x: xp.std(x, axis=0, correction=1),
        lambda x: xp.sum(x[:0], axis=0),
        lambda x: xp.linalg.vector_norm(x, ord=3),
        lambda x: xp.cumulative_sum(x, axis=1, include_initial=True),
        lambda x: xp.argsort(x, axis=0),
        lambda x: xp.betainc(abs(x), 2.5, 0.25),
        lambda x: xp.softmax(xp.broadcast_to(x[0], (5000, 6)), axis=0),
        lambda x: xp.native.exec("scalar", 2, x, 3),
        lambda x: xp.native.pull_rows(x, [3, 0, 3]),
        lambda x: xp.native.call("reshape", x, [3, 8])[0],
        lambda x: xp.native.exec("random", 7, abs(x) / 2, state=xp.native.RandomState(5)),
        lambda x: xp.random.stateless_normal(9, (1, 2), mean=3, device=x.device),
    ],
)
def test_functions_stay_on_the_device_and_give_the_cpus_bits(function):
    assert_same(fetch(function(to_gpu(X))), function(xp.asarray(X)))


@pytest.mark.parametrize("key", STREAMS.files)
def test_tensorflows_streams(key):
    assert_tensorflows_stream(key, DEVICE)


def test_writing_in_place():
    x, want = to_gpu(X), X.copy()
    for array in (x, want):
        array[1] = 7
        array[:, 2] = [1, 2, 3, 4]
        array[2:] = X[:2]
        array[1:] += array[:-1]
    assert xp.multiply(x, 2, out=x) is x
    assert_same(fetch(x), 2 * want)
    assert (float(x[1, 0]), bool(x[0, 2] == 2)) == (2 * want[1, 0], True)


@pytest.mark.parametrize(
    ("attempt", "error", "cause"),
    [
        (lambda x: x + X, ValueError, f"'{DEVICE}' and 'cpu' cannot be used together"),
        (lambda x: X + x, ValueError, "cannot be used together"),
        (lambda x: xp.exp(x, out=X.copy()), ValueError, "cannot be used together"),
        (lambda x: xp.exp(X, out=x), ValueError, "cannot be used together"),
        (lambda x: xp.concat([X, x]), ValueError, "cannot be used together"),
        (lambda x: xp.native.call("add", X, x), ValueError, "cannot be used together"),
        (lambda x: xp.native.sort_by_key(x, X.copy()), ValueError, "cannot be used together"),
        (lambda x: xp.fuse(xp.add)(X, x), ValueError, "cannot be used together"),
        (lambda x: xp.fuse(xp.exp)(X, out=x), ValueError, "cannot be used together"),
        (np.asarray, TypeError, "to_device"),
        (memoryview, BufferError, "not on the CPU"),
        (lambda x: xp.asarray(X, device=KIND, copy=False), ValueError, "needs a copy"),
        (lambda x: x.to_device(f"{KIND}:99"), xp.DeviceError, f"no {TITLE} device 99"),
        (lambda x: xp.empty(2**45, device=KIND), MemoryError, f"on {TITLE} device 0"),
        (lambda x: xp.native.call("gather", x, [0, 4]), IndexError, "index 4"),
        (lambda x: x.__dlpack__(stream=0), ValueError, "stream is 0")
        if KIND == "cuda"
        else (xp.from_dlpack, BufferError, "move the array to the CPU"),
        (lambda x: x.__dlpack__(dl_device=(1, 0), copy=False), BufferError, "needs a copy"),
    ],
)
def test_refusals(attempt, error, cause):
    x = to_gpu(X)
    with pytest.raises(error, match=cause):
        attempt(x)
    assert_same(fetch(x + 0), X)


class Foreign:
    """Another library's array, which notes the stream that it is asked for."""

    def __init__(self, array):
        self.array, self.streams = array, []

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, *, stream=None, **options):
        self.streams.append(stream)
        return self.array.__dlpack__(stream=stream, **options)


@cuda_only
def test_dlpack_shares_device_memory():
    x = to_gpu(X)
    foreign = Foreign(x.T)
    assert foreign.__dlpack_device__() == (2, 0)
    shared = xp.from_dlpack(foreign)
    assert foreign.streams == [1]
    shared += 1
    assert_same(fetch(x), X + 1)
    assert_same(fetch(xp.negative(foreign)), -(X + 1).T)
    del x, foreign
    gc.collect()
    assert_same(np.from_dlpack(shared, device="cpu"), (X + 1).T)
    assert_same(xp.from_dlpack(shared, device="cpu"), (X + 1).T)


@cuda_only
def test_dlpack_orders_the_consumers_stream():
    """The consumer is a C program with a stream of its own, and lets go before its work is done."""
    library, context, stream = ctypes.CDLL(xp._core.__file__), ctypes.c_void_p(), ctypes.c_void_p()
    assert library.opnumContextCreateCuda(0, ctypes.byref(context)) == 0
    assert library.opnumContextStream(context, ctypes.byref(stream)) == 0
    x = to_gpu(X) * 3
    capsule = x.__dlpack__(stream=stream.value)
    tensor_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    data = ctypes.c_void_p.from_address(tensor_of(capsule, b"dltensor"))
    got, info, own = np.zeros_like(X), (ctypes.c_int64 * 8)(*x.shape_info), ctypes.c_void_p()
    assert library.opnumAllocate(context, ctypes.c_int64(X.nbytes), ctypes.byref(own)) == 0
    assert library.opnumCopy(context, data, info, context, own, info) == 0
    del x, capsule
    assert_same(fetch(to_gpu(X) * 5), X * 5)
    assert library.opnumCopy(context, own, info, None, ctypes.c_void_p(got.ctypes.data), info) == 0
    library.opnumFree(context, own)
    library.opnumContextDestroy(context)
    assert_same(got, X * 3)


@cuda_only
def test_pytorch_shares_memory_both_ways():
    torch = pytest.importorskip("torch")
    if "emulator" in xp.describe_device("cuda") or not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.tensor(X, device=KIND) * 2
        assert_same(torch.from_dlpack(xp.asarray(tensor) + 1).cpu(), X * 2 + 1)


@pytest.mark.parametrize("seed", range(90))
def test_fused_expressions_have_the_cpus_bits(seed):
    rng = np.random.default_rng(seed)
    arrays = operands(rng, random_shape(rng, 3000), rng.choice(["float16", "float32", "float64"]))
    ops = CHEAP + OTHERS[: rng.choice([4, len(OTHERS)])]
    function = expression(rng, ops, rng.choice([3, 12, 40, 150]))
    gots = xp.fuse(lambda *a: function(xp, *a))(*(to_gpu(array, rng) for array in arrays))
    for got, want in zip(gots, function(xp, *map(xp.asarray, arrays)), strict=True):
        assert_same_bits(fetch(got), want)


@pytest.mark.parametrize("op", ELEMENTWISE_OPS, ids=repr)
def test_every_functor_in_a_fused_group(op):
    for function, x, y in calls_of(op):
        assert_same(fetch(xp.fuse(function)(to_gpu(x), to_gpu(y))), function(x, y))


def test_a_fused_group_is_one_step():
    weights = to_gpu(X)
    layer = xp.fuse(lambda x: xp.tanh(x @ weights.T + 1) * 2)
    graph = layer.trace(weights)
    assert [step.summary for step in graph.plan({"x": weights})] == [
        "matmul",
        "(add tanh multiply)",
    ]
    np.testing.assert_allclose(fetch(layer(weights)), np.tanh(X @ X.T + 1) * 2, atol=1e-5)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_products_of_halves_are_summed_in_float32(dtype):
    rng = np.random.default_rng(1)
    x, y = (rng.integers(0, 4, shape).astype(dtype) for shape in [(24, 3000), (3000, 40)])
    want = (x.astype(np.float64) @ y.astype(np.float64)).astype(dtype)
    assert_same(fetch(to_gpu(x) @ to_gpu(y)), want)
    assert_same(fetch(xp.fuse(lambda a, b: -(a @ b))(to_gpu(x), to_gpu(y))), -want)


def test_large_work_has_the_cpus_bits():
    """OpenCL compiles other kernels for it than for small work."""
    x = xp.random.stateless_normal((300, 400), (1, 2))
    for function in [
        lambda x: xp.betainc(abs(x) + 1, 2.5, xp.sigmoid(x)),
        lambda x: xp.astype(x.T * 50, xp.int8) % 7,
        xp.fuse(lambda x: xp.softmax(xp.tanh(x) * xp.astype(x, xp.float16) + 1)),
        lambda x: xp.argsort(xp.reshape(x, -1)),
    ]:
        assert_same(fetch(function(to_gpu(x))), function(x))


def test_a_graph_runs_where_it_is_told():
    graph = xp.Graph.load(EXAMPLES / "digits.fb")
    images = np.load(EXAMPLES / "digits_images.npy")
    want = graph.run({"images": images}, "digits")["digits"]
    assert_same(fetch(graph.run({"images": images}, "digits", device=KIND)["digits"]), want)
    assert_same(fetch(graph.run({"images": to_gpu(images)}, "digits")["digits"]), want)
    assert_same(graph.run({"images": to_gpu(images)}, "digits", device="cpu")["digits"], want)


@pytest.mark.parametrize("name", ["linalg.svd", "linalg.det", "fft.rfft", "histogram"])
def test_what_has_no_kernel_is_refused_by_name(name):
    function = operator.attrgetter(name)(xp)
    with pytest.raises(
        NotImplementedError, match=f"^{function.__name__}: .* has no {TITLE} kernel"
    ):
        function(to_gpu(X[:, :4]))


def test_everyday_functions_that_are_made_of_other_ops():
    for call in [
        lambda x: xp.einsum("ij,kj->ik", x, x),
        lambda x: xp.pad(x, 2, "wrap"),
        lambda x: xp.quantile(x, [0.2, 0.7], 1),
        lambda x: xp.nanvar(x, 0) + xp.cov(x).sum() + xp.isclose(x, 1, 0.5),
    ]:
        np.testing.assert_allclose(fetch(call(to_gpu(X))), call(X), 1e-5)
