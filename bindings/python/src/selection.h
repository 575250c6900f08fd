#pragma once

#include "bindings/python/src/array.h"

namespace opnum::python {

// Refuses anything but an integer, a slice, None or ...
opnumIndex toIndex(nb::handle item);

// Whether an item of the index is an array or a list, so that the result is no view.
bool holdsArrays(nb::handle key);

Array selected(const Array& x, nb::handle key);
void assignSelected(const Array& z, nb::handle key, const Array& values);

void defineSelection(nb::module_& module);

}  // namespace opnum::python
