// Complex transforms of one length.
#pragma once

#include <memory>
#include <vector>

#include "loops/fourier/fourier_kernel.h"

namespace opnum {

// What one transform may use.
template <class T>
struct FourierContext {
  const FourierKernels<T>& kernels;
  T* scratch;
  int threads;
};

// It works on a tile, or on one contiguous line. Its tables suit any instruction set.
template <class T>
class FourierPlan {
 public:
  using Table = std::vector<ComplexOf<T>>;

  // In n log n time for any length.
  static std::unique_ptr<FourierPlan> make(int64_t length, bool isForLine);

  virtual ~FourierPlan() = default;

  // `to` and `from` are apart. Nothing is scaled, and nothing can fail.
  virtual void run(T* to, const T* from, bool isInverse,
                   const FourierContext<T>& context) const = 0;

  // In elements of T, for tiles of that many lanes.
  [[nodiscard]] virtual int64_t scratchSize(int64_t lanes, int threads) const = 0;
  [[nodiscard]] virtual int64_t tableBytes() const = 0;
};

// Of that many complex rows, in elements. Whatever follows is aligned, and in other cache sets.
constexpr int64_t paddedTileSize(int64_t rows, int64_t lanes) {
  return (((2 * rows * lanes) + 63) & -64) + 64;
}

}  // namespace opnum
