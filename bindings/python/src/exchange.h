// Arrays to and from other libraries, without a copy.
#pragma once

#include <optional>

#include "bindings/python/src/array.h"

namespace opnum::python {

// Nothing if the object has no buffer. Memory that is misaligned or in the other byte order is
// copied if `mayCopy`, and refused if not.
std::optional<Array> importBuffer(nb::handle object, bool mayCopy);
int exportBuffer(PyObject* self, Py_buffer* view, int flags);
void releaseBuffer(PyObject* self, Py_buffer* view);

// The same, for __array_interface__.
std::optional<Array> importArrayInterface(nb::handle object, bool mayCopy);

// As the standard's from_dlpack. `device` may be None.
Array importDLPack(nb::handle object, nb::handle device, std::optional<bool> copy);
// `stream` is the consumer's, which is made to wait for the array.
nb::object exportDLPack(const Array& array, nb::handle stream, bool isVersioned, bool isCopy);

}  // namespace opnum::python
