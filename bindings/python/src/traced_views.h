// Indexing and the other views, where an array, an index or a size is traced.
#pragma once

#include "bindings/python/src/traced.h"

namespace opnum::python {

// x[key], as a new value.
int32_t recordSelection(Trace& trace, nb::handle x, nb::handle key);

Traced itemAt(const Traced& x, nb::handle key);
void assignAt(const Traced& x, nb::handle key, nb::handle values);
Traced permuted(const Traced& x, const std::vector<int32_t>& axes);
Traced withChangedAxes(const Traced& x, int32_t change, const std::vector<int32_t>& axes);
Traced broadcast(const Traced& x, nb::handle shape);
Traced reshaped(const Traced& x, nb::handle shape, std::optional<bool> copy);

// An array of zeros.
Traced allocated(Trace& trace, int32_t dtype, nb::handle shape);

}  // namespace opnum::python
