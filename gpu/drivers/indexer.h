// How a thread's number becomes the addresses of its elements.
#pragma once

#include <span>

#include "helpers/convert.h"
#include "helpers/error.h"
#include "helpers/iteration_plan.h"
#include "helpers/reciprocal.h"

// The runtime then decides whether a driver may inline it.
#ifdef __HIP__
#define OPNUM_APART_IN_SPIRV __host__ __device__ __attribute__((noinline))
#else
#define OPNUM_APART_IN_SPIRV OPNUM_PORTABLE
#endif

namespace opnum::gpu {

inline constexpr int kWarpSize = 32;
inline constexpr int kBlockThreads = 256;

// Divides an index through its Reciprocal. The dividend's top bit must be 0.
class Divisor {
 public:
  Divisor() = default;

  explicit Divisor(uint64_t divisor) : value_(divisor) {
    const Reciprocal reciprocal(divisor);
    magic64_ = reciprocal.multiplier;
    magic32_ = static_cast<uint32_t>((reciprocal.multiplier - 1) >> 32) + 1;
    shift_ = reciprocal.shift;
  }

  [[nodiscard]] OPNUM_PORTABLE uint64_t value() const { return value_; }

  // The divisor too must be under 2^31.
  [[nodiscard]] OPNUM_PORTABLE uint32_t quotient(uint32_t dividend) const {
    return (static_cast<uint32_t>((uint64_t{dividend} * magic32_) >> 32) + dividend) >> shift_;
  }

  [[nodiscard]] OPNUM_PORTABLE uint64_t quotient(uint64_t dividend) const {
    return (highWordOfProduct(dividend, magic64_) + dividend) >> shift_;
  }

 private:
  uint64_t value_;
  uint64_t magic64_;
  uint32_t magic32_;
  uint32_t shift_;
};

// Of each operand, in bytes.
template <int kOperands>
struct Offsets {
  int64_t of[kOperands];
};

// A nest of loops as one index. Axis 0 counts fastest.
template <int kOperands, int kCapacity = kMaxRank>
class Indexer {
 public:
  // It keeps the first kOperands strides. The last axis is always kept, whatever its size.
  void addAxis(int64_t size, std::span<const int64_t> strides) {
    if (rank_ > 0 && axes_[rank_ - 1].size.value() == 1) --rank_;
    if (rank_ == kCapacity) fail(OPNUM_UNSUPPORTED, "a kernel takes at most ", kCapacity, " axes");
    Axis& axis = axes_[rank_++];
    axis.size = Divisor(size);
    for (int i = 0; i < kOperands; ++i) axis.strides[i] = strides[i];
    length_ *= size;
  }

  void addAxes(std::span<const IterationPlan::Axis> axes) {
    for (const IterationPlan::Axis& axis : axes) addAxis(axis.size, axis.strides);
  }

  [[nodiscard]] OPNUM_PORTABLE uint64_t length() const { return length_; }

  // Adds the offsets of `index`, and gives its place on the last axis.
  OPNUM_APART_IN_SPIRV uint64_t advance(Offsets<kOperands>& offsets, uint64_t index) const {
    return length_ >> 31 == 0 ? walk(offsets, static_cast<uint32_t>(index)) : walk(offsets, index);
  }

  [[nodiscard]] OPNUM_PORTABLE Offsets<kOperands> offsetsAt(uint64_t index) const {
    Offsets<kOperands> offsets{};
    advance(offsets, index);
    return offsets;
  }

 private:
  struct Axis {
    Divisor size;
    int64_t strides[kOperands];
  };

  template <class Index>
  OPNUM_PORTABLE Index walk(Offsets<kOperands>& offsets, Index index) const {
    Index place = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int i = 0; i < rank_; ++i) {
      const Axis& axis = axes_[i];
      const Index rest = axis.size.quotient(index);
      place = index - (rest * static_cast<Index>(axis.size.value()));
      for (int operand = 0; operand < kOperands; ++operand)
        offsets.of[operand] += static_cast<int64_t>(place) * axis.strides[operand];
      index = rest;
    }
    return place;
  }

  uint64_t length_ = 1;
  int32_t rank_ = 0;
  Axis axes_[kCapacity];
};

inline std::span<const IterationPlan::Axis> axesOf(const IterationPlan& plan) {
  return std::span(plan.axes).first(plan.rank);
}

}  // namespace opnum::gpu
