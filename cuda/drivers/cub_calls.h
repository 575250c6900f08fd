// What CUB does for us. Its templates are slow to compile, so they stay in one file.
#pragma once

#include "cuda/runtime/stream.h"

namespace opnum::cuda {

struct WordSort {
  int64_t wordBytes;  // 4 or 8
  int32_t bits;       // the low ones, that may be set
  int64_t lines;
  int64_t length;
  const std::byte* words;
  std::byte* sortedWords;
  const std::byte* positions;  // uint32, or null
  std::byte* sortedPositions;
};

// Stable, within each line.
void sortWords(const Stream& stream, const WordSort& sort);

// In place, on fewer than 2^31 integers of 64 bits. Their arithmetic is exact, so CUB's varying
// order does not show.
void scanIntegers(const Stream& stream, std::byte* data, int64_t length, bool multiplies,
                  bool isExclusive);

}  // namespace opnum::cuda
