// The CUB algorithms that opnum uses. As NVIDIA documents them, a call without scratch memory only
// asks for its size, sorts are stable, and their inputs and outputs are apart.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

namespace cub {
namespace detail {

template <class T>
std::span<T> onHost(T* device, int64_t count) {
  return {reinterpret_cast<T*>(emulator::access(device, count * sizeof(T), alignof(T))),
          static_cast<size_t>(count)};
}

inline cudaError_t run(void* scratch, size_t& bytes, cudaStream_t stream,
                       const std::function<void()>& work) {
  constexpr size_t kScratchBytes = 777;
  if (scratch == nullptr) {
    bytes = kScratchBytes;
    return cudaSuccess;
  }
  if (bytes < kScratchBytes) return cudaErrorInvalidValue;
  return emulator::enqueue(stream, [=] {
    std::ranges::fill(onHost(static_cast<char*>(scratch), kScratchBytes), 0);
    work();
  });
}

template <class Key, class Value>
struct Sort {
  const Key* keys;
  Key* sortedKeys;
  const Value* values;  // or null
  Value* sortedValues;

  [[nodiscard]] bool isInPlace() const {
    return keys == sortedKeys || (values != nullptr && values == sortedValues);
  }

  void segment(int64_t first, int64_t end, int firstBit, int endBit) const {
    const std::span from = onHost(keys + first, end - first);
    const Key mask = (~Key{0} >> ((8 * sizeof(Key)) - endBit)) >> firstBit << firstBit;
    std::vector<int64_t> order(from.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int64_t i) { return from[i] & mask; });
    std::ranges::transform(order, onHost(sortedKeys + first, end - first).begin(),
                           [&](int64_t i) { return from[i]; });
    if (values == nullptr) return;
    const std::span moved = onHost(values + first, end - first);
    std::ranges::transform(order, onHost(sortedValues + first, end - first).begin(),
                           [&](int64_t i) { return moved[i]; });
  }
};

}  // namespace detail

struct DeviceRadixSort {
  template <class Key, class Value>
  static cudaError_t SortPairs(void* scratch, size_t& bytes, const Key* keys, Key* sortedKeys,
                               const Value* values, Value* sortedValues, int64_t count,
                               int firstBit, int endBit, cudaStream_t stream) {
    const detail::Sort<Key, Value> sort{keys, sortedKeys, values, sortedValues};
    if (sort.isInPlace()) return cudaErrorInvalidValue;
    return detail::run(scratch, bytes, stream, [=] { sort.segment(0, count, firstBit, endBit); });
  }

  template <class Key>
  static cudaError_t SortKeys(void* scratch, size_t& bytes, const Key* keys, Key* sortedKeys,
                              int64_t count, int firstBit, int endBit, cudaStream_t stream) {
    return SortPairs<Key, char>(scratch, bytes, keys, sortedKeys, nullptr, nullptr, count, firstBit,
                                endBit, stream);
  }
};

struct DeviceSegmentedSort {
  template <class Key, class Value>
  static cudaError_t StableSortPairs(void* scratch, size_t& bytes, const Key* keys, Key* sortedKeys,
                                     const Value* values, Value* sortedValues, int count,
                                     int segments, const int* starts, const int* ends,
                                     cudaStream_t stream) {
    const detail::Sort<Key, Value> sort{keys, sortedKeys, values, sortedValues};
    if (sort.isInPlace()) return cudaErrorInvalidValue;
    return detail::run(scratch, bytes, stream, [=] {
      for (int i = 0; i < segments; ++i)
        sort.segment(detail::onHost(starts, segments)[i],
                     std::min(detail::onHost(ends, segments)[i], count), 0, 8 * sizeof(Key));
    });
  }

  template <class Key>
  static cudaError_t StableSortKeys(void* scratch, size_t& bytes, const Key* keys, Key* sortedKeys,
                                    int count, int segments, const int* starts, const int* ends,
                                    cudaStream_t stream) {
    return StableSortPairs<Key, char>(scratch, bytes, keys, sortedKeys, nullptr, nullptr, count,
                                      segments, starts, ends, stream);
  }
};

// A scan may run in place.
struct DeviceScan {
  template <class T, class Op>
  static cudaError_t InclusiveScan(void* scratch, size_t& bytes, T* from, T* to, Op op, int count,
                                   cudaStream_t stream) {
    return detail::run(scratch, bytes, stream, [=] {
      const std::span input = detail::onHost(from, count);
      std::partial_sum(input.begin(), input.end(), detail::onHost(to, count).begin(), op);
    });
  }

  template <class T, class Op>
  static cudaError_t ExclusiveScan(void* scratch, size_t& bytes, T* from, T* to, Op op, T initial,
                                   int count, cudaStream_t stream) {
    return detail::run(scratch, bytes, stream, [=] {
      const std::span input = detail::onHost(from, count);
      std::exclusive_scan(input.begin(), input.end(), detail::onHost(to, count).begin(), initial,
                          op);
    });
  }
};

}  // namespace cub
