"""Looks between the scoreboard's rows: all sizes, awkward layouts, other dtypes, and one thread.

python benchmarks/cliffs.py [TEXT]      TEXT picks the cases whose name holds it

A cell is NumPy's time over opnum's, both on one thread. After it, in brackets, comes the gain from
a second thread. Each time is the lower median of two rounds.
"""

import math
import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import opnum as xp
from timing import median_seconds

SIZES = (1, 37, 1001, 10_007, 65_536, 300_001, 4_194_304, 100_000_000)


class Case(NamedTuple):
    dtype: str
    work: Callable[[Any, Any, Any], object]  # of the library, an operand and an array to fill
    view: Callable[[Any], Any] = lambda x: x
    most: int = SIZES[-2]


def rows_of(columns: int) -> Callable[[Any], Any]:
    return lambda x: x[: len(x) // columns * columns].reshape(-1, min(columns, len(x)))


def square(x: Any) -> Any:
    return rows_of(math.isqrt(len(x)))(x)[: math.isqrt(len(x))]


def add(m: Any, x: Any, z: Any) -> object:
    return m.add(x, x, out=z)


def multiply(m: Any, x: Any, z: Any) -> object:
    return m.multiply(x, x, out=z)


def exp(m: Any, x: Any, z: Any) -> object:
    return m.exp(x, out=z)


def product(m: Any, x: Any, z: Any) -> object:
    return m.matmul(x, x, out=z)


def reduction(name: str, axis: int | None = None) -> Callable[[Any, Any, Any], object]:
    return lambda m, x, z: getattr(m, name)(x, axis=axis)


CASES = {
    "add f32": Case("f4", add, most=SIZES[-1]),
    "add f32, unaligned": Case("f4", add, lambda x: x[len(x) > 1 :]),
    "add f32, reversed": Case("f4", add, lambda x: x[::-1]),
    "add f32, stride 16": Case("f4", add, lambda x: x[::16]),
    "add f32, stride 1024": Case("f4", add, lambda x: x[::1024], SIZES[-1]),
    "add f32, transposed": Case("f4", lambda m, x, z: m.add(x, x.T, out=z), square),
    "add i8": Case("i1", add, most=SIZES[-1]),
    "multiply i64": Case("i8", multiply),
    "floor_divide i32": Case("i4", lambda m, x, z: m.floor_divide(x, x, out=z)),
    "floor_divide i32 by 7": Case("i4", lambda m, x, z: m.floor_divide(x, 7, out=z)),
    "less f64": Case("f8", lambda m, x, z: m.less(x, 2.5)),
    "multiply c64": Case("c8", multiply),
    "exp f32": Case("f4", exp, most=SIZES[-1]),
    "exp c128": Case("c16", exp),
    "sum f32": Case("f4", reduction("sum"), most=SIZES[-1]),
    "sum i32": Case("i4", reduction("sum")),
    "sum c64": Case("c8", reduction("sum")),
    "max u8": Case("u1", reduction("max")),
    "max f64": Case("f8", reduction("max")),
    "argmax f32": Case("f4", reduction("argmax")),
    "argmax i32": Case("i4", reduction("argmax")),
    "sum f32, axis 0": Case("f4", reduction("sum", 0), square),
    "sum f32, axis 1": Case("f4", reduction("sum", 1), square),
    "var f64, (n,3) axis 0": Case("f8", reduction("var", 0), rows_of(3)),
    "cumulative_sum f64": Case("f8", reduction("cumulative_sum")),
    "sort f32": Case("f4", reduction("sort", -1)),
    "matmul f32": Case("f4", product, square),
    "matmul c128": Case("c16", product, square, SIZES[-3]),
    "matmul i32": Case("i4", product, square, SIZES[-4]),
}


def cell(case: Case, size: int) -> str:
    values = np.resize(np.random.default_rng(0).uniform(1, 9, 100_003).astype(case.dtype), size)
    x = case.view(values)
    if x.size == 0:
        return ""
    z = np.ones_like(x, order="C")
    ours = xp.asarray(x), xp.asarray(z)

    def own_time(threads: int) -> float:
        xp.set_num_threads(threads)
        return float(median_seconds(lambda: case.work(xp, *ours), 0.01))

    rounds = [
        (median_seconds(lambda: case.work(np, x, z), 0.01), own_time(1), own_time(2))
        for _ in range(2)
    ]
    theirs, alone, paired = map(min, zip(*rounds, strict=True))
    return f"{theirs / alone:.2f} ({alone / paired:.1f})"


def main() -> None:
    print("| elements | " + " | ".join(f"{size:,}" for size in SIZES) + " |")
    print("|---" * (len(SIZES) + 1) + "|")
    for name, case in CASES.items():
        if "".join(sys.argv[1:]) in name:
            cells = [cell(case, size) if size <= case.most else "" for size in SIZES]
            print(f"| {name} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
