#pragma once

#include <optional>

#include "bindings/python/src/array.h"

namespace opnum::python {

nb::tuple itemsOf(nb::handle key);

// Nothing for any other item. An integer array of rank 0 is an integer.
std::optional<Array> asIndexArray(nb::handle item);
void checkIndexDType(int32_t dtype);

// Refuses anything but an integer, a slice, None or ...
opnumIndex toIndex(nb::handle item);

// Whether an item of the index is an array or a list, so that the result is no view.
bool holdsArrays(nb::handle key);

Array selected(const Array& x, nb::handle key);
void assignSelected(const Array& z, nb::handle key, const Array& values);

void defineSelection(nb::module_& module);

}  // namespace opnum::python
