"""Checks that each need a process of their own. OPNUM_CUDA_BUILD names the build folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BUILD = Path(os.environ["OPNUM_CUDA_BUILD"])
EMULATOR = BUILD / "tests_cuda/libopnum_cuda_emulated.so"
DIGITS = ["run", ROOT / "examples/digits.fb", "-i", f"images={ROOT}/examples/digits_images.npy"]
TESTS_OF_BARRIERS = {
    "cast_kernels.cu": "Transposes",
    "matmul_kernels.cu": "Products",
    "reduction.cuh": "LargeReductions:SameBits.ShortRows",
    "scan_kernels.cu": "RunningTotals",
    "softmax_kernels.cu": "Softmax",
}
BARRIERS = [
    (path.name, number)
    for path in sorted((ROOT / "gpu/kernels").iterdir())
    for number, line in enumerate(path.read_text().splitlines(), 1)
    if "__syncthreads" in line
]


def run(program, *arguments, **environment):
    return subprocess.run(
        [BUILD / program, *arguments], capture_output=True, text=True, env=os.environ | environment
    )


def test_the_command_computes_on_the_device():
    images = ROOT / "examples/digits_images.npy"
    for arguments in ([*DIGITS, "-o", "digits"], ["exec", "pow", images, "2"]):
        result = run("opnum", "--device", "cuda", *arguments)
        assert (result.stdout, result.stderr) == (run("opnum", *arguments).stdout, "")
    assert "matmul" in run("opnum", *DIGITS, "--device", "cuda", "--profile").stderr
    assert "matmul" in run("opnum", "inspect", DIGITS[1], "--device", "cuda").stdout
    assert "cuda:0" in run("opnum", "info").stdout


@pytest.mark.parametrize(("count", "cause"), [("-1", "no NVIDIA driver"), ("0", "no CUDA device")])
def test_what_is_missing_is_named(count, cause):
    emulated = {"OPNUM_CUDA_LIBRARY": EMULATOR, "OPNUM_EMULATOR_DEVICES": count}
    result = run("opnum", "--device", "cuda", *DIGITS, **emulated)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr


def test_a_device_without_pools_is_refused():
    emulated = {"OPNUM_CUDA_LIBRARY": EMULATOR, "OPNUM_EMULATOR_NO_POOLS": "1"}
    assert (
        "no stream-ordered memory pools"
        in run("opnum", "--device", "cuda", *DIGITS, **emulated).stderr
    )


def emulated_python(code, **environment):
    start = f"import ctypes, os, opnum as xp; emulator = ctypes.CDLL({str(EMULATOR)!r})\n"
    result = run(sys.executable, "-c", start + code, OPNUM_CUDA_LIBRARY=EMULATOR, **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_only_the_devices_that_are_used_get_a_context():
    assert emulated_python("""
x, context = xp.ones((3, 3), device="cuda:1"), ctypes.c_void_p(9)
print(float(xp.sum(x @ x)))
del x
emulator.cuCtxGetCurrent(ctypes.byref(context))
print(context.value, [emulator.opnumEmulatorHasContext(device) & 1 for device in (0, 1)])
""") == ["27.0", "None [0, 1]"]


def test_a_forked_child_can_use_cuda_until_its_parent_has():
    listed, first, second = emulated_python("""
print(xp.devices(), flush=True)
for _ in range(2):
    if os.fork() == 0:
        try:
            print(float(xp.sum(xp.ones(3, device="cuda"))), flush=True)
        except xp.DeviceError as error:
            print(error, flush=True)
        os._exit(0)
    os.wait()
    xp.ones(3, device="cuda")
""")
    assert (listed, first) == ("('cpu', 'cuda:0', 'cuda:1')", "3.0")
    assert "forked from one that had" in second


@pytest.mark.parametrize(("chosen", "count"), [("", 0), ("3,0", 2), ("1,7,0", 1), ("2,-1,0", 1)])
def test_only_visible_devices_are_listed(chosen, count):
    settings = {"OPNUM_EMULATOR_DEVICES": "4", "CUDA_VISIBLE_DEVICES": chosen}
    assert emulated_python("print(len(xp.devices()) - 1)", **settings) == [str(count)]


def test_freeing_cached_memory_trims_the_pool():
    assert emulated_python("""
xp.zeros(1000, dtype=xp.float32, device="cuda")
xp.synchronize()
print(emulator.opnumEmulatorKeptBytes(0) >= 4000)
xp.zeros(1000, device="cuda")
xp.free_cached_memory()
xp.synchronize()
print(emulator.opnumEmulatorKeptBytes(0))
""") == ["True", "0"]


def test_the_real_library_is_found_beside_the_cpus():
    said = run("opnum", "info", OPNUM_CUDA_LIBRARY="").stdout
    assert re.search("cuda:0|no NVIDIA driver|driver is for CUDA|no CUDA device", said), said


def test_another_builds_library_is_refused(tmp_path):
    build_id = re.search(rb"\0([0-9a-f]{40})\0", EMULATOR.read_bytes())[1]
    other = tmp_path / "other.so"
    other.write_bytes(EMULATOR.read_bytes().replace(build_id, b"0" * 40))
    assert "from another build" in run("opnum", "info", OPNUM_CUDA_LIBRARY=other).stdout


@pytest.mark.parametrize(("file", "line"), BARRIERS)
def test_a_test_fails_without_each_barrier(file, line):
    result = run(
        "tests_gpu/opnum_gpu_tests",
        "cuda",
        f"--gtest_filter=SameBits.{TESTS_OF_BARRIERS[file]}",
        "--gtest_break_on_failure",
        OPNUM_CUDA_LIBRARY=EMULATOR,
        OPNUM_EMULATOR_SKIP_BARRIER=f"{file}:{line}",
    )
    assert re.search(r"element \d+ is .*, not ", result.stdout), result.stdout
