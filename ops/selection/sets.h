#pragma once

#include "ops/backend/owned_array.h"
#include "ops/selection/eager.h"

namespace opnum {

// The runs of equal elements in x, once it is flattened and sorted.
class DistinctValues {
 public:
  // `keepsOrder` is for firsts() and inverse().
  DistinctValues(const Eager& eager, const Tensor& x, bool keepsOrder);

  [[nodiscard]] OwnedArray values() const { return atStarts(sorted_); }
  [[nodiscard]] OwnedArray firsts() const { return atStarts(order_); }
  [[nodiscard]] OwnedArray inverse(Sizes shape) const;
  [[nodiscard]] OwnedArray counts() const;

 private:
  [[nodiscard]] OwnedArray atStarts(const Tensor& vector) const;

  const Eager& eager_;
  Tensor order_;
  Tensor sorted_;
  Tensor isEdge_;  // before each element, and after the last
  Tensor edges_;
};

OwnedArray isIn(const Eager& eager, const Tensor& x, const Tensor& members);

}  // namespace opnum
