// Neighbouring elements in one thread's registers.
#pragma once

#include <utility>

#include "gpu/kernels/access.cuh"

namespace opnum::gpu {

template <class T, int kLength>
struct Pack {
  T items[kLength];

  OPNUM_DEVICE static Pack filledWith(T value) {
    Pack pack;
#pragma unroll
    for (int i = 0; i < kLength; ++i) pack.items[i] = value;
    return pack;
  }

  // The address is aligned to the pack's size, or to 16 bytes if it is larger.
  OPNUM_DEVICE static Pack load(const std::byte* address) {
    Pack<Word, kWords> words;
#pragma unroll
    for (int i = 0; i < kWords; ++i) words.items[i] = *global<Word>(address + (i * sizeof(Word)));
    return bitCast<Pack>(words);
  }

  OPNUM_DEVICE void store(std::byte* address) const {
    const auto words = bitCast<Pack<Word, kWords>>(*this);
#pragma unroll
    for (int i = 0; i < kWords; ++i) *global<Word>(address + (i * sizeof(Word))) = words.items[i];
  }

  template <class To>
  OPNUM_DEVICE Pack<To, kLength> castTo() const {
    Pack<To, kLength> result;
#pragma unroll
    for (int i = 0; i < kLength; ++i) result.items[i] = cast<To>(items[i]);
    return result;
  }

  // Drops the first item, and adds one after the last.
  OPNUM_DEVICE void push(T last) {
#pragma unroll
    for (int i = 1; i < kLength; ++i) items[i - 1] = items[i];
    items[kLength - 1] = last;
  }

 private:
  static constexpr int kBytes = sizeof(T) * kLength;
  using Word =
      std::conditional_t<(kBytes >= 16), uint4, std::conditional_t<kBytes == 8, uint2, uint32_t>>;
  static constexpr int kWords = kBytes / sizeof(Word);
};

template <class T, int kLength>
OPNUM_DEVICE Pack<T, kLength> loadSpacedOwn(const std::byte* address, int64_t step, int64_t count) {
  Pack<T, kLength> pack{};
#pragma unroll
  for (int i = 0; i < kLength; ++i) {
    if (i < count) pack.items[i] = *global<T>(address + (i * step));
  }
  return pack;
}

template <int kLength>
OPNUM_DEVICE Pack<float, kLength> widenHalves(Pack<uint16_t, kLength> bits, DType dtype) {
  return dtype == DType::FLOAT16 ? bitCast<Pack<Float16, kLength>>(bits).template castTo<float>()
                                 : bitCast<Pack<BFloat16, kLength>>(bits).template castTo<float>();
}

// Up to `count` elements that lie `step` bytes apart; the rest are 0. For the usual dtypes all the
// loads are under way at once.
template <class T, int kLength>
OPNUM_DEVICE Pack<T, kLength> loadSpaced(const std::byte* address, int64_t step, int64_t count,
                                         DType dtype) {
  if (dtype == kDTypeOf<T>) return loadSpacedOwn<T, kLength>(address, step, count);
  if constexpr (std::is_same_v<T, float>) {
    if (contains(kHalves, dtype))
      return widenHalves(loadSpacedOwn<uint16_t, kLength>(address, step, count), dtype);
  } else if constexpr (std::is_same_v<T, double>) {
    if (dtype == DType::FLOAT32)
      return loadSpacedOwn<float, kLength>(address, step, count).template castTo<T>();
  }
  Pack<T, kLength> pack{};
#pragma unroll 1
  for (int i = 0; i < kLength; ++i)
    pack.push(i < count ? loadCasting<T>(address + (i * step), dtype) : T{});
  return pack;
}

// Halves are too common on a GPU to leave to a cast of each element.
template <class T, int kLength>
OPNUM_DEVICE void storePack(std::byte* address, DType dtype, Pack<T, kLength> pack) {
  if constexpr (std::is_same_v<T, float>) {
    if (dtype == DType::FLOAT16) return pack.template castTo<Float16>().store(address);
    if (dtype == DType::BFLOAT16) return pack.template castTo<BFloat16>().store(address);
  }
  pack.store(address);
}

// What the functor gives when its inputs are stored as T.
template <class Op, class T, class... Inputs>
using ResultOf = decltype(fromLane<T>(
    applyFunctor<Op>(Parameters<LaneOf<T>>{}, toLane(convert<T>(Inputs()))...)));

// A costly functor is compiled once, in a loop. Registers cannot be indexed, so the items move
// through the first.
template <class Op, class T, int kLength, class... Inputs>
OPNUM_DEVICE auto applyToPacks(const Parameters<LaneOf<T>>& parameters,
                               Pack<Inputs, kLength>... inputs) {
  constexpr int kMostUnrolledCost = std::is_same_v<T, float> ? Transcendental::kCost : Cheap::kCost;
  Pack<ResultOf<Op, T, Inputs...>, kLength> results{};
  if constexpr (Op::kCost <= kMostUnrolledCost) {
#pragma unroll
    for (int i = 0; i < kLength; ++i)
      results.items[i] =
          fromLane<T>(applyFunctor<Op>(parameters, toLane(cast<T>(inputs.items[i]))...));
  } else {
#pragma unroll 1
    for (int i = 0; i < kLength; ++i) {
      results.push(fromLane<T>(applyFunctor<Op>(parameters, toLane(cast<T>(inputs.items[0]))...)));
      (inputs.push(inputs.items[0]), ...);
    }
  }
  return results;
}

}  // namespace opnum::gpu
