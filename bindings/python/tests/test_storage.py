"""Arrays in .npy files and in pickles, and the memory that they are given."""

import os
import pickle
import subprocess
import sys

import numpy as np
import opnum as xp
import pytest
from support import DATA, DTYPES, assert_same


@pytest.mark.parametrize("dtype", DTYPES)
def test_npy_files_go_both_ways(dtype, tmp_path):
    values = np.arange(24).reshape(2, 3, 4).astype(dtype)
    path = tmp_path / "späť.npy"
    for view in (values, values.T, values[::-1, ::2], values[:, :0], values[1, 1, 1, ...]):
        np.save(path, view)
        assert_same(xp.load(path), view)
        xp.save(path, view)
        assert_same(np.load(path).view(dtype), view)


def test_a_link_is_followed_to_a_new_file(tmp_path):
    (tmp_path / "link").symlink_to("x.npy")
    xp.save(tmp_path / "link", [7])
    assert (tmp_path / "link").is_symlink()
    assert np.load(tmp_path / "x.npy").tolist() == [7]


def test_bad_files_are_named(tmp_path):
    (tmp_path / "x.csv").write_text("1,2,3\n4,5,6\n")
    with pytest.raises(ValueError, match=r"x\.csv': it is not a \.npy file"):
        xp.load(tmp_path / "x.csv")
    with pytest.raises(OSError, match="No such file"):
        xp.save(tmp_path / "absent/x.npy", [1])
    with pytest.raises(ValueError, match="null character"):
        xp.save(tmp_path / "x.csv\0.npy", [1])
    assert os.listdir(tmp_path) == ["x.csv"]


@pytest.mark.parametrize("dtype", ["bfloat16", "complex128"])
@pytest.mark.parametrize("order", "CF")
def test_protocol_5_needs_no_copy(dtype, order):
    values = np.ones((50, 40), dtype, order)
    buffers = []
    small = pickle.dumps(xp.asarray(values), 5, buffer_callback=buffers.append)
    back = pickle.loads(small, buffers=buffers)
    back[3, 4] = 7
    assert len(small) < 200
    assert values[3, 4] == 7
    assert_same(back, values)


def test_a_buffer_may_be_misaligned_but_not_short():
    small = pickle.dumps(xp.ones(2), 5, buffer_callback=lambda _: False)
    shifted = memoryview(bytearray(1) + np.float64([3, 4]).tobytes())[1:]
    assert_same(pickle.loads(small, buffers=[shifted]) + 0, np.float64([3, 4]))
    with pytest.raises(ValueError, match="needs 16 contiguous bytes, but there are 15"):
        pickle.loads(small, buffers=[shifted[1:]])


def test_a_stored_pickle_opens():
    first, second = pickle.loads((DATA / "arrays.pickle").read_bytes())
    assert_same(first, np.arange(6, dtype=np.int16).reshape(2, 3).T)
    assert_same(second, np.array([0.5, -2], "bfloat16"))


MEASURE_MEMORY = """
import resource, opnum as xp

def faults(size):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    xp.ones(size, dtype=xp.uint8)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

def resident():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()

xp.set_num_threads(1)
faults(1 << 20)
start = resident()
assert faults(70 << 20) > 30 and faults(65 << 20) < 10
for megabytes in (33, 45, 90, 150, 34):
    faults(megabytes << 20)
    assert resident() - start < 110 << 20
xp.free_cached_memory()
assert resident() - start < 10 << 20
"""


@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="ASan keeps freed memory")
def test_large_blocks_are_reused_within_a_bound():
    environment = os.environ | {"OPNUM_CACHE_BYTES": str(100 << 20)}
    subprocess.run([sys.executable, "-c", MEASURE_MEMORY], env=environment, check=True)
