#include "bindings/python/src/array.h"

namespace opnum::python {
namespace {

constexpr int32_t kCodeCount = 64;

// They live as long as the process.
std::array<nb::handle, kCodeCount> objects;

int32_t codeNamed(nb::handle dtype) {
  if (nb::isinstance<DType>(dtype)) return nb::cast<DType>(dtype).code;
  if (dtype.is(reinterpret_cast<PyObject*>(&PyLong_Type))) return OPNUM_INT64;
  if (dtype.is(reinterpret_cast<PyObject*>(&PyFloat_Type))) return OPNUM_FLOAT64;
  if (dtype.is(reinterpret_cast<PyObject*>(&PyComplex_Type))) return OPNUM_COMPLEX128;
  const nb::object name = nb::isinstance<nb::str>(dtype)
                              ? nb::borrow(dtype)
                              : attributeOf(dtype, dtype.is_type() ? "__name__" : "name");
  for (int32_t code = 0; code < kCodeCount && nb::isinstance<nb::str>(name); ++code) {
    if (objects[code].is_valid() && name.equal(nb::str(opnumDtypeName(code)))) return code;
  }
  return 0;
}

}  // namespace

nb::handle dtypeObject(int32_t code) { return objects[code]; }

int32_t dtypeCode(nb::handle dtype) {
  if (dtype.is_none()) return 0;
  const int32_t code = codeNamed(dtype);
  if (code == 0) raiseError(PyExc_TypeError, "%R is not a dtype that opnum has", dtype.ptr());
  return code;
}

char kindOf(int32_t dtype) { return dtype == OPNUM_BFLOAT16 ? 'f' : opnumDtypeName(dtype)[0]; }

void defineDTypes(nb::module_& module) {
  nb::class_<DType>(module, "DType", "The type of an array's elements.")
      .def_ro("code", &DType::code, "Its code in the C interface.")
      .def_prop_ro("name", [](DType type) { return opnumDtypeName(type.code); })
      .def_prop_ro("itemsize", [](DType type) { return opnumDtypeSize(type.code); })
      .def_prop_ro("kind", [](DType type) { return kindOf(type.code); })
      .def(
          "__eq__", [](DType type, nb::handle other) { return type.code == codeNamed(other); },
          nb::arg().none(), "Whether that names this dtype, as in a dtype argument.")
      .def("__str__", [](DType type) { return opnumDtypeName(type.code); })
      .def("__repr__",
           [](DType type) { return nb::str("opnum.{}").format(opnumDtypeName(type.code)); })
      .def("__reduce__", [](DType type) { return opnumDtypeName(type.code); });
  for (int32_t code = 0; code < kCodeCount; ++code) {
    if (opnumDtypeName(code) == nullptr) continue;
    objects[code] = nb::cast(DType{code}).release();
    module.attr(opnumDtypeName(code)) = objects[code];
  }
  module.def(
      "as_dtype",
      [](nb::handle dtype) { return dtype.is_none() ? dtype : dtypeObject(dtypeCode(dtype)); },
      nb::arg("dtype").none());
  module.def("promote_types", [](DType first, DType second) {
    int32_t result = 0;
    check(opnumResultType(first.code, second.code, &result));
    return dtypeObject(result);
  });
}

}  // namespace opnum::python
