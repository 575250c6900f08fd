"""Time everyday code, which allocates its results, beside NumPy. Then time the import.

python benchmarks/everyday.py
"""

import statistics
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import opnum as xp
from timing import median_seconds

Work = Callable[..., object]
SIZES = (10, 1_000, 1_000_000, 30_000_000)
ARITHMETIC: dict[str, Work] = {
    "a * b + c": lambda m, a, b, c: a * b + c,
    "exp(a)": lambda m, a, b, c: m.exp(a),
}
SELECTION: dict[str, Work] = {
    "a[mask]": lambda m, a, mask, picks: a[mask],
    "a[picks]": lambda m, a, mask, picks: a[picks],
    "a[mask] = 0.5": lambda m, a, mask, picks: a.__setitem__(mask, 0.5),
    "take(a, picks)": lambda m, a, mask, picks: m.take(a, picks),
    "nonzero(mask)": lambda m, a, mask, picks: m.nonzero(mask),
    "unique_counts(picks)": lambda m, a, mask, picks: m.unique_counts(picks),
    "searchsorted(sort(a), a)": lambda m, a, mask, picks: m.searchsorted(m.sort(a), a),
}
TIME_IMPORT = "import time; t = time.perf_counter(); import opnum; print(time.perf_counter() - t)"


def ratio(work: Work, arrays: list[Any]) -> float:
    """NumPy's time over ours, each the lowest of three rounds."""
    ours = [xp.asarray(array, copy=True) for array in arrays]
    rounds = [
        (median_seconds(lambda: work(np, *arrays)), median_seconds(lambda: work(xp, *ours)))
        for _ in range(3)
    ]
    return float(min(theirs for theirs, _ in rounds) / min(own for _, own in rounds))


def print_row(name: str, cells: list[str]) -> None:
    print("| " + " | ".join([name, *cells]) + " |", flush=True)


def main() -> None:
    rng = np.random.default_rng(0)
    print_row("elements", [f"{size:,}" for size in SIZES])
    for dtype in (np.float32, np.float64):
        for name, work in ARITHMETIC.items():
            ratios = [ratio(work, list(rng.random((3, size), dtype))) for size in SIZES]
            print_row(f"`{name}`, {dtype.__name__}", [f"{each:.2f}" for each in ratios])
    for name, work in SELECTION.items():
        ratios = [
            ratio(work, [rng.random(size), rng.random(size) < 0.5, rng.integers(0, size, size)])
            for size in SIZES[:-1]
        ]
        print_row(f"`{name}`", [*(f"{each:.2f}" for each in ratios), ""])
    times = [float(subprocess.check_output([sys.executable, "-c", TIME_IMPORT])) for _ in range(11)]
    print(f"import opnum: {1000 * statistics.median(times):.0f} ms")


if __name__ == "__main__":
    main()
