#!/usr/bin/env python3
"""Time opnum beside NumPy/SciPy, PyTorch (eager and compiled), JAX and numexpr.

    python scoreboard.py [--groups math,reduce] [--rows TEXT] [--rounds 3] [--scale 1.0]
                         [--seed N] [--json FILE]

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
import json
import math
import signal
import subprocess
import sys
from typing import Any

from drawn_workloads import drawn_rows
from libraries import LIBRARIES, PEERS, prepare
from timing import geomean, median_seconds
from workloads import Row, rows


def serve(name: str, chosen: list[Row]) -> None:
    """Answer each row number on standard input with seconds: 0 for no such op, null on failure."""
    try:
        lib = LIBRARIES[name]()
    except ImportError as error:
        sys.exit(f"{name}: {error}")
    current, call = None, None
    for line in sys.stdin:
        row = chosen[int(line)]
        seconds: float | None = None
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

    def __init__(self, name: str) -> None:
        command = [sys.executable, *sys.argv, "--worker", name]
        self.process: Any = subprocess.Popen(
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
        seconds: float | None = json.loads(answer or "null")
        return seconds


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


def report(chosen: list[Row], times: dict[str, dict[str, float]]) -> dict[str, float]:
    width = max(len(row.name) for row in chosen) + 1
    print(
        f"{'microseconds':<{8 + width}}"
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
        print(f"{row.group:<8}{row.name:<{width}}{cells}{away:>8}{ratios[row.name]:>8.2f}")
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
    parser.add_argument("--seed", type=int, help="40 rows drawn from it, in place of the 48")
    parser.add_argument("--json", help="write times and ratios here")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.seed is not None and options.scale != 1:
        parser.error("drawn rows have their own sizes, so --scale cannot go with --seed")
    chosen = [
        r
        for r in (rows(options.scale) if options.seed is None else drawn_rows(options.seed))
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
