"""How the benchmarks time a call, and sum up their ratios."""

import math
import statistics
import time
from collections.abc import Callable
from typing import Any


def median_seconds(call: Callable[..., Any], budget: float = 0.1) -> float:
    call()
    start = time.perf_counter()
    call()
    repeats = max(1, int(1e-3 / (time.perf_counter() - start)))
    samples: list[float] = []
    deadline = time.perf_counter() + budget
    while len(samples) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        samples.append((time.perf_counter() - start) / repeats)
    return statistics.median(samples)


def geomean(values: list[float]) -> float:
    return 0.0 if min(values) == 0 else math.exp(statistics.fmean(map(math.log, values)))
