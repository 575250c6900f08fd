// Hints, which may point anywhere.
#pragma once

#include <cstddef>
#include <cstdint>

#include "loops/runtime/cache_parameters.h"

namespace opnum {

inline constexpr int64_t kCacheLine = 64;

// It may lie outside any object.
[[gnu::always_inline]] inline const std::byte* addressAhead(const void* start, int64_t bytes) {
  return reinterpret_cast<const std::byte*>(reinterpret_cast<uintptr_t>(start) + bytes);
}

// Into the L1 cache, or with a locality of 2 only as far as the L2.
template <int kLocality = 3>
[[gnu::always_inline]] inline void prefetch(const void* start, int64_t ahead, int64_t bytes) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < bytes; i += kCacheLine)
    __builtin_prefetch(addressAhead(start, ahead + i), 0, kLocality);
}

// For reading in order from main memory. The hardware follows each 4 KB page by itself, and only so
// fast. So while four pages are read, this fetches from the next four in turn.
[[gnu::always_inline]] inline void prefetchAcrossPages(const void* start, int64_t bytes) {
  constexpr uintptr_t kPage = 4096;
  constexpr uintptr_t kPages = 4;
  for (int64_t i = 0; i < bytes; i += kCacheLine) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(start) + i;
    const uintptr_t offset = address % (kPages * kPage);
    const uintptr_t spread = (offset / kCacheLine % kPages * kPage) + (offset / kPages);
    __builtin_prefetch(reinterpret_cast<const void*>(address - offset + (kPages * kPage) + spread));
  }
}

}  // namespace opnum
