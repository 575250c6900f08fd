"""opnum in forked workers, in containers, and on a full disk."""

import math
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import opnum as xp
import pytest
from support import EXAMPLES

IMAGES = np.tile(np.load(EXAMPLES / "digits_images.npy"), (5000, 1))
GRAPH = xp.Graph.load(EXAMPLES / "digits.fb")


def work(scale):
    x = xp.full((400, 400), scale, dtype=xp.float64)
    digits = GRAPH.run({"images": IMAGES}, "digits")["digits"]
    return float(xp.mean(xp.sqrt(x @ x))), np.asarray(digits)[-8:].tolist()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_workers_compute_after_threads_have_run():
    xp.set_num_threads(3)
    wanted = [(20.0 * scale, [3, 1, 4, 1, 5, 9, 2, 6]) for scale in (1, 2, 3)]
    assert work(1) == wanted[0]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(work, (1, 2, 3)).get(timeout=120) == wanted
    assert work(2) == wanted[1]


def with_own_mounts(mounts, code):
    """The output of Python code in a process that alone sees what the commands mount."""
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    trial = subprocess.run([*unshare, mounts], capture_output=True, text=True)
    if trial.returncode != 0:
        pytest.skip(f"this system allows no private mounts: {trial.stderr}")
    command = [*unshare, f'{mounts} && exec "$0" -c "$1"', sys.executable, code]
    return subprocess.check_output(command, text=True, env=environment).strip()


def in_container(folder, groups, files, code):
    (folder / "groups").write_text(groups)
    for name, text in files.items():
        path = folder / "fs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    mounts = (
        f"mount --bind {folder}/fs /sys/fs/cgroup && mount --bind {folder}/groups /proc/$$/cgroup"
    )
    return with_own_mounts(mounts, f"import opnum as xp\n{code}")


V1 = "5:cpuset:/other\n4:cpu,cpuacct:/pod/app\n3:memory:/pod/app\n0::/\n"
V2 = "0::/pod/app\n"


@pytest.mark.parametrize(
    ("groups", "files", "processors"),
    [
        ("0::/\n", {"cpu.max": "100000 100000"}, 1),
        (V2, {"pod/app/cpu.max": "20000 100000"}, 1),
        (V2, {"pod/app/cpu.max": "150000 100000"}, 2),
        (V2, {"pod/app/cpu.max": "max 100000", "pod/cpu.max": "50000 50000"}, 1),
        (V2, {"pod/app/cpu.max": "max 100000", "other/cpu.max": "1 100000"}, math.inf),
        (V2, {"pod/app/cpu.max": "nonsense"}, math.inf),
        (V1, {"cpu/cpu.cfs_quota_us": 50000, "cpu/cpu.cfs_period_us": 100000}, 1),
        (V1, {"cpu/pod/app/cpu.cfs_quota_us": -1, "cpu/pod/app/cpu.cfs_period_us": 1}, math.inf),
    ],
)
def test_a_cpu_quota_bounds_the_threads(tmp_path, groups, files, processors):
    threads = in_container(tmp_path, groups, files, "print(xp.get_num_threads())")
    assert int(threads) == min(processors, len(os.sched_getaffinity(0)), 256)


@pytest.mark.parametrize(
    ("groups", "name"), [(V1, "memory/pod/memory.limit_in_bytes"), (V2, "pod/app/memory.max")]
)
def test_a_memory_limit_bounds_a_run(tmp_path, groups, name):
    code = """
try:
    xp.fuse(lambda x: x + x.T).trace(xp.zeros((1, 2))).run({"x": xp.zeros((1, 9000))})
except MemoryError as error:
    print(error)"""
    assert "memory limit of 200000000" in in_container(tmp_path, groups, {name: 2 * 10**8}, code)


@pytest.mark.parametrize(
    "save", ["xp.save(path, x)", "xp.fuse(lambda y: y + x).trace(xp.ones(1)).save(path)"]
)
def test_a_full_disk_leaves_the_old_file_whole(tmp_path, save):
    code = f"""
import pathlib, opnum as xp
path, x = pathlib.Path("{tmp_path}/saved"), xp.arange(100_000)
path.write_text("old")
try:
    {save}
except OSError as error:
    print(error, [each.read_text() for each in path.parent.iterdir()])"""
    output = with_own_mounts(f"mount -t tmpfs -o size=64k small {tmp_path}", code)
    assert output.endswith("No space left on device ['old']")


EXIT_WITH_A_DAEMON = """
import threading, time, numpy as np, opnum as xp
from flow_writer import endless_loop

class Slow:
    def __array__(self):
        time.sleep(0.001)
        return np.ones(3)

x, graph, is_running = xp.ones(100_000), xp.Graph.load(endless_loop()), threading.Event()

def serve():
    is_running.set()
    while True:
        {call}

class Lingering:
    def __del__(self, sleep=time.sleep):
        sleep(0.1)

time.lingering = Lingering()  # so that the thread wakes while the interpreter exits
threading.Thread(target=serve, daemon=True).start()
is_running.wait()
time.sleep(0.05)
"""


@pytest.mark.parametrize(
    "call", ["x + x", "xp.tril(x[None])", "graph.run()", "xp.exp(Slow())", "repr(x)"]
)
def test_python_exits_while_a_daemon_thread_is_in_a_call(call):
    code = EXIT_WITH_A_DAEMON.format(call=call)
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parent, capture_output=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, b"")


FORK_WHILE_TRACING = """
import os, signal, threading, opnum as xp

class Setting:
    "Stops its thread each time that the cache of traces looks at it."
    def __hash__(self):
        if threading.current_thread() is not threading.main_thread():
            arrived.release()
            may_go_on.acquire()
        return 0

arrived, may_go_on = threading.Semaphore(0), threading.Semaphore(0)
f = xp.fuse(lambda x, setting: x + 1)
thread = threading.Thread(target=f, args=(xp.ones(2), Setting()))
thread.start()
forks = 0
while thread.is_alive():
    if arrived.acquire(timeout=0.05):
        if not (child := os.fork()):
            signal.alarm(20)
            os._exit(f(xp.ones(3), 0).tolist() != [2, 2, 2])
        status, forks = os.waitpid(child, 0)[1], forks + 1
        may_go_on.release(99 if status else 1)
        assert status == 0
assert forks >= 2
"""


def test_a_child_traces_while_its_parent_was_tracing():
    subprocess.run([sys.executable, "-c", FORK_WHILE_TRACING], check=True, timeout=120)
