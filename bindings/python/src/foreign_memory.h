// Memory that is shared with other libraries, by whichever protocol.
#pragma once

#include "bindings/python/src/array.h"

namespace opnum::python {

// An array as another library describes it.
struct ForeignMemory {
  void* data;
  int32_t dtype;
  std::span<const int64_t> shape;
  const int64_t* byteStrides;  // null for row-major
  bool swapsBytes;
  bool isReadOnly;
  std::shared_ptr<void> owner;
  opnumContext* context = nullptr;
};

// Memory that is misaligned or in the other byte order is copied if `mayCopy`, and refused if not.
Array adopt(const ForeignMemory& memory, bool mayCopy);

// Call it on handing an array out. If its memory comes back, it then keeps its first owner.
// Otherwise each round trip would add a link to a chain of owners that is never freed.
void noteExport(const Array& array);

// The addresses of its first byte, and of that after its last.
std::pair<intptr_t, intptr_t> rangeOf(const Array& array);

// Refuses NumPy's masked arrays and their like, if they hide any element.
void refuseMasked(nb::handle object);

bool isNumPyScalar(nb::handle object);

}  // namespace opnum::python
