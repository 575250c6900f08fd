"""Memory is shared with other libraries, in both directions."""

import array
import gc
import weakref

import numpy as np
import opnum as xp
import pytest
from support import DTYPES, assert_same


class OnlyDLPack:
    """As PyTorch's tensors are, and before DLPack 1.0 if `is_old`."""

    def __init__(self, source, is_old):
        self.source, self.is_old = source, is_old

    def __dlpack__(self, **options):
        if self.is_old and options:
            raise TypeError("unexpected keyword")
        return self.source.__dlpack__(**options)


@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_round_trip_copies_nothing(dtype):
    a = np.arange(24).reshape(4, 6).astype(dtype)[::-1, ::2].T
    x = xp.asarray(a, copy=False)
    for back in (np.asarray(x), np.asarray(xp.from_dlpack(x))):
        assert_same(back, a)
        assert (back.ctypes.data, back.strides) == (a.ctypes.data, a.strides)
    assert_same(xp.asarray(a[1, 1]), a[1, 1])
    assert not np.shares_memory(np.asarray(xp.asarray(a, copy=True)), a)


@pytest.mark.parametrize("is_old", [False, True])
def test_dlpack_in_both_directions(is_old):
    a = np.arange(6.0).reshape(2, 3).T
    xp.negative(OnlyDLPack(a, is_old), out=OnlyDLPack(a, is_old))
    assert a[2, 1] == -5
    assert np.shares_memory(np.from_dlpack(OnlyDLPack(xp.asarray(a), is_old)), a)


def test_plain_buffers():
    numbers = array.array("h", [1, 2, 3])
    xp.multiply(numbers, 2, out=numbers)
    assert numbers.tolist() == memoryview(xp.asarray(numbers)).tolist() == [2, 4, 6]
    assert xp.native.from_buffer(numbers, [1, 2, -2, 0x10000, 0, 99], offset=4).tolist() == [6, 2]


def test_read_only_memory_stays_so():
    x = xp.asarray(b"abc")
    with pytest.raises(ValueError, match="read-only"):
        x[1:] += 1
    assert not np.asarray(x).flags.writeable
    assert not np.from_dlpack(x).flags.writeable


@pytest.mark.parametrize(
    "awkward", [np.array([1 + 2j, 3j], ">c8"), np.array([(1, 2.5), (3, 4.5)], "u1,f8")["f1"]]
)
def test_swapped_or_misaligned_memory_is_copied(awkward):
    assert xp.asarray(awkward).tolist() == awkward.tolist()
    with pytest.raises(ValueError, match="needs a copy"):
        xp.positive(awkward, out=awkward)


@pytest.mark.parametrize(
    "other", [np.array(["a"]), np.array([None]), np.zeros(1, "M8[s]"), np.datetime64(1, "s")]
)
def test_other_dtypes_are_refused(other):
    with pytest.raises((TypeError, BufferError)):
        xp.asarray(other)


def test_memory_lives_as_long_as_its_last_view():
    a = np.arange(5.0)
    source = weakref.ref(a)
    view = np.from_dlpack(xp.asarray(a)[1:])
    del a
    gc.collect()
    assert view.tolist() == [1, 2, 3, 4]
    assert source() is not None
    del view
    gc.collect()
    assert source() is None


@pytest.mark.parametrize("dtype", ["bool", "int16", "bfloat16", "float32", "complex64"])
def test_pytorch_shares_memory_both_ways(dtype):
    torch = pytest.importorskip("torch")
    tensor = torch.zeros(3, 4, dtype=getattr(torch, dtype)).T
    x = xp.asarray(tensor)
    x[1, 2] = 1
    back = torch.from_dlpack(x)
    assert (x.dtype.name, tensor[1, 2].item()) == (dtype, 1)
    assert (back.data_ptr(), back.stride()) == (tensor.data_ptr(), tensor.stride())
