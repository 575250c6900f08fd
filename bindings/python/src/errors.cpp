#include "bindings/python/src/errors.h"

#include <frameobject.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "bindings/python/src/array.h"

namespace opnum::python {
namespace {

// These live as long as the process.
PyObject* outOfRangeError = nullptr;
PyObject* limitError = nullptr;
PyObject* deviceError = nullptr;
PyObject* traceError = nullptr;
PyObject* linAlgError = nullptr;

PyObject* exceptionFor(opnumStatus status) {
  switch (status) {
    case OPNUM_WRONG_DTYPE:
      return PyExc_TypeError;
    case OPNUM_OUT_OF_RANGE:
      return outOfRangeError;
    case OPNUM_OVERFLOW:
      return PyExc_OverflowError;
    case OPNUM_OUT_OF_MEMORY:
      return PyExc_MemoryError;
    case OPNUM_UNSUPPORTED:
      return PyExc_NotImplementedError;
    case OPNUM_LIMIT_EXCEEDED:
      return limitError;
    case OPNUM_DEVICE_ERROR:
      return deviceError;
    case OPNUM_LINALG_ERROR:
      return linAlgError;
    case OPNUM_INTERNAL_ERROR:
      return PyExc_RuntimeError;
    default:
      return PyExc_ValueError;
  }
}

// Whether errors should name this frame's function. The modules in kOthers run an op, a graph or a
// file that the user has named, and the library's message already names that.
bool isInArrayFunction(nb::handle frame) {
  constexpr std::array<std::string_view, 7> kOthers = {"_gradients", "_trees", "native",  "dask",
                                                       "_fuse",      "_graph", "_storage"};
  constexpr std::string_view kPackage = "opnum.";
  const nb::object globals = frame.attr("f_globals");
  PyObject* name = PyDict_GetItemString(globals.ptr(), "__name__");
  if (name == nullptr || !PyUnicode_Check(name)) return false;
  const std::string_view module = nb::borrow<nb::str>(name).c_str();
  return module.starts_with(kPackage) && std::ranges::none_of(kOthers, [&](std::string_view other) {
           return module.substr(kPackage.size()).starts_with(other);
         });
}

}  // namespace

PyObject* traceErrorClass() { return traceError; }

const char* calledFunction(const char* function) {
  nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  while (frame.is_valid() && !frame.is_none() && isInArrayFunction(frame)) {
    // The text lives as long as the running code.
    const char* name = nb::str(frame.attr("f_code").attr("co_name")).c_str();
    if (*name != '_' && *name != '<') function = name;
    frame = frame.attr("f_back");
  }
  return function;
}

void raiseStatus(opnumStatus status, const char* function) {
  // A signal's handler has raised already.
  if (status == OPNUM_CANCELLED) throw nb::python_error();
  const nb::str message = toText(opnumLastErrorMessage());
  if (status == OPNUM_IO_ERROR) {
    // The number chooses the class, such as FileNotFoundError.
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(opnumLastSystemError(), message).ptr());
    throw nb::python_error();
  }
  const nb::str cause = toText(opnumLastErrorCause());
  if (const char* called = calledFunction(function))
    raiseError(exceptionFor(status), "%s: %U", called, cause.ptr());
  raiseError(exceptionFor(status), "%U", message.ptr());
}

void defineErrors(nb::module_& module) {
  // As NumPy's AxisError has.
  const nb::tuple bases =
      nb::make_tuple(nb::handle(PyExc_IndexError), nb::handle(PyExc_ValueError));
  const auto define = [&](const char* name, PyObject* base, const char* doc) {
    PyObject* type =
        PyErr_NewExceptionWithDoc((std::string("opnum.") + name).c_str(), doc, base, nullptr);
    if (type == nullptr) throw nb::python_error();
    module.attr(name) = nb::handle(type);
    return type;
  };
  outOfRangeError = define("OutOfRangeError", bases.ptr(), "An index or an axis is out of range.");
  limitError = define("LimitError", PyExc_RuntimeError,
                      "A graph's loops ran for more iterations than allowed.");
  deviceError = define("DeviceError", PyExc_RuntimeError, "A device is missing, or has failed.");
  traceError = define("TraceError", PyExc_TypeError,
                      "A fused function did something that cannot be recorded.");
  linAlgError = define("LinAlgError", PyExc_ValueError,
                       "A matrix is singular, not positive definite, or not finite.");
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const TraceError& error) {
      PyErr_SetObject(traceError, toText(error.what()).ptr());
    }
  });
}

}  // namespace opnum::python
