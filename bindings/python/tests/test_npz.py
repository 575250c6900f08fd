""".npz files and file objects, exchanged with NumPy."""

import gzip
import io
import os
import zipfile

import numpy as np
import opnum as xp
import pytest
from support import assert_same

ARRAYS = {
    "x": np.arange(600_000, dtype=np.float32).reshape(600, -1).T,
    "größe": np.array(3, np.uint8),
    "a/b": np.zeros((0, 2), complex),
    "file": np.array([True, False]),
}


def saved(function=np.savez_compressed, **arrays):
    function(file := io.BytesIO(), **arrays)
    return file.getvalue()


@pytest.mark.parametrize("name", ["savez", "savez_compressed"])
@pytest.mark.parametrize("is_path", [True, False])
def test_each_reads_the_others(tmp_path, name, is_path):
    for writer, reader in [(xp, np), (np, xp), (xp, xp)]:
        arrays = {key: value for key, value in ARRAYS.items() if key != "file" or writer is xp}
        file = tmp_path / "data" if is_path else io.BytesIO()
        getattr(writer, name)(file, [1, 2], **arrays)
        with reader.load(
            tmp_path / "data.npz" if is_path else io.BytesIO(file.getvalue())
        ) as archive:
            assert archive.files == [*arrays, "arr_0"]
            for key, value in (arrays | {"arr_0": np.array([1, 2])}).items():
                assert_same(archive[key], value)


def test_more_arrays_than_a_plain_zip_archive_counts():
    file = io.BytesIO(saved(xp.savez, **{f"x{i}": i for i in range(66_000)}))
    for reader in (np, xp):
        archive = reader.load(file)
        assert (len(archive), int(archive["x65999"])) == (66_000, 65_999)
        file.seek(0)


def test_an_archive_beyond_four_gigabytes_into_a_file(tmp_path):
    with open(tmp_path / "sparse", "w+b") as file:
        file.seek(5 << 30)
        xp.savez_compressed(file, x=np.arange(100_000))
        file.seek(5 << 30)
        assert_same(xp.load(file)["x"], np.arange(100_000))
        with zipfile.ZipFile(file) as archive:
            assert_same(xp.load(io.BytesIO(archive.read("x.npy"))), np.arange(100_000))


def test_an_archive_is_a_mapping_until_it_is_closed():
    archive = xp.load(io.BytesIO(saved(x=np.ones(2), objects=np.array([None]))))
    assert (len(archive), "objects" in archive, archive.get("y")) == (2, True, None)
    with pytest.raises(ValueError, match=r"'objects'.*never unpickled"):
        archive["objects"]
    assert archive["x"].tolist() == [1, 1]
    archive.close()
    with pytest.raises(ValueError, match="closed"):
        archive["x"]
    assert dict(xp.load(io.BytesIO(saved(xp.savez)))) == {}


def test_an_archivers_extras_are_skipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.comment = b"made by hand"
        archive.writestr("run/", "")
        archive.writestr("run/x.npy", saved(np.save, arr=np.ones(2)))
        archive.writestr("__MACOSX/run/._x.npy", "notes")
    assert xp.load(io.BytesIO(file.getvalue())).files == ["run/x"]


def test_arrays_follow_each_other_in_a_file_object(tmp_path):
    with gzip.open(tmp_path / "all.gz", "wb") as file:
        for array in ARRAYS.values():
            xp.save(file, array)
    for reader in (np, xp):
        with gzip.open(tmp_path / "all.gz") as file:
            for array in ARRAYS.values():
                assert_same(reader.load(file), array)


def test_a_pipe_takes_npy_but_not_npz():
    source, sink = os.pipe()
    with open(source, "rb") as reading, open(sink, "wb", buffering=0) as writing:
        with pytest.raises(OSError, match="seek"):
            xp.savez(writing, x=[1])
        xp.save(writing, [4, 5])
        assert xp.load(reading).tolist() == [4, 5]


def test_an_archive_is_not_appended(tmp_path):
    with open(tmp_path / "a.npz", "ab") as file, pytest.raises(ValueError, match="append mode"):
        xp.savez(file, x=[1])


def test_a_file_objects_error_is_raised_as_it_is():
    class Full(io.BytesIO):
        def write(self, data):
            if self.tell() > 100:
                raise ZeroDivisionError
            return super().write(data)

    with pytest.raises(ZeroDivisionError):
        xp.savez(Full(), **ARRAYS)
    with pytest.raises(TypeError, match="binary"):
        xp.load(io.StringIO("text"))


def test_a_failed_save_keeps_the_old_file(tmp_path):
    xp.savez(path := tmp_path / "a.npz", x=[1])
    with pytest.raises(ValueError, match="too long"):
        xp.savez(path, **{"y" * 70_000: [2]})
    assert (np.load(path)["x"], os.listdir(tmp_path)) == ([1], ["a.npz"])


@pytest.mark.parametrize("function", [np.savez, np.savez_compressed])
def test_damage_is_refused_or_harmless(function):
    x = np.arange(9.0)
    whole = saved(function, x=x)
    flipped = [
        whole[:i] + bytes([whole[i] ^ bits]) + whole[i + 1 :]
        for i in range(len(whole))
        for bits in (1, 0xFF)
    ]
    refused = 0
    for content in flipped + [whole[:length] for length in range(len(whole))]:
        try:
            arrays = list(xp.load(io.BytesIO(content)).values())
        except ValueError:
            refused += 1
        else:
            assert [array.tolist() for array in arrays] == [x.tolist()]
    assert refused > len(whole)


def test_what_would_expand_past_the_limit_is_refused():
    zeros = {name: np.zeros(100_000) for name in "ab"}
    with pytest.raises(MemoryError, match="would expand"):
        xp.load(io.BytesIO(saved(**zeros)), max_memory=1_000_000)
    assert xp.load(io.BytesIO(saved(np.savez, **zeros)), max_memory=1_000_000)["a"].size == 100_000
    with pytest.raises(MemoryError, match=r"'a'.*memory limit"):
        xp.load(io.BytesIO(saved(np.savez, **zeros)), max_memory=1000)["a"]
