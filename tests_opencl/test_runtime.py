"""Checks that each need a process of their own. OPNUM_OPENCL_LIBRARY names the library."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LIBRARY = Path(os.environ["OPNUM_OPENCL_LIBRARY"])
BUILD = LIBRARY.parent
IMAGES = ROOT / "examples/digits_images.npy"
START = """
import os, opnum as xp
def attempt(work):
    try:
        print(work().tolist(), flush=True)
    except Exception as error:
        print(type(error).__name__, error, flush=True)
def there(values, dtype="float32"):
    return xp.asarray(values, dtype=dtype, device="opencl")
"""


def output_of(*command, **environment):
    result = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment, timeout=300
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


def python(code, lacking=None, **environment):
    if lacking:
        weaker = BUILD / "tests_opencl/libopnum_weaker_device.so"
        environment |= {"LD_PRELOAD": weaker, "OPNUM_DEVICE_LACKS": lacking}
    return output_of(sys.executable, "-c", START + code, **environment)


def assert_missing(cause, **conditions):
    first, second, listed, on_cpu = python(
        """
attempt(lambda: there([1]))
attempt(lambda: there([1]))
print([name for name in xp.devices() if "opencl" in name])
attempt(lambda: xp.arange(3) * 2)
""",
        **conditions,
    )
    assert first == second
    assert first.startswith("DeviceError")
    assert cause in first
    assert (listed, on_cpu) == ("[]", "[0, 2, 4]")


def test_a_missing_loader_is_named(tmp_path):
    library = tmp_path / LIBRARY.name
    library.write_bytes(LIBRARY.read_bytes().replace(b"libOpenCL.so.1", b"libOpenCL.so.9"))
    assert_missing("libOpenCL.so.9: cannot open", OPNUM_OPENCL_LIBRARY=library)


def test_a_missing_platform_is_named(tmp_path):
    assert_missing("no OpenCL platform on this machine", OCL_ICD_VENDORS=tmp_path)


def test_a_missing_device_is_named():
    assert_missing("no OpenCL platform of this machine has a device", POCL_DEVICES="none")


def test_a_device_without_spirv_is_refused():
    assert_missing("cannot be used, since it lacks SPIR-V", lacking="spirv")


@pytest.mark.parametrize(
    ("lacking", "refused", "cause"),
    [
        ("float64", "there([1.0], 'float64') + 1", "add: it needs float64"),
        ("float64", "xp.sum(there([1.0, 2.0], 'float64'))", "sum: it needs float64"),
        ("division", "there([1]) / 3", "divide: it needs correctly rounded division"),
        ("division", "xp.sqrt(there([2]))", "sqrt: it needs correctly rounded division"),
    ],
)
def test_only_what_a_device_cannot_do_is_refused(lacking, refused, cause):
    error, *results = python(
        f"""
attempt(lambda: {refused})
attempt(lambda: there([1, 2]) * 3 + 1)
attempt(lambda: xp.sum(there([1, 2], "int32")))
attempt(lambda: xp.random.stateless_uniform(2, (42, 7), xp.uint32, device="opencl"))
""",
        lacking,
    )
    assert error.startswith(f"NotImplementedError {cause}")
    assert "OpenCL device 0 (" in error
    assert results == ["[4.0, 7.0]", "3", str([0xCFCE62C2, 0x8576EB90])]


def test_work_goes_on_after_memory_runs_out():
    error, total = python(
        """
held = []
attempt(lambda: [held.append(xp.ones(1 << 20, dtype="int32", device="opencl")) for _ in range(99)])
del held[1:]
attempt(lambda: xp.sum(xp.concat(held * 12)))
""",
        "memory",
    )
    assert error.startswith("MemoryError")
    assert "4194304 bytes on OpenCL device 0" in error
    assert total == str(12 << 20)


def test_two_devices_keep_their_arrays_apart():
    total, error = python(
        """
x = there([1, 2])
attempt(lambda: (x * 2).to_device("opencl:1") + 1)
attempt(lambda: x.to_device("opencl:1") + x)
""",
        POCL_DEVICES="cpu cpu",
    )
    assert total == "[3.0, 5.0]"
    assert "cannot be used together" in error


def test_a_forked_child_is_refused_and_does_not_hang():
    before, after, parent = python("""
def in_child(work):
    if os.fork() == 0:
        attempt(work)
        raise SystemExit
    assert os.wait()[1] == 0
in_child(lambda: there([1]) + 1)
x = there([1]) + 2
in_child(lambda: x + 1)
attempt(lambda: x + 1)
""")
    assert (before, parent) == ("[2.0]", "[4.0]")
    assert "spawn it instead" in after


def test_a_process_may_end_with_work_queued():
    assert not python("x = xp.ones(1 << 22, device='opencl')\nfor _ in range(50): x = x + 1")


def test_the_command_computes_on_the_device():
    command = BUILD / "opnum"
    digits = ["run", ROOT / "examples/digits.fb", "-i", f"images={IMAGES}", "-o", "digits"]
    for arguments in (digits, ["exec", "pow", IMAGES, "2"]):
        assert output_of(command, "--device", "opencl", *arguments) == output_of(
            command, *arguments
        )
    assert any("opencl:0" in line for line in output_of(command, "info", OPNUM_OPENCL_LIBRARY=""))
