#include "cuda/cub_calls.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <vector>

#include "cuda/runtime/runtime.h"

namespace opnum::cuda {
namespace {

using gpu::GpuBackend;
using gpu::Memory;
using gpu::WordSort;

cudaStream_t streamOf(const GpuBackend& device) {
  return static_cast<cudaStream_t>(device.stream());
}

// CUB is called twice: first to say how much memory it needs.
template <class Call>
void withScratch(const GpuBackend& device, const char* name, const Call& call) {
  size_t bytes = 0;
  check(call(nullptr, bytes), name);
  const Memory scratch = device.scratch(static_cast<int64_t>(bytes));
  check(call(scratch.get(), bytes), name);
}

template <class T>
T* at(const std::byte* memory, int64_t index) {
  return reinterpret_cast<T*>(const_cast<std::byte*>(memory)) + index;
}

// The whole device sorts it.
template <class Word>
void sortLine(const GpuBackend& device, const WordSort& sort, int64_t first) {
  const Word* from = at<Word>(sort.words, first);
  Word* to = at<Word>(sort.sortedWords, first);
  withScratch(device, "a radix sort", [&](void* scratch, size_t& bytes) {
    if (sort.positions == nullptr)
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, from, to, sort.length, 0, sort.bits,
                                            streamOf(device));
    return cub::DeviceRadixSort::SortPairs(
        scratch, bytes, from, to, at<const uint32_t>(sort.positions, first),
        at<uint32_t>(sort.sortedPositions, first), sort.length, 0, sort.bits, streamOf(device));
  });
}

// A block or less sorts each line. CUB 2 counts these in ints.
template <class Word>
void sortSegments(const GpuBackend& device, const WordSort& sort) {
  const auto most = static_cast<int>(std::min(sort.lines, (int64_t{1} << 30) / sort.length));
  const auto length = static_cast<int>(sort.length);
  std::vector<int> starts(most + 1);
  for (int i = 0; i <= most; ++i) starts[i] = i * length;
  const Memory memory = device.copyOf(std::as_bytes(std::span(starts)));
  const int* bounds = at<const int>(memory.get(), 0);
  for (int64_t line = 0; line < sort.lines; line += most) {
    const auto count = static_cast<int>(std::min<int64_t>(most, sort.lines - line));
    const int64_t first = line * length;
    const Word* from = at<Word>(sort.words, first);
    Word* to = at<Word>(sort.sortedWords, first);
    withScratch(device, "a segmented sort", [&](void* scratch, size_t& bytes) {
      if (sort.positions == nullptr)
        return cub::DeviceSegmentedSort::StableSortKeys(
            scratch, bytes, from, to, count * length, count, bounds, bounds + 1, streamOf(device));
      return cub::DeviceSegmentedSort::StableSortPairs(
          scratch, bytes, from, to, at<const uint32_t>(sort.positions, first),
          at<uint32_t>(sort.sortedPositions, first), count * length, count, bounds, bounds + 1,
          streamOf(device));
    });
  }
}

template <class Word>
void sortLines(const GpuBackend& device, const WordSort& sort) {
  // Launching a line's own sort takes about as long as one block needs for this many keys.
  constexpr int64_t kKeysPerLaunch = 1 << 13;
  constexpr int64_t kLongLine = 1 << 20;
  if (sort.lines > 1 && sort.length < std::min(sort.lines * kKeysPerLaunch, kLongLine))
    return sortSegments<Word>(device, sort);
  for (int64_t line = 0; line < sort.lines; ++line)
    sortLine<Word>(device, sort, line * sort.length);
}

struct Accumulate {
  bool multiplies;

  __host__ __device__ uint64_t operator()(uint64_t a, uint64_t b) const {
    return multiplies ? a * b : a + b;
  }
};

}  // namespace

void sortWithCub(const GpuBackend& device, const WordSort& sort) {
  const ScopedDevice current(device.index());
  if (sort.wordBytes == 4) return sortLines<uint32_t>(device, sort);
  sortLines<uint64_t>(device, sort);
}

void scanWithCub(const GpuBackend& device, const gpu::IntegerScan& scan) {
  const ScopedDevice current(device.index());
  uint64_t* values = at<uint64_t>(scan.data, 0);
  const Accumulate accumulate{scan.multiplies};
  const auto count = static_cast<int>(scan.length);
  withScratch(device, "a scan", [&](void* scratch, size_t& bytes) {
    if (scan.isExclusive)
      return cub::DeviceScan::ExclusiveScan(scratch, bytes, values, values, accumulate,
                                            uint64_t{scan.multiplies}, count, streamOf(device));
    return cub::DeviceScan::InclusiveScan(scratch, bytes, values, values, accumulate, count,
                                          streamOf(device));
  });
}

}  // namespace opnum::cuda
