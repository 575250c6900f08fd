// Sorts one line of unsigned words.
#pragma once

#include <cstdint>

namespace opnum {

__extension__ using Word128 = unsigned __int128;

using QuicksortKernel = void (*)(void* words, int64_t count);

// For words of 2, 4, 8 or 16 bytes.
QuicksortKernel quicksortKernel(int64_t wordSize);

}  // namespace opnum
