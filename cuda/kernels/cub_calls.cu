#include "cuda/drivers/cub_calls.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <vector>

namespace opnum::cuda {
namespace {

// CUB is called twice: first to say how much memory it needs.
template <class Call>
void withScratch(const Stream& stream, const char* name, const Call& call) {
  size_t bytes = 0;
  check(call(nullptr, bytes), name);
  const Memory scratch = stream.allocate(static_cast<int64_t>(bytes));
  check(call(scratch.get(), bytes), name);
}

template <class T>
T* at(const std::byte* memory, int64_t index) {
  return reinterpret_cast<T*>(const_cast<std::byte*>(memory)) + index;
}

// The whole device sorts it.
template <class Word>
void sortLine(const Stream& stream, const WordSort& sort, int64_t first) {
  const Word* from = at<Word>(sort.words, first);
  Word* to = at<Word>(sort.sortedWords, first);
  withScratch(stream, "a radix sort", [&](void* scratch, size_t& bytes) {
    if (sort.positions == nullptr)
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, from, to, sort.length, 0, sort.bits,
                                            stream.handle());
    return cub::DeviceRadixSort::SortPairs(
        scratch, bytes, from, to, at<const uint32_t>(sort.positions, first),
        at<uint32_t>(sort.sortedPositions, first), sort.length, 0, sort.bits, stream.handle());
  });
}

// A block or less sorts each line. CUB 2 counts these in ints.
template <class Word>
void sortSegments(const Stream& stream, const WordSort& sort) {
  const auto most = static_cast<int>(std::min(sort.lines, (int64_t{1} << 30) / sort.length));
  const auto length = static_cast<int>(sort.length);
  std::vector<int> starts(most + 1);
  for (int i = 0; i <= most; ++i) starts[i] = i * length;
  const Memory memory = stream.copyOf(std::as_bytes(std::span(starts)));
  const int* bounds = at<const int>(memory.get(), 0);
  for (int64_t line = 0; line < sort.lines; line += most) {
    const auto count = static_cast<int>(std::min<int64_t>(most, sort.lines - line));
    const int64_t first = line * length;
    const Word* from = at<Word>(sort.words, first);
    Word* to = at<Word>(sort.sortedWords, first);
    withScratch(stream, "a segmented sort", [&](void* scratch, size_t& bytes) {
      if (sort.positions == nullptr)
        return cub::DeviceSegmentedSort::StableSortKeys(scratch, bytes, from, to, count * length,
                                                        count, bounds, bounds + 1, stream.handle());
      return cub::DeviceSegmentedSort::StableSortPairs(
          scratch, bytes, from, to, at<const uint32_t>(sort.positions, first),
          at<uint32_t>(sort.sortedPositions, first), count * length, count, bounds, bounds + 1,
          stream.handle());
    });
  }
}

template <class Word>
void sortLines(const Stream& stream, const WordSort& sort) {
  // Launching a line's own sort takes about as long as one block needs for this many keys.
  constexpr int64_t kKeysPerLaunch = 1 << 13;
  constexpr int64_t kLongLine = 1 << 20;
  if (sort.lines > 1 && sort.length < std::min(sort.lines * kKeysPerLaunch, kLongLine))
    return sortSegments<Word>(stream, sort);
  for (int64_t line = 0; line < sort.lines; ++line)
    sortLine<Word>(stream, sort, line * sort.length);
}

struct Accumulate {
  bool multiplies;

  __host__ __device__ uint64_t operator()(uint64_t a, uint64_t b) const {
    return multiplies ? a * b : a + b;
  }
};

}  // namespace

void sortWords(const Stream& stream, const WordSort& sort) {
  if (sort.wordBytes == 4) return sortLines<uint32_t>(stream, sort);
  sortLines<uint64_t>(stream, sort);
}

void scanIntegers(const Stream& stream, std::byte* data, int64_t length, bool multiplies,
                  bool isExclusive) {
  uint64_t* values = at<uint64_t>(data, 0);
  const Accumulate accumulate{multiplies};
  const auto count = static_cast<int>(length);
  withScratch(stream, "a scan", [&](void* scratch, size_t& bytes) {
    if (isExclusive)
      return cub::DeviceScan::ExclusiveScan(scratch, bytes, values, values, accumulate,
                                            uint64_t{multiplies}, count, stream.handle());
    return cub::DeviceScan::InclusiveScan(scratch, bytes, values, values, accumulate, count,
                                          stream.handle());
  });
}

}  // namespace opnum::cuda
