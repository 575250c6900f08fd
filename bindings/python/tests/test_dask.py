"""Graphs, fused functions and random streams by chunks, in threads and on a cluster."""

import collections
import os
import subprocess
import sys
import time

import dask
import dask.array as da
import distributed
import numpy as np
import opnum as xp
import opnum.dask as xd
import pytest
import scipy.special
from support import DATA, EXAMPLES, FLOATS, assert_same

RNG = np.random.default_rng(7)
X = RNG.uniform(-2, 2, (12, 10)).astype(np.float32)
W = RNG.uniform(-1, 1, (10, 3)).astype(np.float32)
SEED = (42, 7)
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
PATIENCE = 120  # seconds, which only a failure waits out


def assert_close(got, want):
    """It checks the promised shape and dtype too, which Dask does not."""
    assert isinstance(got, da.Array)
    values = got.compute()
    assert (got.shape, got.dtype) == (values.shape, values.dtype) == (want.shape, want.dtype)
    np.testing.assert_allclose(values, want, rtol=2e-5, atol=1e-5)


def dense_graph():
    return xp.fuse(lambda x: xp.tanh(x @ W)).trace(X, free_axes={"x": 0})


def test_opnum_does_not_need_dask():
    script = """
import sys, opnum
assert "dask" not in sys.modules
sys.modules["dask"] = None
import opnum.dask
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ImportError: opnum.dask needs Dask" in ran.stderr


def test_a_graph_gives_what_nd4j_did():
    folder = DATA / "samediff/mlp"
    x = da.from_array(np.load(folder / "x.npy"), (2, -1))
    names = ["probabilities", "classes"]
    results = xd.run(xp.Graph.load(folder / "graph.fb"), {"x": x}, names)
    assert list(results) == names
    for name in names:
        assert results[name].chunks[0] == x.chunks[0]
        assert_close(results[name], np.load(folder / f"{name}.npy"))


# The function, and the chunks of X.
SEPARABLE = {
    "element-wise": (lambda m, x: m.exp(x) * x, (5, 3)),
    "one chunk": (lambda m, x: x - m.mean(x), -1),
    "empty chunks": (lambda m, x: m.reshape(x, (-1, 2, 5)), ((0, 1, 0, 11), (10, 0))),
    "rows": (lambda m, x: x - m.mean(x, axis=1, keepdims=True), ((1, 7, 4), -1)),
    "columns": (lambda m, x: m.argmax(x, axis=0), (-1, 4)),
    "product": (lambda m, x: x @ W, (5, -1)),
    "moved axes": (lambda m, x: m.stack([x.T, -x.T]), (5, 3)),
    "reads its shape": (lambda m, x: m.reshape(x, (x.shape[0], 5, 2)), (5, -1)),
    "merged axes": (lambda m, x: m.reshape(m.exp(m.reshape(x, (-1, 2))), (-1, 10)), (5, -1)),
    "time first": (lambda m, x: m.reshape(m.exp(m.reshape(x.T, (-1,))), (10, -1)), (5, -1)),
    "lookup": (lambda m, x: m.take(W, m.argmax(x, axis=1), axis=0), (5, -1)),
    "picked columns": (lambda m, x: x[:, [3, 1]], (5, -1)),
    "sorted rows": (lambda m, x: m.take_along_axis(x, m.argsort(x, axis=1), axis=1), (5, -1)),
    "padded rows": (lambda m, x: m.concat([m.zeros_like(x[:, :2]), x], axis=1), (5, -1)),
    "integer product": (lambda m, x: m.astype(x * 9, m.int64) @ np.int64(W * 9), (5, -1)),
    "size of a row": (lambda m, x: m.where(x > 0, x / x.shape[1], 0), (5, -1)),
    "complex": (lambda m, x: m.astype(x, m.complex64) * 1j, (5, 3)),
}


@pytest.mark.parametrize("name", SEPARABLE)
def test_chunks_join_into_what_numpy_computes(name):
    function, chunks = SEPARABLE[name]
    assert_close(xd.apply(lambda x: function(xp, x), da.from_array(X, chunks)), function(np, X))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "bfloat16", "complex128"])
def test_any_dtype(dtype):
    x = abs(X * 3).astype(dtype)
    assert_same(xd.apply(lambda x: x.T, da.from_array(x, 5)).compute(), x.T)


def test_arrays_without_rows_or_axes():
    assert_close(xd.apply(lambda x: x @ W, da.from_array(X[:0])), X[:0] @ W)
    assert_close(xd.apply(lambda x: x * 2, da.from_array(X, 5).max()), X.max() * 2)


def test_inputs_line_up_whatever_their_chunks():
    x, row, column = da.from_array(X, (5, 3)), da.from_array(X[0], 4), da.from_array(X[:, 0], 7)
    assert_close(xd.apply(xp.add, x, da.from_array(X, (4, -1))), X + X)
    assert_close(xd.apply(lambda x, y, z: x * y - z, x, row, x.max()), X * X[0] - X.max())
    assert_close(xd.apply(lambda x, y: x * y[:, None], x, column), X * X[:, :1])
    assert_close(xd.apply(xp.multiply, column[:, None], row), X[:, :1] * X[0])
    # In a square, only the function can tell a row from a column.
    square = x[:10]
    assert_close(xd.apply(xp.multiply, square, row), X[:10] * X[0])
    assert_close(xd.apply(lambda x, y: x * y[:, None], square, row), X[:10] * X[0][:, None])
    assert_close(xd.apply(xp.matmul, square.rechunk((5, -1)), da.from_array(W)), X[:10] @ W)


def test_other_arguments_stay_whole_and_are_read_at_once():
    @xp.fuse
    def layer(x, weights, *, bias, axis):
        return xp.softmax(x @ weights + bias, axis=axis)

    x, bias = da.from_array(X, (5, -1)), W[0].copy()
    results = [xd.apply(layer, x, w, bias=bias, axis=1) for w in (xp.asarray(W), da.from_array(W))]
    bias[0] = 9
    for result in results:
        assert_close(result, scipy.special.softmax(X @ W + W[0], axis=1))


def test_several_outputs_come_from_one_run_and_are_not_copied(monkeypatch):
    Pair = collections.namedtuple("Pair", "low x")
    x = da.from_array(X, (5, -1))
    assert list(xd.apply(lambda x: {"y": -x, "x": x}, x)) == ["y", "x"]
    pair = xd.apply(lambda x: Pair(xp.min(x, axis=1), x + 1), x)

    runs, run = [], xp.Graph.run
    monkeypatch.setattr(xp.Graph, "run", lambda *args: runs.append(run(*args)) or runs[-1])
    first = pair.x.to_delayed(optimize_graph=False)[0, 0]
    low, first = dask.compute(pair.low, first, scheduler="sync", optimize_graph=False)
    assert_same(low, X.min(axis=1))
    assert_same(first, X[:5] + 1)
    assert len(runs) == 3
    assert any(np.shares_memory(first, np.asarray(each["output_1"])) for each in runs)


def noisy(x):
    return xp.native.exec("random", 1, x, params=[0.5])


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: xp.sum(x, axis=0), "does not keep that axis"),
        (lambda x: xp.any(x > 100), "does not keep that axis"),
        (lambda x: xp.reshape(x, (-1,)), "does not keep that axis"),
        (lambda x: x @ x.T, "does not keep that axis"),
        (lambda x: x[1:], "does not keep that axis"),
        (lambda x: x - x[2], "mixes"),
        (lambda x: x + X, "a chunk of it fails"),
        (lambda x: x[:10], "does not keep that axis"),
        (lambda x: x[::-1], "positions"),
        (lambda x: xp.roll(x, 6, axis=0), "positions"),
        (lambda x: xp.tril(x, k=8), "positions"),
        (lambda x: xp.where(xp.any(x > 1000), x, -x), "mixes"),
        (lambda x: x + xp.arange(x.shape[0])[:, None], "length"),
        (lambda x: x + xp.sum(xp.ones_like(x)), "mixes"),
        (lambda x: x + xp.softmax(xp.ones_like(x), axis=0), "mixes"),
        (lambda x: x * xp.sum(x[:, : x.shape[0] // 12], axis=1)[:, None], "mixes"),
        (lambda x: xp.reshape(x.T, x.shape), "mixes"),
        (lambda x: xp.take_along_axis(x, xp.astype(x > 0, xp.int64), axis=0), "mixes"),
        (lambda x: xp.reshape(x[x > 0], (-1, 1)), "depends on elements"),
        (lambda x: x - xp.mean(x, axis=0), "mixes"),
        (lambda x: xp.softmax(x, axis=0), "mixes"),
        (lambda x: xp.sort(x, axis=0), "mixes"),
        (lambda x: xp.cumulative_sum(xp.minimum(x, 0), axis=0), "mixes"),
        (lambda x: xp.log(x) - xp.max(xp.log(x)), "mixes"),
        (lambda x: x / x.shape[0], "mixes"),
        (noisy, "random"),
    ],
)
def test_chunks_that_would_change_the_result_are_refused(function, cause):
    with pytest.raises(ValueError, match=f"axis 0 of x would give wrong results: .*{cause}"):
        xd.apply(function, da.from_array(X, (5, -1)))


def test_a_saved_graph_is_checked_for_the_whole_axis():
    first_six = xp.fuse(lambda x: x[:6]).trace(X)
    assert_close(xd.run(first_six, {"x": da.from_array(X[:6], (2, -1))})["output"], X[:6])
    with pytest.raises(ValueError, match="does not keep that axis"):
        xd.run(first_six, {"x": da.from_array(X, (4, -1))})


def test_a_huge_array_is_checked_without_memory():
    x = da.zeros((10**10, 10), chunks=(10**8, -1), dtype=np.float32)
    assert xd.apply(lambda x: xp.softmax(x @ W), x).shape == (10**10, 3)
    with pytest.raises(ValueError, match="length of the axis"):
        xd.apply(lambda x: x + xp.arange(x.shape[0])[:, None], x[:4000].rechunk(1000))


def test_nested_arguments():
    x = da.from_array(X, (5, -1))
    assert_close(xd.apply(lambda d: {"z": [d["x"] @ d["w"]]}, {"x": x, "w": W})["z"][0], X @ W)


def test_bad_arguments():
    graph, x = dense_graph(), da.from_array(X, (5, -1))
    for error, message, call in [
        (ValueError, "a chunk of it fails", lambda: xd.run(graph, {"x": x.rechunk(5)})),
        (ValueError, "other arrays stay whole", lambda: xd.apply(xp.add, x, X)),
        (ValueError, "compute_chunk_sizes", lambda: xd.run(graph, {"x": x[x[:, 0] > 0]})),
        (ValueError, "absent", lambda: xd.run(graph, {"x": x}, "absent")),
        (TypeError, "must be a Dask array", lambda: xd.run(graph, {"x": X})),
        (TypeError, "MaskedArray", lambda: xd.run(graph, {"x": da.ma.masked_less(x, 0)})),
        (TypeError, "run takes a Graph", lambda: xd.apply(graph, x)),
        (TypeError, "apply takes a function", lambda: xd.run(xp.exp, {"x": x})),
        (TypeError, "out cannot", lambda: xd.apply(xp.exp, x, out=X)),
        (ValueError, "seed", lambda: xd.stateless_normal(9, 5)),
        (TypeError, "int32", lambda: xd.stateless_normal(9, SEED, "int32")),
        (ValueError, "negative", lambda: xd.stateless_normal((9, -1), SEED)),
        (ValueError, "stream's end", lambda: xd.stateless_normal((2**32, 2**32), SEED)),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_tasks_are_named_after_what_they_compute():
    def names():
        x = xd.stateless_normal((12, 10), SEED, chunks=(5, -1))
        arrays = [
            x,
            xd.stateless_normal((12, 10), SEED, chunks=(6, -1)),
            xd.stateless_normal((12, 10), (42, 8), chunks=(5, -1)),
            xd.stateless_normal((12, 10), SEED, "float64", chunks=(5, -1)),
            xd.stateless_normal((12, 10), SEED, mean=1, chunks=(5, -1)),
            xd.stateless_normal((12, 10), SEED, offset=1, chunks=(5, -1)),
            xd.stateless_truncated_normal((12, 10), SEED, chunks=(5, -1)),
            xd.run(dense_graph(), {"x": x})["output"],
            xd.run(dense_graph(), {"x": -x})["output"],
            *(xd.apply(lambda x, w: x @ w, x, w) for w in (W, -W)),
            *(xd.apply(lambda x, n: x * n, x, n) for n in (2, 3)),
            *xd.apply(lambda x: (x + 1, x + 2), x),
        ]
        return [array.name for array in arrays]

    first = names()
    assert first == names()
    assert len(set(first)) == len(first)


def random_chunks(rng, shape):
    """Of any sizes, zero among them."""
    ends = [np.sort(rng.integers(0, length + 1, rng.integers(0, 3))) for length in shape]
    return tuple(tuple(np.diff([0, *e, n]).tolist()) for e, n in zip(ends, shape, strict=True))


@pytest.mark.parametrize("kind", ["uniform", "normal", "truncated_normal"])
def test_random_arrays_equal_one_machines_for_any_chunks(kind):
    rng = np.random.default_rng(len(kind))
    shapes = [(), (0, 3), (1001,), (33, 7), (5, 9001), (700, 301), (4, 3, 5000), (3, 900, 5, 2)]
    dtypes = FLOATS + (["uint8", "int64"] if kind == "uniform" else [])
    for shape in shapes * 3:
        arguments = (shape, SEED, str(rng.choice(dtypes)), 2, 9, int(rng.integers(2**40)))
        got = getattr(xd, f"stateless_{kind}")(*arguments, chunks=random_chunks(rng, shape))
        assert_same(got.compute(), getattr(xp.random, f"stateless_{kind}")(*arguments))


def test_a_chunk_of_a_huge_array_draws_only_itself(monkeypatch):
    drawn, normal = [], xp.random.stateless_normal

    def counted(shape, *args, **options):
        drawn.append(np.prod(shape))
        return normal(shape, *args, **options)

    monkeypatch.setattr(xp.random, "stateless_normal", counted)
    x = xd.stateless_normal((10**6, 10**6), SEED, chunks=((10**6 - 50, 50), (10**6 - 300, 300)))
    drawn.clear()
    corner = x.blocks[1, 1].compute()
    assert sum(drawn) == 50 * 300
    assert_same(corner[-1], normal(300, SEED, offset=10**12 - 300))


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """A client, and its worker processes by id. Tests share them, since they start slowly."""
    workers = {}
    try:
        with (
            dask.config.set(temporary_directory=str(tmp_path_factory.mktemp("dask"))),
            distributed.LocalCluster(
                n_workers=0, scheduler_kwargs={"dashboard": False}, **LOOPBACK
            ) as local,
            distributed.Client(local, timeout=PATIENCE, set_as_default=False) as client,
        ):
            yield client, workers
    finally:
        for worker in workers.values():
            worker.kill()
            worker.wait()


@pytest.fixture
def cluster(scheduler):
    """The same with two workers. They have no nanny, so a killed one stays dead."""
    client, workers = scheduler
    command = [sys.executable, "-m", "distributed.cli.dask_worker", client.scheduler.address]
    command += ["--no-nanny", "--no-dashboard", "--nthreads=1", "--memory-limit=0"]
    command += [f"--{name.replace('_', '-')}={value}" for name, value in LOOPBACK.items()]
    command += [f"--local-directory={dask.config.get('temporary_directory')}"]
    while len(workers) < 2:
        worker = subprocess.Popen(command)
        workers[worker.pid] = worker
    client.wait_for_workers(2, timeout=PATIENCE)
    return client, workers


def test_each_worker_loads_a_graph_once(cluster):
    def count_loads(dask_worker):
        dask_worker.loads, init = [], xp.Graph.__init__
        xp.Graph.__init__ = lambda *args: dask_worker.loads.append(init(*args))

    client, _ = cluster
    client.run(count_loads)
    # Half of the chunks lie on each worker.
    blocks = [
        client.scatter(block, workers=[address])
        for address, half in zip(client.nthreads(), np.split(X, 2), strict=True)
        for block in np.split(half, 6)
    ]
    x = da.concatenate([da.from_delayed(block, (1, 10), X.dtype) for block in blocks])
    result = client.compute(xd.run(dense_graph(), {"x": x})["output"]).result(PATIENCE)
    np.testing.assert_allclose(result, np.tanh(X @ W), atol=1e-5)
    assert max(client.run(lambda dask_worker: len(dask_worker.loads)).values()) == 1


def test_a_fused_function_and_its_result_travel(cluster):
    client, _ = cluster
    gain = xp.asarray(X[0])
    assert_same(client.submit(xp.fuse(lambda x: x * gain), X).result(PATIENCE), X * X[0])


def test_a_worker_is_killed_midway(cluster, tmp_path):
    def gate(block, block_id=None):
        """A worker passes three chunks, and then holds its next until the gate opens."""
        is_held = len(list(tmp_path.glob(f"passed {os.getpid()} *"))) >= 3
        if is_held:
            (tmp_path / f"held {os.getpid()} {block_id[0]}").touch()
        while is_held and not (tmp_path / "open").exists():
            time.sleep(0.01)
        (tmp_path / f"passed {os.getpid()} {block_id[0]}").touch()
        return block

    client, workers = cluster
    graph = xp.Graph.load(EXAMPLES / "digits.fb")
    images = xd.stateless_uniform((20_000, 7), SEED, chunks=(1000, 4)).rechunk((1000, 7))
    images = images.map_blocks(gate, meta=X[:0, :0])
    results = {"images": images, **xd.run(graph, {"images": images})}
    futures = client.compute(list(results.values()))

    deadline = time.monotonic() + PATIENCE
    while not (held := next(tmp_path.glob("held *"), None)):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    _, victim, chunk = held.name.split()
    workers[int(victim)].kill()
    workers.pop(int(victim)).wait()
    assert not any(future.done() for future in futures)
    (tmp_path / "open").touch()

    want = {"images": xp.random.stateless_uniform((20_000, 7), SEED)}
    want |= graph.run(want)
    for name, future in zip(results, futures, strict=True):
        assert_same(future.result(PATIENCE), want[name])
    (survivor,) = workers
    assert (tmp_path / f"passed {survivor} {chunk}").exists()
