#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "helpers/dtype.h"

namespace opnum {

inline constexpr int kMaxRank = OPNUM_MAX_RANK;

using Sizes = std::span<const int64_t>;

// Room for one value an axis. It is left uninitialised: small calls cannot afford to clear it.
using PerAxis = std::array<int64_t, kMaxRank>;

// A checked array. It owns neither its elements nor its shape and strides.
struct ArrayView {
  std::byte* data;
  Sizes shape;
  Sizes strides;  // in elements
  int64_t length;
  int64_t firstByte;  // it addresses [data + firstByte, data + endByte)
  int64_t endByte;
  DType dtype;
  bool isShapeless;  // ND4J's empty array of rank 0, seen here as shape [0]

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] bool isRowMajor() const;
  [[nodiscard]] bool isColumnMajor() const;

  // Sets `data`, and refuses a pointer that is null or misaligned unless there are no elements.
  void attach(const void* pointer, std::string_view argument) {
    data = static_cast<std::byte*>(const_cast<void*>(pointer));
    const auto misalignment = reinterpret_cast<intptr_t>(pointer) & (sizeOf(partTypeOf(dtype)) - 1);
    if ((pointer == nullptr || misalignment != 0) && length != 0) refuseData(argument);
  }

  [[noreturn]] void refuseData(std::string_view argument) const;
};

// Whether the ranges of bytes that they address meet.
inline bool mayOverlap(const ArrayView& a, const ArrayView& b) {
  const auto address = [](const ArrayView& view, int64_t offset) {
    return reinterpret_cast<intptr_t>(view.data) + offset;
  };
  return address(a, a.firstByte) < address(b, b.endByte) &&
         address(b, b.firstByte) < address(a, a.endByte);
}

// Both check what they read, and name `argument` in a refusal. readLayout leaves `data` null.
ArrayView readLayout(const int64_t* shapeInfo, std::string_view argument);
ArrayView readArray(const void* data, const int64_t* shapeInfo, std::string_view argument);

// Refuses a shape that is negative or too large. `data` may be null.
ArrayView checkedView(const void* data, DType dtype, Sizes shape, Sizes strides);

// A rank-0 view of one element.
ArrayView scalarView(const void* element, DType dtype);

// A shape and its strides, to be built up and then viewed or written out as a shapeInfo.
class Layout {
 public:
  explicit Layout(DType dtype) : dtype_(dtype) {}
  explicit Layout(const ArrayView& view);

  // Dense and row-major.
  Layout(DType dtype, Sizes shape);

  void addAxis(int64_t size, int64_t stride);
  void setStride(int axis, int64_t stride) { strides_[axis] = stride; }

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] Sizes shape() const { return Sizes(shape_).first(rank_); }
  [[nodiscard]] Sizes strides() const { return Sizes(strides_).first(rank_); }

  // Valid while this layout is.
  [[nodiscard]] ArrayView view(const void* data) const&;
  ArrayView view(const void* data) const&& = delete;

  void writeShapeInfo(int64_t* shapeInfo) const;

 private:
  DType dtype_;
  int rank_ = 0;
  PerAxis shape_;
  PerAxis strides_;
};

}  // namespace opnum
