#pragma once

#include <cstring>

#include "helpers/dtype.h"

namespace opnum {

// Between big-endian and little-endian elements, in place.
inline void swapBytes(std::byte* data, int64_t bytes, DType dtype) {
  const auto swapWords = [&]<class Word>(Word word, auto swap) {
    for (int64_t i = 0; i < bytes; i += sizeof(Word)) {
      std::memcpy(&word, data + i, sizeof(Word));
      word = swap(word);
      std::memcpy(data + i, &word, sizeof(Word));
    }
  };
  const int64_t wordSize = sizeOf(partTypeOf(dtype));
  if (wordSize == 2) swapWords(uint16_t{}, [](uint16_t word) { return __builtin_bswap16(word); });
  if (wordSize == 4) swapWords(uint32_t{}, [](uint32_t word) { return __builtin_bswap32(word); });
  if (wordSize == 8) swapWords(uint64_t{}, [](uint64_t word) { return __builtin_bswap64(word); });
}

}  // namespace opnum
