#!/usr/bin/env python3
"""Time opnum beside NumPy/SciPy, PyTorch (eager and compiled), JAX and numexpr.

    python scoreboard.py [--groups math,reduce] [--rows TEXT] [--rounds 3] [--scale 1.0]
                         [--json FILE]

Each library runs in a process of its own, on all cores, and they take turns
within each row. A row's time is the lowest median of its rounds. Its ratio is
the fastest peer's time over opnum's: above 1, opnum is ahead. opnum's result is
checked against NumPy's first, and a row that it fails counts as 0. A group's
figure is the geometric mean of its ratios. If a peer is missing or fails, the
table is printed but does not count, and the exit status is 1.

The column `limit` is the time that the machine needs just to read and write a
row's bytes, or for a product to do its multiply-adds if that is longer. `away`
is opnum's time over that. The limit ignores all other arithmetic.

    pip install numpy scipy ml_dtypes torch jax numexpr
"""

import argparse
import ctypes
import json
import math
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import scipy.special
import scipy.stats

PEERS = ("numpy", "torch", "inductor", "jax", "numexpr")
DTYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "u8": np.uint8,
    "i64": np.int64,
    "bool": np.bool_,
}


@dataclass
class Row:
    """One workload. `inputs` holds (shape, dtype, low, high); `call` is `op` or an expression."""

    group: str
    name: str
    call: Any
    inputs: list[tuple]
    out: str | None = None  # dtype of the result, where it is not the first input's
    options: dict = field(default_factory=dict)
    view: Callable = lambda lib, *arrays: arrays
    numexpr: str | None = None


