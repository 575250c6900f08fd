"""Memory is shared with other libraries, in both directions."""

import array
import ctypes
import gc
import operator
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


IN_PLACE = ["iadd", "isub", "imul", "ifloordiv", "imod", "ipow", "iand", "ior", "ixor", "ilshift"]


@pytest.mark.parametrize("name", [*IN_PLACE, "irshift", "itruediv", "imatmul"])
@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_an_in_place_operator_changes_the_other_librarys_array(library, name):
    if (library, name) == ("torch", "imatmul"):
        pytest.skip("PyTorch has no product in place")
    a = np.array([[7, 8], [9, 12]], float if name == "itruediv" else int)
    other = np.array([[1, 2], [3, 2]], a.dtype)
    want = getattr(operator, name)(a.copy(), other)
    target = pytest.importorskip(library).asarray(a)
    assert getattr(operator, name)(target, xp.asarray(other)) is target
    assert_same(a, want)
    plain = getattr(operator, f"__{name[1:]}__")(target, xp.asarray(other))
    assert isinstance(plain, xp.Array)
    assert_same(plain, getattr(operator, f"__{name[1:]}__")(a, other))


def test_numpys_functions_take_our_arrays():
    a = np.array([1.0, 4.0])
    x = xp.asarray(a.copy())
    for got, want in [
        (np.exp(x), np.exp(a)),
        (np.maximum(2, x), [2, 4]),
        (np.add.outer(x, x), [[2, 5], [5, 8]]),
        (np.modf(x)[1], a),
        (np.add(a, a, where=x > 2, out=np.zeros(2)), [0, 8]),
    ]:
        assert type(got) is np.ndarray
        assert_same(got, np.asarray(want, float))
    assert np.sum(x) == 5
    assert isinstance(np.float32(2) * x, xp.Array)
    assert np.sqrt(a, out=x) is x
    assert x.tolist() == [1, 2]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_jax_arrays_never_change(dtype):
    original = pytest.importorskip("jax.numpy").ones(2, dtype)
    for x in (xp.from_dlpack(original), xp.asarray(original)):
        with pytest.raises(ValueError, match="read-only"):
            x += 1
    copy = xp.from_dlpack(original, copy=True)
    copy += 1
    assert (original.tolist(), copy.tolist()) == ([1, 1], [2, 2])


def test_an_old_capsule_of_an_array_without_in_place_operators_is_read_only():
    class Immutable(OnlyDLPack):
        def __len__(self):
            return len(self.source)

    with pytest.raises(ValueError, match="read-only"):
        xp.from_dlpack(Immutable(np.ones(2), is_old=True))[0] = 5


def test_pytorchs_lazy_signs_are_applied():
    conjugate = pytest.importorskip("torch").tensor([1 + 2j, 3 - 4j]).conj()
    for view in (conjugate, conjugate.imag):
        assert xp.asarray(view).tolist() == xp.from_dlpack(view).tolist() == view.tolist()
        with pytest.raises(BufferError, match="needs a copy"):
            xp.positive(view, out=view)


@pytest.mark.parametrize(
    "use",
    [xp.asarray, xp.from_dlpack, xp.mean, lambda m: xp.ones(3) + m, lambda m: xp.asarray([m])],
)
def test_masked_elements_are_refused(use):
    with pytest.raises(TypeError, match="no mask"):
        use(np.ma.array([1.0, -9999.0, 2.0], mask=[False, True, False]))
    assert xp.all(use(np.ma.array([1.0, 2.0, 3.0], mask=False)) > 0)


@pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="it takes no other dtypes"
)
def test_a_masked_array_on_the_left_keeps_its_mask():
    assert (np.ma.array([1.0, 2.0], mask=[True, False]) + xp.ones(2)).tolist() == [None, 3]


def test_misaligned_dlpack_memory_is_copied():
    a = np.frombuffer(bytearray(b"\0" + np.float32([1.5, 0, 2.5]).tobytes()), "f4", offset=1)[::-2]
    assert (xp.from_dlpack(a) + 1).tolist() == [3.5, 2.5]
    with pytest.raises(ValueError, match="needs a copy"):
        xp.from_dlpack(a, copy=False)


@pytest.mark.parametrize("copy", [None, False, True])
@pytest.mark.parametrize("device", [None, "cpu"])
def test_from_dlpack_passes_its_options_on(device, copy):
    a, seen = np.ones(3), []

    class Producer:
        def __dlpack__(self, **options):
            seen.append((options.get("dl_device"), options.get("copy")))
            return a.__dlpack__(**options)

    for producer in (Producer(), OnlyDLPack(a, is_old=True)):
        x = xp.from_dlpack(producer, device=device, copy=copy)
        assert np.shares_memory(np.asarray(x), a) == (not copy)
    assert seen == [(device and (1, 0), copy)]


class OnlyInterface:
    def __init__(self, interface, source=None):
        self.__array_interface__, self.source = interface, source


@pytest.mark.parametrize("dtype", ["?", "u1", "<i2", ">i4", "f2", "f8", ">c8"])
def test_the_array_interface_is_read(dtype):
    a = np.arange(12).reshape(3, 4).astype(dtype)
    for view in (a, a.T[::-1], a[:0], a[1, 1, ...]):
        x = xp.asarray(OnlyInterface(view.__array_interface__, view))
        assert (x.shape, x.tolist()) == (view.shape, view.tolist())


def test_the_array_interface_shares_and_checks_its_data():
    data = bytearray(np.arange(4, dtype="i2").tobytes())
    interface = {"version": 3, "typestr": "<i2", "shape": (2,), "strides": (-4,), "data": data}
    xp.asarray(OnlyInterface(interface | {"offset": 6}))[...] = 9
    assert np.frombuffer(data, "i2").tolist() == [0, 9, 2, 9]
    for change in ({}, {"offset": 7}, {"strides": None, "shape": (5,)}):
        with pytest.raises(ValueError, match="beyond its 8 bytes"):
            xp.asarray(OnlyInterface(interface | change))
    with pytest.raises(TypeError, match="no mask"):
        xp.asarray(OnlyInterface(interface | {"offset": 6, "mask": np.ones(2, bool)}))


def test_a_buffer_of_rank_0_has_no_shape():
    view = (ctypes.c_void_p * 10)()  # a Py_buffer, whose words 6 and 7 are shape and strides
    full = 0x11C
    assert ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(xp.asarray(1.0)), view, full) == 0
    described = view[0] is not None, view[6], view[7]
    ctypes.pythonapi.PyBuffer_Release(view)
    assert described == (True, None, None)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_numpy_scalar_gives_a_new_array(dtype):
    scalar = np.dtype(dtype).type(1)
    x = xp.asarray(scalar)
    x[...] = 0
    assert (x.item(), scalar) == (0, 1)
    with pytest.raises(ValueError, match="read-only"):
        xp.positive(x, out=scalar)


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack, memoryview])
@pytest.mark.parametrize("step", [slice(None), slice(1, None), slice(0)])
def test_a_round_trip_keeps_no_earlier_array_alive(export, step):
    first = export(xp.asarray(np.arange(5.0)))
    earlier, x = weakref.ref(first), xp.asarray(first[step])
    del first
    assert earlier() is None
    assert x.tolist() == [0, 1, 2, 3, 4][step]
