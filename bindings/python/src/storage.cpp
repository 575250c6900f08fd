// What pickling and NumPy need.

#include "bindings/python/src/call.h"
#include "bindings/python/src/conversion.h"

namespace opnum::python {
namespace {

// The bytes of a row-major array as another one. They are copied if they are misaligned for it.
Array reinterpreted(const Array& source, nb::handle dtype, nb::handle shape) {
  const ShapeInfo info = denseShapeInfo(dtypeCode(dtype), toIntegers(shape));
  const Array view = source.view(info.data());
  if (source.layout().isRowMajor == 0 || view.layout().endByte != source.layout().endByte) {
    raiseError(PyExc_ValueError, "%s of shape %R needs %zd contiguous bytes, but there are %zd",
               opnumDtypeName(view.dtype()), shape.ptr(), view.layout().endByte,
               source.layout().endByte);
  }
  const bool isAligned =
      reinterpret_cast<uintptr_t>(source.address()) % opnumDtypeSize(view.dtype()) == 0;
  return isAligned ? view : source.copyAs(source.dtype()).view(info.data());
}

// Of bfloat16, for which buffers have no format.
Array bitsOf(const Array& source) {
  if (source.dtype() != OPNUM_BFLOAT16) throw nb::type_error("the array is not of bfloat16");
  return source.viewAs(OPNUM_UINT16);
}

}  // namespace

void defineStorage(nb::module_& module) {
  module.def("reinterpret", reinterpreted)
      .def("bits_of", bitsOf)
      .def("make_read_only", &Array::markReadOnly);
}

}  // namespace opnum::python