def gelu_tanh(m, x):
    return 0.5 * x * (1.0 + m.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def adam(m, w, g, mean, var):
    return w - 0.001 * (0.9 * mean + 0.1 * g) / (m.sqrt(0.999 * var + 0.001 * g * g) + 1e-8)


def haversine(m, a, b, c, d):
    p, q = m.sin((c - a) * 0.5), m.sin((d - b) * 0.5)
    return 12742.0 * m.asin(m.sqrt(p * p + m.cos(a) * m.cos(c) * q * q))


def squared_error(m, x, y):
    return m.sum((x - y) * (x - y))


def layer_norm(m, x, gain, bias):
    centred = x - m.mean(x, axis=-1, keepdims=True)
    return centred / m.sqrt(m.mean(centred * centred, axis=-1, keepdims=True) + 1e-5) * gain + bias


def rows(scale: float) -> list[Row]:
    def n(count: int) -> int:
        return max(1, int(count * scale))

    def x(*shape: int, t: str = "f32", low: float = -4, high: float = 4) -> tuple:
        return shape, t, low, high

    def positive(*shape: int, t: str = "f32") -> tuple:
        return x(*shape, t=t, low=0.01, high=20)

    mid, big, side = n(1 << 20), n(1 << 25), n(4096)
    angle = x(4 * mid, t="f64", low=-1, high=1)
    return [
        *[
            Row("math", f"{op} f32", op, [x(mid)])
            for op in ("exp", "tanh", "sigmoid", "sin", "gelu")
        ],
        Row("math", "log f32", "log", [positive(mid)]),
        Row("math", "pow f32", "pow", [positive(mid), x(mid)]),
        *[Row("math", f"{op} f64", op, [x(mid, t="f64")]) for op in ("exp", "tanh")],
        Row("math", "tanh f16", "tanh", [x(mid, t="f16")]),
        Row("stream", "add f32", "add", [x(big), x(big)], numexpr="a+b"),
        Row("stream", "abs f32", "abs", [x(big)], numexpr="abs(a)"),
        Row("stream", "add bf16", "add", [x(big, t="bf16"), x(big, t="bf16")]),
        Row("stream", "isfinite f32", "isfinite", [x(big)], "bool"),
        *[
            Row("stream", f"cast {a} to {b}", "cast", [x(big, t=a, low=0, high=200)], b)
            for a, b in (
                ("f32", "bf16"),
                ("f32", "f16"),
                ("f64", "f32"),
                ("u8", "f32"),
                ("f32", "u8"),
            )
        ],
        Row(
            "layout",
            "a + b.T",
            "add",
            [x(side, side), x(side, side)],
            view=lambda lib, a, b: (a, b.T),
        ),
        Row("layout", "transposing copy", "cast", [x(side, side)], view=lambda lib, a: (a.T,)),
        Row(
            "layout",
            "HWC u8 to CHW f32",
            "cast",
            [x(n(64), 224, 224, 3, t="u8", low=0, high=255)],
            "f32",
            view=lambda lib, a: (lib.permute(a, (0, 3, 1, 2)),),
        ),
        Row("layout", "exp of a[::2]", "exp", [x(2 * mid)], view=lambda lib, a: (a[::2],)),
        Row("layout", "(n,3) + (3,)", "add", [x(mid, 3), x(3)], numexpr="a+b"),
        Row("layout", "(n,1) * (1,m)", "multiply", [x(n(2048), 1), x(1, 2048)], numexpr="a*b"),
        Row("reduce", "sum", "sum", [positive(big)]),
        Row("reduce", "sum axis 0", "sum", [positive(side, side)], options={"axis": 0}),
        Row("reduce", "sum (n,8) axis 1", "sum", [positive(mid, 8)], options={"axis": 1}),
        Row("reduce", "max (n,8) axis 0", "max", [x(mid, 8)], options={"axis": 0}),
        Row("reduce", "var axis 1", "var", [x(side, 1024)], options={"axis": 1}),
        Row("reduce", "argmax axis 1", "argmax", [x(side, 1024)], "i64", {"axis": 1}),
        Row("reduce", "softmax axis 1", "softmax", [x(side, 1024)], options={"axis": 1}),
        Row("reduce", "logsumexp axis 1", "logsumexp", [x(side, 1024)], options={"axis": 1}),
        *[
            Row("random", f"{kind} f32", kind, [x(4 * mid)])
            for kind in ("uniform", "normal", "truncated_normal")
        ],
        *[
            Row(
                "special",
                f"betainc {t}",
                "betainc",
                [
                    positive(n(1 << 17), t=t),
                    positive(n(1 << 17), t=t),
                    x(n(1 << 17), t=t, low=0, high=1),
                ],
            )
            for t in ("f32", "f64")
        ],
        Row("fused", "gelu, written out", gelu_tanh, [x(4 * mid)]),
        Row(
            "fused",
            "adam step",
            adam,
            [x(4 * mid), x(4 * mid), x(4 * mid), positive(4 * mid)],
            numexpr="a-0.001*(0.9*c+0.1*b)/(sqrt(0.999*d+0.001*b*b)+1e-8)",
        ),
        Row(
            "fused",
            "haversine f64",
            haversine,
            [angle] * 4,
            numexpr="12742.0*arcsin(sqrt(sin((c-a)*0.5)**2+cos(a)*cos(c)*sin((d-b)*0.5)**2))",
        ),
        Row("fused", "squared error", squared_error, [x(4 * mid), x(4 * mid)]),
        Row("fused", "layer norm, written out", layer_norm, [x(side, 768), x(768), x(768)]),
        Row("call", "add of 8", "add", [x(8), x(8)]),
        Row("call", "sum of 8", "sum", [positive(8)]),
        Row("call", "exp of 1,000", "exp", [x(1000)]),
        Row("blas", "matmul 1024", "matmul", [positive(n(1024), n(1024))] * 2),
        Row("blas", "4,096 matmuls of 8x8", "matmul", [positive(side, 8, 8)] * 2),
    ]


RANDOM = {
    "uniform": scipy.stats.uniform(),
    "normal": scipy.stats.norm(),
    "truncated_normal": scipy.stats.truncnorm(-2, 2),
}


class NumPy:
    """A library under test: `bind` gives a call with no arguments, or None if it lacks the op."""

    permute = staticmethod(np.transpose)

    def wrap(self, array):
        return array

    def bind(self, row, args, out):
        op = row.call
        if callable(op):
            return lambda: op(np, *args)
        if op in RANDOM:
            rng = np.random.default_rng(1)
            fill = {"uniform": rng.random, "normal": rng.standard_normal}.get(op)
            return fill and (lambda: fill(dtype=np.float32, out=out))
        if op == "cast":
            return lambda: (np.copyto(out, args[0], casting="unsafe"), out)[1]
        if op == "gelu":
            return lambda: args[0] * scipy.special.ndtr(args[0])
        fn = getattr(np, op, None) or getattr(scipy.special, {"sigmoid": "expit"}.get(op, op))
        if op in ("softmax", "logsumexp"):
            return lambda: fn(*args, **row.options)
        return lambda: fn(*args, out=out, **row.options)


class Torch:
    def __init__(self):
        import torch

        self.m, self.permute = torch, torch.permute

    def wrap(self, array):
        if array.dtype == ml_dtypes.bfloat16:
            return self.m.from_numpy(array.view(np.int16)).view(self.m.bfloat16)
        return self.m.from_numpy(array)

    def bind(self, row, args, out):
        op, torch = row.call, self.m
        if callable(op):
            return lambda: op(torch, *args)
        special = {
            "uniform": out.uniform_,
            "normal": out.normal_,
            "betainc": None,
            "truncated_normal": lambda: torch.nn.init.trunc_normal_(out),
            "cast": lambda: out.copy_(args[0]),
            "isfinite": lambda: torch.isfinite(args[0]),
            "gelu": lambda: torch.ops.aten.gelu.out(args[0], out=out),
        }
        if op in special:
            return special[op]
        fn = getattr(torch, {"max": "amax"}.get(op, op))
        options = {"dim": row.options["axis"]} if row.options else {}
        if op == "sum" and not options:
            return lambda: fn(*args)
        return lambda: fn(*args, out=out, **options)


class Inductor(Torch):
    """torch.compile, on the fused rows."""

    def bind(self, row, args, out):
        compiled = self.m.compile(lambda z, *a: z.copy_(row.call(self.m, *a)), dynamic=False)
        return lambda: compiled(out, *args)


class Jax:
    """Compiled by XLA. The last result's buffer is donated to the next call, in place of `out=`."""

    def __init__(self):
        import jax

        jax.config.update("jax_enable_x64", True)
        self.jax, self.permute, self.wrap = jax, jax.numpy.transpose, jax.numpy.asarray

    def function(self, row, out):
        jax, op = self.jax, row.call
        if callable(op):
            return lambda *a: op(jax.numpy, *a)
        if op in RANDOM:
            bounds = (-2, 2) if op == "truncated_normal" else ()
            return lambda key: getattr(jax.random, op)(key, *bounds, out.shape, out.dtype)
        if op == "cast":
            return lambda a: a.astype(out.dtype)
        if op == "gelu":
            return lambda a: jax.nn.gelu(a, approximate=False)
        fn = next(getattr(m, op) for m in (jax.numpy, jax.nn, jax.scipy.special) if hasattr(m, op))
        return lambda *a: fn(*a, **row.options)

    def bind(self, row, args, out):
        fn, state = self.function(row, out), [out]
        if row.call in RANDOM:
            args, view = [self.jax.random.key(1)], lambda lib, key: (key,)
        else:
            view = row.view
        compiled = self.jax.jit(
            lambda _, *a: fn(*view(self, *a)), donate_argnums=0, keep_unused=True
        )

        def call():
            state[0] = compiled(state[0], *args).block_until_ready()

        return call


class NumExpr(NumPy):
    def __init__(self):
        import numexpr

        self.m = numexpr

    def bind(self, row, args, out):
        names = dict(zip("abcd", args, strict=False))
        return row.numexpr and (
            lambda: self.m.evaluate(row.numexpr, names, out=out, casting="unsafe")
        )


class Opnum:
    def __init__(self):
        import opnum

        self.m, self.permute, self.wrap = opnum, opnum.permute_dims, opnum.asarray

    def bind(self, row, args, out):
        op, xp = row.call, self.m
        if callable(op):
            fused = xp.fuse(lambda *a: op(xp, *a))
            return lambda: fused(*args, out=out)
        if op in RANDOM:
            fill = getattr(xp.random, f"stateless_{op}")
            return lambda: fill(out.shape, (1, 2), dtype=out.dtype, out=out)
        if op == "cast":
            return lambda: xp.astype(args[0], out.dtype, out=out)
        fn = getattr(xp, op)
        return lambda: fn(*args, out=out, **row.options)


class Limit(NumPy):
    """Not a library: the fastest of several loops that only move bytes, or only multiply."""

    def __init__(self):
        source = Path(__file__).with_name("machine_limits.cpp")
        flags = ["-O2", "-march=native", "-ffp-contract=fast", "-fopenmp", "-shared", "-fPIC"]
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["c++", *flags, source, "-o", f"{folder}/limits.so"], check=True)
            self.loops = ctypes.CDLL(f"{folder}/limits.so")

    @staticmethod
    def aligned(size):
        block = np.ones(size + 64, np.uint8)
        return block[-block.ctypes.data % 64 :][:size]

    def bind(self, row, args, out):
        if row.group == "call":
            return None
        read = (
            0 if row.call in RANDOM else sum((a if a.base is None else a.base).nbytes for a in args)
        )
        source, target = self.aligned(read), self.aligned(out.nbytes)

        def mover(*manner):
            numbers = source.ctypes.data, source.size, target.ctypes.data, target.size, *manner
            arguments = [ctypes.c_int64(number) for number in numbers]
            return lambda alive=(source, target): self.loops.moveBytes(*arguments)

        def briefly(call):
            return median_seconds(call, 0.02)

        move = min((mover(runs, streams) for runs in (1, 4, 8) for streams in (0, 1)), key=briefly)
        if row.call != "matmul":
            return move
        count = ctypes.c_int64(out.size * args[0].shape[-1])
        return max(move, lambda: self.loops.multiplyAndAdd(count), key=briefly)


