// One run of a kernel, in CUDA's words: a grid of blocks of threads.
#pragma once

#include <bitset>

#include "gpu/drivers/kernel.h"
#include "helpers/rounding.h"

namespace opnum::gpu {

inline int64_t powerOfTwoFor(int64_t count) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count)));
}

struct Grid {
  int64_t blocks;
  int64_t threads = kBlockThreads;  // in each
  int64_t sharedBytes = 0;

  // At least that many threads.
  static Grid covering(uint64_t threads) {
    return {divideUp(static_cast<int64_t>(threads), kBlockThreads)};
  }
};

// The branches that a launch may take, of its kernel's switches on dtypes and functors. A device
// that compiles on first use can leave out the others.
class Branches {
 public:
  using Set = std::bitset<kBranchCount>;

  Branches(std::initializer_list<DType> dtypes = {}) {
    for (const DType dtype : dtypes) add(dtype);
  }

  void add(DType dtype) { taken_.set(codeOf(dtype)); }

  // A negative number stands for none.
  void addFunctor(int32_t number) {
    if (number >= 0) taken_.set(kFirstFunctorBranch + number);
  }

  // Work of few elements takes far less time than compiling, so all of it may share one kernel.
  void shareIfFew(int64_t elements) { isShared_ = elements < kSmallLength; }

  [[nodiscard]] const Set& taken() const { return taken_; }
  [[nodiscard]] bool isShared() const { return isShared_; }

  // Less work takes no longer than a launch does.
  static constexpr int64_t kSmallLength = 1 << 16;

 private:
  Set taken_;
  bool isShared_ = false;
};

struct Launch {
  const void* kernel;
  Grid grid;
  std::span<const std::byte> arguments;
  const Branches& branches;
};

}  // namespace opnum::gpu
