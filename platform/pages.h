// What only the system can do with memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace opnum {

inline constexpr int64_t kHugePageBytes = 2 << 20;

// For std::free, or null. Windows gives only malloc's alignment.
void* allocateAligned(int64_t alignment, int64_t bytes) noexcept;

// A hint: with 4 KB pages, faults cost more than most ops do.
void preferHugePages(std::span<std::byte> memory) noexcept;

// After either, the content is undefined. The system takes the pages when it runs short, or at
// once.
void offerPages(std::span<std::byte> memory) noexcept;
void discardPages(std::span<const std::byte> memory) noexcept;

// The pages are never writable and executable at once. Null if the system refuses.
std::shared_ptr<void> executableCopyOf(std::span<const uint8_t> code);

// The whole pages of that size among those bytes.
inline std::span<std::byte> pagesWithin(std::span<const std::byte> memory, size_t pageBytes) {
  const size_t skipped = -reinterpret_cast<uintptr_t>(memory.data()) % pageBytes;
  if (memory.size() < skipped) return {};
  return {const_cast<std::byte*>(memory.data()) + skipped,
          (memory.size() - skipped) / pageBytes * pageBytes};
}

}  // namespace opnum
