// NumPy's indexing by integer arrays and masks.
#pragma once

#include <vector>

#include "ops/backend/owned_array.h"
#include "ops/selection/eager.h"

namespace opnum {

struct Selector {
  opnumIndex index;
  Tensor array;  // in its place, if it exists
};

// The slices that an index picks from an array, which must outlive this.
class Selection {
 public:
  Selection(const Eager& eager, const ArrayView& array, std::span<const Selector> selectors);

  [[nodiscard]] OwnedArray copy() const;
  void assign(const ArrayView& values) const;

 private:
  void listRows(std::span<const Tensor> indexes);

  // An array of the result's shape, with the axes of the picks joined into one and put first.
  [[nodiscard]] Tensor asList(const Tensor& result) const;

  const Eager& eager_;
  Tensor indexed_;  // with the axes that arrays index first
  Tensor rows_;     // int64 [picks, those axes]
  Layout picks_{DType::INT64};
  std::vector<int64_t> shape_;  // of the result
  int picksAt_ = 0;             // among its axes
};

}  // namespace opnum
