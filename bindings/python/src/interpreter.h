// Calls that may give up the GIL, or run other people's Python code.
//
// While the interpreter exits, Python before 3.14 ends a daemon thread that asks for the GIL by
// unwinding its stack. Through C++ frames that aborts the process. So such calls go through here,
// where the thread sleeps until the process has ended, as it does in later Pythons.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <thread>

namespace opnum::python {

namespace nb = nanobind;

// `call` uses Python's C interface only, so that unwinding is all that it can throw.
template <class Call>
auto enterPython(const Call& call) {
  try {
    return call();
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

class ReleasedGil {
 public:
  ReleasedGil() : thread_(PyEval_SaveThread()) {}
  ~ReleasedGil() {
    enterPython([&] { PyEval_RestoreThread(thread_); });
  }
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

 private:
  PyThreadState* thread_;
};

class HeldGil {
 public:
  HeldGil() : before_(enterPython([] { return PyGILState_Ensure(); })) {}
  ~HeldGil() { PyGILState_Release(before_); }
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;

 private:
  PyGILState_STATE before_;
};

// `call` gives a new reference, or null after raising.
template <class Call>
nb::object objectFrom(const Call& call) {
  PyObject* result = enterPython(call);
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// None if it has no such attribute.
inline nb::object attributeOf(nb::handle object, const char* name) {
  PyObject* value = enterPython([&] { return PyObject_GetAttrString(object.ptr(), name); });
  if (value != nullptr) return nb::steal(value);
  if (PyErr_ExceptionMatches(PyExc_AttributeError) == 0) throw nb::python_error();
  PyErr_Clear();
  return nb::none();
}

inline bool hasAttribute(nb::handle object, const char* name) {
  return !attributeOf(object, name).is_none();
}

inline nb::object callMethod(nb::handle object, const char* name, const nb::tuple& arguments = {},
                             nb::handle keywords = {}) {
  const nb::object method = objectFrom([&] { return PyObject_GetAttrString(object.ptr(), name); });
  return objectFrom([&] { return PyObject_Call(method.ptr(), arguments.ptr(), keywords.ptr()); });
}

}  // namespace opnum::python
