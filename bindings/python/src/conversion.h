// Python objects to arrays, and back.
#pragma once

#include <optional>
#include <vector>

#include "bindings/python/src/array.h"

namespace opnum::python {

// A Python bool, int, float or complex, in the dtype that holds it best.
struct Number {
  alignas(8) std::array<char, 16> bytes;
  int32_t dtype;
  bool isHugeInteger;  // beyond 64 bits, and so held as a float, which may be infinite

  [[nodiscard]] double asFloat() const;  // of one that is not complex
  void setFloat(double value);
};

// NumPy's scalars are not numbers here: they have a dtype of their own.
std::optional<Number> toNumber(nb::handle object);

// A list, a tuple or a range.
bool isSequence(nb::handle object);

// A number or a sequence, which is on no device in particular.
bool isPlainData(nb::handle object);

// A view of the object's own memory. Nothing if it has none to share.
std::optional<Array> shareMemory(nb::handle object, bool mayCopy);

// Also takes numbers and nested sequences. A dtype of 0 leaves it to the object. Nothing if the
// object is none of these.
std::optional<Array> tryToArray(nb::handle object, int32_t dtype = 0);
Array toArray(nb::handle object, int32_t dtype = 0);

int64_t toInteger(nb::handle object);

// From an integer or a sequence of them.
std::vector<int64_t> toIntegers(nb::handle object);
std::vector<int32_t> toAxes(nb::handle object);

// As C strings, which are valid while the object lives. A null character in one is refused.
const char* toName(nb::handle text);
const char* toPath(const nb::bytes& path);

// Nested lists of Python numbers.
nb::object toList(const Array& array);

}  // namespace opnum::python
