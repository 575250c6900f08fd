// Large blocks that have been freed, kept so that the next arrays need not fault their pages in.
#pragma once

#include <cstddef>
#include <cstdint>

namespace opnum {

// Below this, malloc keeps what is freed by itself.
inline constexpr int64_t kLeastCachedBytes = 64 << 10;

// From malloc.
struct HostBlock {
  std::byte* memory;
  int64_t bytes;
};

// Its memory is null if no block is about that size.
HostBlock takeCachedBlock(int64_t bytes) noexcept;

// Keeps or frees it.
void cacheBlock(HostBlock block) noexcept;

void freeCachedBlocks() noexcept;

}  // namespace opnum
