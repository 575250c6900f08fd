"""What default threading costs when there are twice as many processes as cores: 1 is nothing."""

import os
import statistics
import subprocess
import sys

WORK = """
import time, opnum as xp
x, calls, end = xp.ones(200_000, dtype=xp.float32), 0, time.time() + 2
while time.time() < end:
    xp.tanh(x)
    calls += 1
print(calls)
"""


def calls(**variables: str) -> int:
    command, environment = [sys.executable, "-c", WORK], os.environ | variables
    workers = [
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE)
        for _ in range(2 * len(os.sched_getaffinity(0)))
    ]
    return sum(int(worker.communicate()[0]) for worker in workers)


if __name__ == "__main__":
    ratio = statistics.median(calls() / calls(OPNUM_NUM_THREADS="1") for _ in range(3))
    print(f"default threads over one thread each: {ratio:.2f}")
