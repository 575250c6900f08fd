"""Time the scoreboard's rows on a device, beside the CPU backend, PyTorch and a plain copy.

    python device_scoreboard.py [--groups math,reduce] [--scale 8] [--device opencl]

A time is the median over batches of calls, each ending in a wait for the device, so it includes
Python's share. "first" is the first call, in which OpenCL compiles. The ratio is the faster PyTorch
time over the device's, or the CPU's if PyTorch has no such device. "of copy" is the row's bytes
per second, with each input read once and the result written once, over a large device-to-device
copy's. The device's result is checked against NumPy's first.
"""

import argparse
import importlib.util
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import libraries as board
import numpy as np
import opnum as xp
from timing import geomean
from workloads import Row, rows

Call = Callable[[], object]
BATCH_SECONDS = 0.005
COPY_BYTES = 1 << 29


def median_seconds(call: Call, wait: Call) -> float:
    def batch(repeats: int) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        wait()
        return (time.perf_counter() - start) / repeats

    batch(1)
    repeats = math.ceil(BATCH_SECONDS / batch(1))
    return statistics.median(batch(repeats) for _ in range(7))


class Contest:
    def __init__(self, device: str) -> None:
        self.device = device
        self.opnum = board.Opnum()
        self.peers: dict[str, Any] = {}
        has_torch = device.startswith("cuda") and importlib.util.find_spec("torch")
        if has_torch and board.Torch().m.cuda.is_available():
            self.peers = {"torch": board.Torch(), "compiled": board.Inductor()}

    def time_opnum(self, call: Call) -> float:
        return median_seconds(call, lambda: xp.synchronize(self.device))

    def time_peer(self, call: Call) -> float:
        return median_seconds(call, lambda: self.peers["torch"].m.cuda.synchronize(self.device))

    def copy_bandwidth(self, size: int) -> float:
        """Bytes read and written per second: the better of opnum's copy and the driver's."""
        source = xp.random.stateless_uniform(size // 4, (1, 2), device=self.device)
        target = xp.empty_like(source)
        seconds = self.time_opnum(lambda: xp.positive(source, out=target))
        if self.peers:
            first, second = map(self.peers["torch"].m.from_dlpack, (source, target))
            seconds = min(seconds, self.time_peer(lambda: second.copy_(first)))
        return 2 * size / seconds

    def measure(self, row: Row) -> tuple[dict[str, float], int]:
        arrays = board.make_inputs(row)
        want = board.reference(row, arrays)
        inputs = [xp.asarray(array, device=self.device) for array in arrays]
        out = xp.zeros_like(want, device=self.device)
        call = self.opnum.bind(row, row.view(self.opnum, *inputs), out)
        start = time.perf_counter()
        call()
        xp.synchronize(self.device)
        times = {"first": time.perf_counter() - start}
        board.check(row, np.asarray(out.to_device("cpu")), want)
        times["device"] = self.time_opnum(call)
        on_cpu = row.view(self.opnum, *map(xp.asarray, arrays))
        times["cpu"] = self.time_opnum(self.opnum.bind(row, on_cpu, xp.zeros_like(want)))
        for name, peer in self.peers.items():
            if name == "compiled" and row.group != "fused":
                continue
            *tensors, result = (peer.wrap(array).to(self.device) for array in (*arrays, want))
            if call := peer.bind(row, row.view(peer, *tensors), result):
                times[name] = self.time_peer(call)
        read = [] if row.call in board.RANDOM else row.view(board.NumPy, *arrays)
        return times, want.nbytes + sum(array.nbytes for array in read)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--groups", default="", help="comma-separated; default: all")
    parser.add_argument("--scale", type=float, default=4, help="multiplies the CPU's sizes")
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    contest = Contest(options.device)
    bandwidth = contest.copy_bandwidth(int(COPY_BYTES * min(options.scale, 1)))
    print(f"{xp.describe_device(options.device)}: a copy moves {bandwidth / 1e9:.0f} GB/s")
    names = ["first", "device", "cpu", *contest.peers]
    print(f"{'microseconds':<34}" + "".join(f"{name:>10}" for name in [*names, "ratio", "of copy"]))
    ratios = []
    for row in rows(options.scale):
        if options.groups and row.group not in options.groups.split(","):
            continue
        times, size = contest.measure(row)
        cells = [f"{times[name] * 1e6:.1f}" if name in times else "-" for name in names]
        theirs = [times[name] for name in contest.peers or ["cpu"] if name in times]
        ratios += [min(theirs) / times["device"]] if theirs else []
        cells += [
            f"{ratios[-1]:.2f}" if theirs else "-",
            f"{size / times['device'] / bandwidth:.0%}",
        ]
        print(
            f"{row.group:<8}{row.name:<26}" + "".join(f"{cell:>10}" for cell in cells), flush=True
        )
    if ratios:
        print(f"geomean {geomean(ratios):.2f}, worst {min(ratios):.2f}")


if __name__ == "__main__":
    main()
