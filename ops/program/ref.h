// A view of one of a program's buffers, which has no address until the program runs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "helpers/views.h"
#include "ops/program/shape.h"

namespace opnum {

struct Ref {
  Ref() = default;
  Ref(int32_t inBuffer, const Layout& layout, int64_t atByte = 0);

  [[nodiscard]] bool exists() const { return buffer >= 0; }
  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] int64_t length() const { return view().length; }
  [[nodiscard]] int64_t size(int64_t axis) const { return shape[resolveAxis(axis, rank())]; }

  // Without data, and valid while this ref is unchanged.
  [[nodiscard]] ArrayView view() const { return checkedView(nullptr, dtype, shape, strides); }

  // Negative axes count from the end.
  [[nodiscard]] Ref viewedAs(const Layout& layout, int64_t shift = 0) const {
    return {buffer, layout, offset + shift};
  }
  [[nodiscard]] Ref broadcastTo(Sizes target) const;
  [[nodiscard]] Ref permuted(Axes order) const;
  [[nodiscard]] Ref movedAxis(int64_t from, int64_t to) const;
  [[nodiscard]] Ref swappedLastAxes() const { return rank() < 2 ? *this : movedAxis(-1, -2); }
  [[nodiscard]] Ref indexed(std::span<const opnumIndex> indexes) const;
  [[nodiscard]] Ref sliced(int64_t axis, int64_t start, int64_t count, int64_t step = 1) const;
  [[nodiscard]] Ref flipped(int64_t axis) const {
    return sliced(axis, size(axis) - 1, size(axis), -1);
  }
  [[nodiscard]] Ref at(int64_t axis, int64_t index) const;
  [[nodiscard]] Ref withAxis(int64_t axis) const;  // a new one, of size 1
  [[nodiscard]] Ref squeezed() const;

  // Merging replaces axes `outer` and `outer + 1` by one, which their strides must allow.
  [[nodiscard]] bool canMergeAxes(int outer) const;
  void mergeAxes(int outer);

  bool operator==(const Ref&) const = default;

  int32_t buffer = -1;
  DType dtype = DType::BOOL;
  int64_t offset = 0;  // in bytes
  Shape shape;
  Shape strides;
};

// "float32[2, 3]"
std::string toText(const Ref& ref);

// The permutation that undoes this one, whose axes count from the front.
std::vector<int32_t> inverseOf(Axes order);

// Refuses a product or a sum of sizes that overflows.
int64_t times(int64_t a, int64_t b);
int64_t plus(int64_t a, int64_t b);
int64_t productOf(Sizes sizes);

}  // namespace opnum
