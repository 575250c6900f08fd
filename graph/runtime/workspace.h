#pragma once

#include <bit>

#include "graph/runtime/run_context.h"

namespace opnum {

// The memory for a plan's intermediate values. It only grows. Between runs it rests in the
// backend's own bounded cache of freed memory, which all graphs share.
class Workspace {
 public:
  std::byte* reserve(RunContext& context, int64_t bytes) {
    context.limits.checkRoom(bytes);
    if (bytes > capacity_ || !memory_) {
      memory_ = nullptr;
      capacity_ = context.backend.device() == nullptr ? sizeClassOf(bytes) : bytes;
      memory_ = {context.backend.allocate(capacity_), context.backend.releaser()};
    }
    return memory_.get();
  }

 private:
  // Runs of many shapes then reuse a few blocks. Pages that are never touched cost nothing.
  static int64_t sizeClassOf(int64_t bytes) {
    constexpr int64_t kLargestClass = int64_t{256} << 20;
    return bytes < kLargestClass ? static_cast<int64_t>(std::bit_ceil<uint64_t>(bytes)) : bytes;
  }

  std::unique_ptr<std::byte, Backend::Release> memory_{nullptr, nullptr};
  int64_t capacity_ = 0;
};

}  // namespace opnum
