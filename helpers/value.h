#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include "helpers/elements.h"

namespace opnum {

// One element of any dtype, on the host: a parameter or a literal.
class Value {
 public:
  Value() = default;

  // `element` need not be aligned.
  Value(const void* element, DType type) : type_(type) {
    std::memcpy(bytes_.data(), element, static_cast<size_t>(sizeOf(type)));
  }

  template <class T>
  explicit Value(T element) : Value(&element, kDTypeOf<T>) {}

  [[nodiscard]] DType type() const { return type_; }
  [[nodiscard]] const std::byte* data() const { return bytes_.data(); }

  [[nodiscard]] Value castTo(DType type) const;

  // Whether this integer is also one of that integer dtype.
  [[nodiscard]] bool fitsInteger(DType type) const;

  // For a value that is of type T, or is 0.
  template <class T>
  [[nodiscard]] T stored() const {
    T element;
    std::memcpy(&element, data(), sizeof(T));
    return element;
  }

  template <class T>
  [[nodiscard]] T as() const {
    return castTo(kDTypeOf<T>).template stored<T>();
  }

 private:
  alignas(8) std::array<std::byte, sizeof(Complex128)> bytes_{};
  DType type_ = DType::BOOL;
};

}  // namespace opnum
