// A chain as AVX2 or AVX-512 machine code. Choosing a link costs the interpreter twice what the
// link's arithmetic does; straight code has none of that. Each link is the same IEEE operation
// either way.
#pragma once

#include <memory>
#include <span>

#include "loops/fused/chain_kernel.h"

namespace opnum {

class ChainCode {
 public:
  static constexpr int64_t kStepBytes = 64;

  // It is empty on other instruction sets, if OPNUM_JIT is 0, or if the system forbids new code.
  // A slot is prefetched that many bytes ahead, unless its entry in `lookAheads` is 0.
  ChainCode(std::span<const Link> links, DType dtype, std::span<const int32_t> lookAheads);
  ChainCode() = default;

  explicit operator bool() const { return pages_ != nullptr; }

  // `bytes` is a multiple of kStepBytes, above 0. If it `streams`, the last link's stores go past
  // the cache, and its slot starts on a cache line.
#ifdef __clang__
  // UBSan would look for a signature before the generated code.
  [[clang::no_sanitize("function")]]
#endif
  void run(std::byte* const* slots, int64_t bytes, bool streams) const {
    functions_[streams ? 1 : 0](slots, bytes, constants_);
  }

 private:
  using Function = void (*)(std::byte* const* slots, int64_t bytes, const void* constants);

  std::shared_ptr<void> pages_;
  std::array<Function, 2> functions_{};
  const void* constants_ = nullptr;
};

}  // namespace opnum
