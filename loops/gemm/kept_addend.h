#pragma once

#include <cstring>
#include <memory>

#include "loops/gemm/product_shape.h"
#include "loops/runtime/memory.h"

namespace opnum {

// A product that adds to z itself needs a copy of it, if it puts unfinished sums there.
class KeptAddend {
 public:
  KeptAddend(const ProductShape& shape, std::byte* const* data, bool writesOnce) : given_(data) {
    if (writesOnce || !shape.ending.hasAddend || data[2] != shape.zIn(data)) return;
    const int64_t bytes =
        shape.batches.length * shape.rows.length * shape.columns.size * sizeOf(shape.dtype);
    copy_.reset(allocateHost(bytes));
    std::memcpy(copy_.get(), data[2], bytes);
    std::copy_n(data, 3 + shape.ending.inputCount(), changed_.begin());
    changed_[2] = copy_.get();
  }

  [[nodiscard]] std::byte* const* operands() const { return copy_ ? changed_.data() : given_; }

 private:
  std::byte* const* given_;
  std::array<std::byte*, 4 + ProductEnding::kMostStages> changed_;
  std::unique_ptr<std::byte, decltype(&releaseHost)> copy_{nullptr, releaseHost};
};

}  // namespace opnum
