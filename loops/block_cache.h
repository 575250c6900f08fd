// Large blocks that have been freed, kept so that the next arrays need not fault their pages in.
#pragma once

#include <cstddef>
#include <cstdint>

namespace opnum {

// Below this, malloc keeps what is freed by itself.
inline constexpr int64_t kLeastCachedBytes = 64 << 10;

// Null if no block is about that size.
std::byte* takeCachedBlock(int64_t bytes) noexcept;

// Keeps or frees a block from malloc.
void cacheBlock(std::byte* memory, int64_t bytes) noexcept;

void freeCachedBlocks() noexcept;

}  // namespace opnum
