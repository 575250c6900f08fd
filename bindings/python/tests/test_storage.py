"""Arrays in .npy files and in pickles, and the memory that they are given."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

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


def test_a_stored_graph_and_stored_fused_functions_open():
    graph, column_sums, by_name = pickle.loads((DATA / "functions.pickle").read_bytes())
    x = np.arange(12, dtype="f4").reshape(4, 3) / 16
    (y,) = graph.run({"x": x}).values()
    np.testing.assert_allclose(y, np.tanh(x @ np.arange(6).reshape(3, 2) / 8) + 1, 1e-6)
    assert_same(column_sums(x), x.sum(0))
    assert_same(by_name["max"](x, axis=1), x.max(1))
    assert all(fused.__wrapped__ is getattr(xp, name) for name, fused in by_name.items())


def test_every_function_pickles_by_name():
    for module in (xp, xp.linalg, xp.fft, xp.random):
        for function in filter(callable, (getattr(module, name) for name in module.__all__)):
            assert pickle.loads(pickle.dumps(function)) is function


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


SAVES = [
    lambda path: xp.save(path, [7, 8]),
    lambda path: xp.fuse(lambda x: x + 1).trace(xp.ones(1)).save(path),
]


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("make", [tempfile.TemporaryFile, tempfile.NamedTemporaryFile])
def test_saving_to_a_descriptor_writes_its_file(tmp_path, make, save):
    save(tmp_path / "plain")
    with make(dir=tmp_path) as file:
        file.write(b"old" * 9999)
        file.seek(0)
        save(f"/dev/fd/{file.fileno()}")
        assert file.read() == (tmp_path / "plain").read_bytes()
    assert os.listdir(tmp_path) == ["plain"]


needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


def owner_and_mode(path):
    facts = os.stat(path)
    return facts.st_uid, facts.st_gid, facts.st_mode & 0o777


@needs_root
@pytest.mark.parametrize("save", SAVES)
def test_a_replaced_file_keeps_its_owner(tmp_path, save):
    path = tmp_path / "x"
    path.write_text("old")
    os.chown(path, 1234, 5678)
    path.chmod(0o640)
    save(path)
    assert owner_and_mode(path) == (1234, 5678, 0o640)
    assert path.read_bytes() != b"old"


@needs_root
def test_another_users_file_keeps_its_owner():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "x.npy")
        path.write_text("old" * 9999)
        os.chown(path, 1234, 5678)
        path.chmod(0o666)
        os.chmod(folder, 0o777)
        code = f"import os, opnum; os.setuid(4321); opnum.save('{path}', [7])"
        subprocess.run([sys.executable, "-c", code], check=True)
        assert (owner_and_mode(path), os.listdir(folder)) == ((1234, 5678, 0o666), ["x.npy"])
        assert (np.load(path).tolist(), path.stat().st_size < 200) == ([7], True)


def test_a_replaced_file_keeps_its_attributes(tmp_path):
    path = tmp_path / "x"
    path.write_text("old")
    try:
        os.setxattr(path, "user.origin", b"lab")
    except OSError as error:
        pytest.skip(f"this file system has no attributes: {error}")
    xp.save(path, [7])
    assert os.getxattr(path, "user.origin") == b"lab"


SPELLINGS = [order + code for code in "?bBhHiIlLqQpPefdFD" for order in ("", "<", ">", "=", "|")]


@pytest.mark.parametrize("descr", [*SPELLINGS, "float32", "int", "bool", "double", "complex"])
def test_any_spelling_of_a_dtype_is_read(tmp_path, descr):
    path = tmp_path / "x.npy"
    with path.open("wb") as file:
        header = {"descr": descr, "fortran_order": False, "shape": (3,)}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(np.array([0, 1, 100], descr).tobytes())
    want = np.load(path)
    assert_same(xp.load(path), want.astype(want.dtype.name))


@pytest.mark.parametrize("use", [xp.load, xp.Graph.load, *SAVES])
def test_file_errors_are_pythons_own(tmp_path, use):
    (tmp_path / "file").touch()
    for name, error in [
        ("absent/x", FileNotFoundError),
        ("file/x", NotADirectoryError),
        (".", IsADirectoryError),
    ]:
        with pytest.raises(error, match=str(tmp_path)):
            use(tmp_path / name)


LIMIT_ADDRESS_SPACE = """
import resource, opnum as xp

xp.set_num_threads(1)
xp.ones(1 << 20)
limit = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + (400 << 20)
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
for megabytes in (150, 110, 80):
    xp.empty(megabytes << 20, dtype=xp.uint8)
assert len(bytes(300 << 20)) == 300 << 20
"""


@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="ASan reserves terabytes")
def test_the_cache_leaves_room_under_an_address_limit():
    subprocess.run([sys.executable, "-c", LIMIT_ADDRESS_SPACE], check=True)
