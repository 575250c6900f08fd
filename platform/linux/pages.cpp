#include "platform/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace opnum {
namespace {

// MADV_FREE, which the headers of old C libraries lack.
constexpr int kFreeWhenShort = 8;

void advise(std::span<std::byte> pages, int advice) {
  if (!pages.empty()) madvise(pages.data(), pages.size(), advice);
}

}  // namespace

void* allocateAligned(int64_t alignment, int64_t bytes) noexcept {
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}

void preferHugePages(std::span<std::byte> memory) noexcept {
  const size_t skipped = -reinterpret_cast<uintptr_t>(memory.data()) % kHugePageBytes;
  if (memory.size() > skipped) advise(memory.subspan(skipped), MADV_HUGEPAGE);
}

void offerPages(std::span<std::byte> memory) noexcept {
  advise(pagesWithin(memory, kHugePageBytes), kFreeWhenShort);
}

void discardPages(std::span<const std::byte> memory) noexcept {
  advise(pagesWithin(memory, sysconf(_SC_PAGESIZE)), MADV_DONTNEED);
}

std::shared_ptr<void> executableCopyOf(std::span<const uint8_t> code) {
  const size_t size = code.size();
  if (size == 0) return nullptr;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  std::shared_ptr<void> pages(memory, [size](void* mapped) { munmap(mapped, size); });
  std::memcpy(memory, code.data(), size);
  return mprotect(memory, size, PROT_READ | PROT_EXEC) == 0 ? pages : nullptr;
}

}  // namespace opnum
