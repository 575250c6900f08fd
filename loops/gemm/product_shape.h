// Any product or convolution, as a batch of matrix products.
#pragma once

#include <optional>
#include <vector>

#include "helpers/axis_merging.h"
#include "ops/backend/routine.h"

namespace opnum {

// Steps are in bytes.
struct ProductAxis {
  int64_t size;
  int64_t x;
  int64_t y;
  int64_t z;
  int64_t addend = 0;

  void add(const ProductAxis& other, int64_t times) {
    x += times * other.x;
    y += times * other.y;
    z += times * other.z;
    addend += times * other.addend;
  }
};

// Some axes, innermost first, that count as one.
class JoinedAxes {
 public:
  void addOuter(const ProductAxis& axis) {
    if (axis.size == 1) return;
    length *= axis.size;
    const auto strides = [](const ProductAxis& each) {
      return std::array{each.x, each.y, each.z, each.addend};
    };
    if (!axes_.empty() && canMerge(axes_.back().size, strides(axes_.back()), strides(axis))) {
      axes_.back().size *= axis.size;
    } else {
      axes_.push_back(axis);
    }
  }

  // Null unless there is just one.
  [[nodiscard]] const ProductAxis* only() const {
    return axes_.size() == 1 ? axes_.data() : nullptr;
  }

  [[nodiscard]] ProductAxis offsetsAt(int64_t index) const {
    ProductAxis offsets{};
    for (size_t axis = 0; index != 0; index /= axes_[axis++].size)
      offsets.add(axes_[axis], index % axes_[axis].size);
    return offsets;
  }

  // Calls visit(i, offsets) for elements [first, first + count).
  template <class Visit>
  void forEach(int64_t first, int64_t count, const Visit& visit) const {
    const ProductAxis inner = axes_.empty() ? ProductAxis{1, 0, 0, 0} : axes_[0];
    for (int64_t i = 0, along = first % inner.size; i < count; along = 0) {
      ProductAxis offsets = offsetsAt(first + i);
      for (const int64_t end = std::min(count, i + inner.size - along); i < end;
           ++i, offsets.add(inner, 1))
        visit(i, offsets);
    }
  }

  int64_t length = 1;

 private:
  std::vector<ProductAxis> axes_;
};

struct ProductShape {
  ProductShape() = default;
  explicit ProductShape(const ContractionTask& task);

  // That of z' = y' x', in which x and y change places. The rows and the depth are one axis each.
  [[nodiscard]] ProductShape transposed() const;

  // From the data that a routine is given.
  [[nodiscard]] std::byte* zIn(std::byte* const* data) const {
    return data[2 + ending.inputCount()];
  }

  DType dtype = DType::FLOAT32;
  JoinedAxes batches;  // the outer axes along which y changes
  JoinedAxes rows;
  JoinedAxes depth;  // with x's steps only
  int64_t yDepthStep = 0;
  ProductAxis columns{};
  std::optional<DType> halves;  // y's dtype, if it is narrower than the others'
  bool hasPanels = false;       // then y's steps are those within a panel
  bool isTransposed = false;
  ProductEnding ending;
  // The addend is z, with any steps. The depth is at most kContractionDepth.
  bool updatesInPlace = false;
};

}  // namespace opnum