LIBRARIES = {
    "numpy": NumPy,
    "torch": Torch,
    "inductor": Inductor,
    "jax": Jax,
    "numexpr": NumExpr,
    "opnum": Opnum,
    "limit": Limit,
}


def make_inputs(row: Row) -> list[np.ndarray]:
    rng = np.random.default_rng(7)
    arrays = [rng.uniform(low, high, shape).astype(DTYPES[t]) for shape, t, low, high in row.inputs]
    if row.call == "isfinite":
        arrays[0][::1009], arrays[0][5::1013] = np.nan, -np.inf
    return arrays


def reference(row: Row, arrays: list[np.ndarray]) -> np.ndarray:
    args, dtype = row.view(NumPy, *arrays), DTYPES[row.out or row.inputs[0][1]]
    if row.call == "cast" or row.call in RANDOM:
        return args[0].astype(dtype, order="C")
    with np.errstate(all="ignore"):
        return np.asarray(NumPy().bind(row, [a.astype(np.float64) for a in args], None)()).astype(
            dtype, order="C"
        )


def check(row: Row, got: np.ndarray, want: np.ndarray) -> None:
    if row.call in RANDOM:
        assert scipy.stats.kstest(got[-200_000:], RANDOM[row.call].cdf).pvalue > 1e-6, (
            "wrong distribution"
        )
    elif row.call in ("add", "multiply", "abs", "cast", "isfinite", "max", "argmax"):
        assert got.tobytes() == want.tobytes(), "not exact"
    else:
        eps = float(ml_dtypes.finfo(want.dtype).eps)
        if row.group in ("math", "layout", "call"):
            rtol, atol = (
                eps * (1 if want.itemsize == 2 else 9 if row.call == "gelu" else 5),
                1e-7 * (want.itemsize == 2),
            )
        else:
            rtol, atol = max(64 * eps, 1e-11), 64 * eps * (row.group == "fused")
        np.testing.assert_allclose(
            got.astype(np.float64), want.astype(np.float64), rtol=rtol, atol=atol + 1e-37
        )


