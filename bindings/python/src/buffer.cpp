// Python's buffer protocol.

#include <algorithm>
#include <string_view>

#include "bindings/python/src/exchange.h"
#include "bindings/python/src/foreign_memory.h"

namespace opnum::python {
namespace {

static_assert(sizeof(Py_ssize_t) == sizeof(int64_t));

struct BufferFormat {
  std::string_view code;
  int32_t dtype;
};

// A long has 4 or 8 bytes, by the format's prefix. The first entry for a dtype is what we export.
constexpr auto kFormats = std::to_array<BufferFormat>(
    {{"?", OPNUM_BOOL},       {"b", OPNUM_INT8},        {"h", OPNUM_INT16},   {"i", OPNUM_INT32},
     {"l", OPNUM_INT64},      {"B", OPNUM_UINT8},       {"H", OPNUM_UINT16},  {"I", OPNUM_UINT32},
     {"L", OPNUM_UINT64},     {"e", OPNUM_FLOAT16},     {"f", OPNUM_FLOAT32}, {"d", OPNUM_FLOAT64},
     {"Zf", OPNUM_COMPLEX64}, {"Zd", OPNUM_COMPLEX128}, {"l", OPNUM_INT32},   {"L", OPNUM_UINT32},
     {"q", OPNUM_INT64},      {"Q", OPNUM_UINT64},      {"n", OPNUM_INT64},   {"N", OPNUM_UINT64}});

int32_t dtypeOf(std::string_view format, Py_ssize_t itemSize) {
  const std::string_view code = format.substr(format.find_first_of("@=<>!") == 0 ? 1 : 0);
  for (const BufferFormat& known : kFormats) {
    if (known.code == code && opnumDtypeSize(known.dtype) == itemSize) return known.dtype;
  }
  raiseError(PyExc_TypeError, "opnum has no dtype for the buffer format '%s'",
             std::string(format).c_str());
}

struct HeldBuffer {
  Py_buffer view{};

  HeldBuffer() = default;
  HeldBuffer(const HeldBuffer&) = delete;
  HeldBuffer& operator=(const HeldBuffer&) = delete;
  ~HeldBuffer() {
    enterPython([&] { PyBuffer_Release(&view); });
  }
};

// NumPy will not export ml_dtypes' bfloat16, but will export its bits.
std::optional<Array> importBFloat16(nb::handle object, bool mayCopy) {
  const nb::object name = attributeOf(attributeOf(object, "dtype"), "name");
  if (!name.equal(nb::str("bfloat16")) || !hasAttribute(object, "__array_interface__"))
    return std::nullopt;
  const std::optional<Array> bits =
      importBuffer(callMethod(object, "view", nb::make_tuple("uint16")), mayCopy);
  if (!bits) return std::nullopt;
  return bits->viewAs(OPNUM_BFLOAT16);
}

}  // namespace

std::optional<Array> importBuffer(nb::handle object, bool mayCopy) {
  if (PyObject_CheckBuffer(object.ptr()) == 0) return std::nullopt;
  refuseMasked(object);
  const auto held = std::make_shared<HeldBuffer>();
  const Py_buffer& view = held->view;
  if (enterPython(
          [&] { return PyObject_GetBuffer(object.ptr(), &held->view, PyBUF_RECORDS_RO); }) != 0) {
    PyErr_Clear();
    return importBFloat16(object, mayCopy);
  }
  const std::string_view format = view.format != nullptr ? view.format : "B";
  // NumPy exports a scalar of an unusual dtype as plain bytes. dtypeCode refuses those.
  if (format == "B" && hasAttribute(object, "__array_interface__")) {
    if (std::optional<Array> bits = importBFloat16(object, mayCopy)) return bits;
    dtypeCode(attributeOf(object, "dtype"));
  }
  Array array = adopt({.data = view.buf,
                       .dtype = dtypeOf(format, view.itemsize),
                       .shape = {view.shape, static_cast<size_t>(view.ndim)},
                       .byteStrides = view.strides,
                       .swapsBytes = format.find_first_of(">!") == 0,
                       .isReadOnly = view.readonly != 0,
                       .owner = held},
                      mayCopy);
  if (view.ndim > 0 || !mayCopy || !isNumPyScalar(object)) return array;
  // As in NumPy, the array of a scalar is a new one.
  array.markElement();
  return array.copyAs(array.dtype());
}

int exportBuffer(PyObject* self, Py_buffer* view, int flags) {
  const auto refuse = [&](const char* cause) {
    view->obj = nullptr;
    PyErr_SetString(PyExc_BufferError, cause);
    return -1;
  };
  const auto asks = [&](int flag) { return (flags & flag) == flag; };
  const Array* array = asOwnArray(self);
  if (array == nullptr) return refuse("the array is not initialised");
  if (array->context() != nullptr) return refuse("the array is not on the CPU");
  const auto* format = std::ranges::find(kFormats, array->dtype(), &BufferFormat::dtype);
  const bool isRowMajor = array->layout().isRowMajor != 0;
  const bool isColumnMajor = array->layout().isColumnMajor != 0;
  if (format == kFormats.end()) return refuse("buffers have no format for bfloat16");
  if (asks(PyBUF_WRITABLE) && array->isReadOnly()) return refuse("the array is read-only");
  if (((!asks(PyBUF_STRIDES) || asks(PyBUF_C_CONTIGUOUS)) && !isRowMajor) ||
      (asks(PyBUF_F_CONTIGUOUS) && !isColumnMajor) ||
      (asks(PyBUF_ANY_CONTIGUOUS) && !isRowMajor && !isColumnMajor)) {
    return refuse("the array is not contiguous");
  }
  try {
    noteExport(*array);
  } catch (const std::bad_alloc&) {
    return refuse("out of memory");
  } catch (const TraceError& error) {
    view->obj = nullptr;
    PyErr_SetString(traceErrorClass(), error.what());
    return -1;
  }
  auto* byteStrides = PyMem_New(Py_ssize_t, array->rank() + 1);
  if (byteStrides == nullptr) return refuse("out of memory");
  const Py_ssize_t itemSize = opnumDtypeSize(array->dtype());
  for (int axis = 0; axis < array->rank(); ++axis)
    byteStrides[axis] = array->strides()[axis] * itemSize;
  const bool hasAxes = array->rank() > 0;
  *view = {
      .buf = array->address(),
      .obj = Py_NewRef(self),
      .len = array->layout().length * itemSize,
      .itemsize = itemSize,
      .readonly = array->isReadOnly() ? 1 : 0,
      .ndim = asks(PyBUF_ND) ? array->rank() : 1,
      .format =
          asks(PyBUF_FORMAT) ? const_cast<char*>(std::to_address(format->code.begin())) : nullptr,
      .shape = asks(PyBUF_ND) && hasAxes ? const_cast<Py_ssize_t*>(array->shape().data()) : nullptr,
      .strides = asks(PyBUF_STRIDES) && hasAxes ? byteStrides : nullptr,
      .suboffsets = nullptr,
      .internal = byteStrides};
  return 0;
}

void releaseBuffer(PyObject* /*self*/, Py_buffer* view) { PyMem_Free(view->internal); }

}  // namespace opnum::python
