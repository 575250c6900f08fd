// Whether the variables, attributes and items that a trace has read still hold the same objects.

#include "bindings/python/src/traced.h"

namespace opnum::python {
namespace {

// Each entry is (holder, key, value).
bool holdSameValues(const nb::tuple& entries, PyObject* (*read)(PyObject*, PyObject*)) {
  for (const nb::handle each : entries) {
    const auto entry = nb::cast<nb::tuple>(each);
    const nb::object now =
        nb::steal(enterPython([&] { return read(entry[0].ptr(), entry[1].ptr()); }));
    if (now.is_valid() && now.is(entry[2])) continue;
    if (!now.is_valid() && PyErr_ExceptionMatches(PyExc_Exception) == 0) throw nb::python_error();
    PyErr_Clear();
    return false;
  }
  return true;
}

bool areAsBound(const nb::tuple& items, const nb::tuple& attributes, const nb::tuple& lengths) {
  for (const nb::handle each : lengths) {
    const auto entry = nb::cast<nb::tuple>(each);
    if (nb::len(nb::handle(entry[0])) != nb::cast<size_t>(entry[1])) return false;
  }
  return holdSameValues(items, PyObject_GetItem) && holdSameValues(attributes, PyObject_GetAttr);
}

}  // namespace

void defineCaptures(nb::module_& module) { module.def("are_as_bound", areAsBound); }

}  // namespace opnum::python