def median_seconds(call: Callable, budget: float = 0.1) -> float:
    call()
    start = time.perf_counter()
    call()
    repeats = max(1, int(1e-3 / (time.perf_counter() - start)))
    samples, deadline = [], time.perf_counter() + budget
    while len(samples) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        samples.append((time.perf_counter() - start) / repeats)
    return statistics.median(samples)


def prepare(name: str, lib, row: Row) -> Callable | None:
    if (name == "numexpr" and not row.numexpr) or (name == "inductor" and row.group != "fused"):
        return None
    arrays = make_inputs(row)
    want = reference(row, arrays)
    result = np.zeros_like(want)
    args = [lib.wrap(a) for a in arrays]
    call = lib.bind(row, args if name == "jax" else row.view(lib, *args), lib.wrap(result))
    if name == "opnum":  # first on other values, so that a remembered result cannot pass
        kept = arrays[0].copy()
        arrays[0][...] = 1
        call()
        arrays[0][...] = kept
        call()
        check(row, result, want)
    return call


def serve(name: str, chosen: list[Row]) -> None:
    """Answer each row number on standard input with seconds: 0 for no such op, null on failure."""
    try:
        lib = LIBRARIES[name]()
    except ImportError as error:
        sys.exit(f"{name}: {error}")
    current, call = None, None
    for line in sys.stdin:
        row, seconds = chosen[int(line)], None
        try:
            if row is not current:
                current, call = row, None
                call = prepare(name, lib, row)
            seconds = median_seconds(call) if call else 0
        except Exception as error:  # one failing row must not hide the others
            print(
                f"{name}: {row.name}: {type(error).__name__}: {str(error).strip()[:120]}",
                file=sys.stderr,
            )
        print(json.dumps(seconds), flush=True)


