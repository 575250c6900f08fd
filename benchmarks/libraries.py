"""How each library runs a row of the scoreboard, and the check of opnum's result."""

import ctypes
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import scipy.special
import scipy.stats
from timing import median_seconds
from workloads import Row

Values = np.ndarray[Any, Any]

PEERS = ("numpy", "torch", "inductor", "jax", "numexpr")
DTYPES: dict[str, Any] = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "u8": np.uint8,
    "i64": np.int64,
    "bool": np.bool_,
}
RANDOM = {
    "uniform": scipy.stats.uniform(),
    "normal": scipy.stats.norm(),
    "truncated_normal": scipy.stats.truncnorm(-2, 2),
}


class NumPy:
    """A library under test: `bind` gives a call with no arguments, or None if it lacks the op."""

    permute: Any = staticmethod(np.transpose)

    def wrap(self, array: Any) -> Any:
        return array

    def bind(self, row: Row, args: Any, out: Any) -> Any:
        op = row.call
        if callable(op):
            return lambda: op(np, *args)
        if op in RANDOM:
            rng: Any = np.random.default_rng(1)
            fill: Any = {"uniform": rng.random, "normal": rng.standard_normal}.get(op)
            return fill and (lambda: fill(dtype=np.float32, out=out))
        if op == "cast":
            return lambda: np.copyto(out, args[0], casting="unsafe")
        if op == "gelu":
            return lambda: args[0] * scipy.special.ndtr(args[0])
        fn = getattr(np, op, None) or getattr(scipy.special, {"sigmoid": "expit"}.get(op, op))
        if op in ("softmax", "logsumexp"):
            return lambda: fn(*args, **row.options)
        return lambda: fn(*args, out=out, **row.options)


class Torch:
    def __init__(self) -> None:
        import torch

        self.m, self.permute = torch, torch.permute

    def wrap(self, array: Any) -> Any:
        if array.dtype == ml_dtypes.bfloat16:
            return self.m.from_numpy(array.view(np.int16)).view(self.m.bfloat16)
        return self.m.from_numpy(array)

    def bind(self, row: Row, args: Any, out: Any) -> Any:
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

    def bind(self, row: Row, args: Any, out: Any) -> Any:
        self.m.compiler.reset()  # or it gives up compiling after eight rows
        compiled = self.m.compile(lambda z, *a: z.copy_(row.call(self.m, *a)), dynamic=False)
        return lambda: compiled(out, *args)


class Jax:
    """Compiled by XLA. The last result's buffer is donated to the next call, in place of `out=`."""

    def __init__(self) -> None:
        import jax

        jax.config.update("jax_enable_x64", True)
        self.jax, self.permute, self.wrap = jax, jax.numpy.transpose, jax.numpy.asarray

    def function(self, row: Row, out: Any) -> Any:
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

    def bind(self, row: Row, args: Any, out: Any) -> Any:
        fn, state, view = self.function(row, out), [out], row.view
        if row.call in RANDOM:
            args, view = [self.jax.random.key(1)], lambda lib, key: (key,)
        compiled = self.jax.jit(
            lambda _, *a: fn(*view(self, *a)), donate_argnums=0, keep_unused=True
        )

        def call() -> None:
            state[0] = compiled(state[0], *args).block_until_ready()

        return call


class NumExpr(NumPy):
    def __init__(self) -> None:
        import numexpr

        self.m = numexpr

    def bind(self, row: Row, args: Any, out: Any) -> Any:
        names = dict(zip("abcd", args, strict=False))
        return row.numexpr and (
            lambda: self.m.evaluate(row.numexpr, names, out=out, casting="unsafe")
        )


class Opnum:
    def __init__(self) -> None:
        import opnum

        self.m, self.permute, self.wrap = opnum, opnum.permute_dims, opnum.asarray

    def bind(self, row: Row, args: Any, out: Any) -> Any:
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

    def __init__(self) -> None:
        source = Path(__file__).with_name("machine_limits.cpp")
        flags = ["-O2", "-march=native", "-ffp-contract=fast", "-fopenmp", "-shared", "-fPIC"]
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["c++", *flags, source, "-o", f"{folder}/limits.so"], check=True)
            self.loops = ctypes.CDLL(f"{folder}/limits.so")

    @staticmethod
    def aligned(size: int) -> Any:
        block = np.ones(size + 64, np.uint8)
        return block[-block.ctypes.data % 64 :][:size]

    def bind(self, row: Row, args: Any, out: Any) -> Any:
        if row.group == "call":
            return None
        read = (
            0 if row.call in RANDOM else sum((a if a.base is None else a.base).nbytes for a in args)
        )
        source, target = self.aligned(read), self.aligned(out.nbytes)

        def mover(*manner: Any) -> Any:
            numbers = source.ctypes.data, source.size, target.ctypes.data, target.size, *manner
            arguments = [ctypes.c_int64(number) for number in numbers]
            return lambda alive=(source, target): self.loops.moveBytes(*arguments)

        def briefly(call: Any) -> Any:
            return median_seconds(call, 0.02)

        move = min((mover(runs, streams) for runs in (1, 4, 8) for streams in (0, 1)), key=briefly)
        if row.call != "matmul":
            return move
        count = ctypes.c_int64(out.size * args[0].shape[-1])
        return max(move, lambda: self.loops.multiplyAndAdd(count), key=briefly)


LIBRARIES: dict[str, type] = {
    "numpy": NumPy,
    "torch": Torch,
    "inductor": Inductor,
    "jax": Jax,
    "numexpr": NumExpr,
    "opnum": Opnum,
    "limit": Limit,
}


def make_inputs(row: Row) -> list[Values]:
    rng = np.random.default_rng(7)
    arrays = [rng.uniform(low, high, shape).astype(DTYPES[t]) for shape, t, low, high in row.inputs]
    if row.call == "isfinite":
        arrays[0][::1009], arrays[0][5::1013] = np.nan, -np.inf
    return arrays


def reference(row: Row, arrays: list[Values]) -> Values:
    args, dtype = row.view(NumPy, *arrays), DTYPES[row.out or row.inputs[0][1]]
    if row.call == "cast" or row.call in RANDOM:
        return np.asarray(args[0]).astype(dtype, order="C")
    with np.errstate(all="ignore"):
        return np.asarray(NumPy().bind(row, [a.astype(np.float64) for a in args], None)()).astype(
            dtype, order="C"
        )


def check(row: Row, got: Values, want: Values) -> None:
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


def prepare(name: str, lib: Any, row: Row) -> Any:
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
