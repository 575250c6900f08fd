// The library's refusals, as Python's exceptions.
#pragma once

#include <nanobind/nanobind.h>

#include <stdexcept>

#include "opnum/NativeOps.h"

namespace opnum::python {

namespace nb = nanobind;

// Python's class of that name. Throwing this needs no GIL.
struct TraceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};
PyObject* traceErrorClass();

// Raises the exception that suits the status. Its message names the function that the user called,
// which is `function` unless one of the package's Python functions has called that.
[[noreturn]] void raiseStatus(opnumStatus status, const char* function = nullptr);

inline void check(opnumStatus status, const char* function = nullptr) {
  if (status != OPNUM_OK) raiseStatus(status, function);
}

// The same name, for a message of the binding's own. It may be null if `function` is.
const char* calledFunction(const char* function);

template <class... Arguments>
[[noreturn]] void raiseError(PyObject* type, const char* format, Arguments... arguments) {
  PyErr_Format(type, format, arguments...);
  throw nb::python_error();
}

void defineErrors(nb::module_& module);

}  // namespace opnum::python