class Worker:
    """A library's process. It is suspended between its turns, so its idle threads take no core."""

    def __init__(self, name: str):
        command = [sys.executable, *sys.argv, "--worker", name]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

    def time(self, index: int) -> float | None:
        self.process.send_signal(signal.SIGCONT)
        try:
            self.process.stdin.write(b"%d\n" % index)
        except BrokenPipeError:
            return None
        answer = self.process.stdout.readline()
        self.process.send_signal(signal.SIGSTOP)
        return json.loads(answer or "null")


def measure(chosen: list[Row], rounds: int) -> tuple[dict[str, dict[str, float]], set[str]]:
    failed = set()
    workers = {name: Worker(name) for name in LIBRARIES}
    times: dict[str, dict[str, float]] = {row.name: {} for row in chosen}
    try:
        for index, row in enumerate(chosen):
            for name, worker in list(workers.items()) * rounds:
                if (seconds := worker.time(index)) is None:
                    failed.add(name)
                elif seconds:
                    times[row.name][name] = min(seconds, times[row.name].get(name, math.inf))
    finally:
        for worker in workers.values():
            worker.process.kill()
    return times, failed


def geomean(values: list[float]) -> float:
    return 0.0 if min(values) == 0 else math.exp(statistics.fmean(map(math.log, values)))


def report(chosen: list[Row], times: dict[str, dict[str, float]]) -> dict[str, float]:
    print(
        f"{'microseconds':<34}"
        + "".join(f"{name:>11}" for name in LIBRARIES)
        + f"{'away':>8}{'ratio':>8}"
    )
    ratios = {}
    for row in chosen:
        took = times[row.name]
        ratios[row.name] = min((took[p] for p in PEERS if p in took), default=0) / took.get(
            "opnum", math.inf
        )
        cells = "".join(
            f"{took[name] * 1e6:>11.1f}" if name in took else f"{'-':>11}" for name in LIBRARIES
        )
        away = f"{took['opnum'] / took['limit']:.2f}" if {"opnum", "limit"} <= took.keys() else "-"
        print(f"{row.group:<8}{row.name:<26}{cells}{away:>8}{ratios[row.name]:>8.2f}")
    for group in dict.fromkeys(row.group for row in chosen):
        print(f"{group}: {geomean([ratios[row.name] for row in chosen if row.group == group]):.2f}")
    worst = min(ratios, key=ratios.__getitem__)
    print(f"geomean {geomean(list(ratios.values())):.2f}, worst {ratios[worst]:.2f} ({worst})")
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--groups", default="", help="comma-separated; default: all")
    parser.add_argument("--rows", default="", help="only those whose name holds this text")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the sizes")
    parser.add_argument("--json", help="write times and ratios here")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    chosen = [
        r
        for r in rows(options.scale)
        if options.rows in r.name and (not options.groups or r.group in options.groups.split(","))
    ]
    if options.worker:
        return serve(options.worker, chosen)
    times, failed = measure(chosen, options.rounds)
    ratios = report(chosen, times)
    if options.json:
        groups = {row.name: row.group for row in chosen}
        with open(options.json, "w") as file:
            json.dump({"seconds": times, "ratios": ratios, "groups": groups}, file, indent=1)
    if failed := failed - {"opnum"}:
        sys.exit(f"these ratios do not count: {', '.join(sorted(failed))} did not run every row")
    return None


if __name__ == "__main__":
    main()
