// Sorts several short lines at once, each in a lane of its own.
#pragma once

#include <cstddef>
#include <cstdint>

namespace opnum {

inline constexpr int64_t kNetworkRowBytes = 64;

// Sorts each column of unsigned words, in that many aligned rows.
using NetworkKernel = void (*)(std::byte* rows, int64_t count);

// For words of 2, 4 or 8 bytes.
NetworkKernel networkKernel(int64_t wordSize);

}  // namespace opnum
