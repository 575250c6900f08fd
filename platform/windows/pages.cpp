#include "platform/pages.h"

#include <cstdlib>
#include <cstring>

#include "platform/windows/system.h"

namespace opnum {

void* allocateAligned(int64_t /*alignment*/, int64_t bytes) noexcept { return std::malloc(bytes); }

// Large pages need a privilege here, and can never be swapped out.
void preferHugePages(std::span<std::byte> /*memory*/) noexcept {}

void offerPages(std::span<std::byte> memory) noexcept { discardPages(memory); }

void discardPages(std::span<const std::byte> memory) noexcept {
  constexpr size_t kPageBytes = 4096;
  const std::span pages = pagesWithin(memory, kPageBytes);
  if (!pages.empty()) VirtualAlloc(pages.data(), pages.size(), MEM_RESET, PAGE_READWRITE);
}

std::shared_ptr<void> executableCopyOf(std::span<const uint8_t> code) {
  void* memory = VirtualAlloc(nullptr, code.size(), MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (memory == nullptr) return nullptr;
  std::shared_ptr<void> pages(memory, [](void* own) { VirtualFree(own, 0, MEM_RELEASE); });
  std::memcpy(memory, code.data(), code.size());
  DWORD before = 0;
  const bool mayRun = VirtualProtect(memory, code.size(), PAGE_EXECUTE_READ, &before) &&
                      FlushInstructionCache(GetCurrentProcess(), memory, code.size());
  return mayRun ? pages : nullptr;
}

}  // namespace opnum
