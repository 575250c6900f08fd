// A formula as machine code, which keeps all its values in registers.
#pragma once

#include <memory>
#include <string>

#include "helpers/function_ref.h"
#include "loops/fused/formula.h"

namespace opnum {

class GeneratedCode {
 public:
  // False without AVX2, or if OPNUM_JIT is 0.
  static bool isWanted();

  GeneratedCode() = default;

  // `fill` is asked for the formula unless code with that key exists. The code holds no sizes, so
  // plans for all shapes share it. It is empty if the system forbids new code. A slot is prefetched
  // that many bytes ahead, unless its entry in `lookAheads` is 0.
  GeneratedCode(const std::string& key, DType dtype, FunctionRef<Formula&> fill,
                std::span<const int32_t> lookAheads);

  explicit operator bool() const { return pages_ != nullptr; }

  // Works on bytes [first, end) of each slot, and tells where it has ended: earlier if a guard has
  // stopped it. If it `streams`, the last store goes past the cache, and starts on a whole vector.
#ifdef __clang__
  // UBSan would look for a signature before the code.
  [[clang::no_sanitize("function")]]
#endif
  int64_t run(std::byte* const* slots, int64_t first, int64_t end, bool streams) const {
    return reinterpret_cast<Function>(pages_.get())(slots, end, streams ? 1 : 0, first);
  }

 private:
  using Code = int64_t(std::byte* const* slots, int64_t end, int32_t streams, int64_t first);
#ifdef _WIN32
  // The code follows Linux's calling convention everywhere.
  using Function = __attribute__((sysv_abi)) Code*;
#else
  using Function = Code*;
#endif

  std::shared_ptr<void> pages_;
};

}  // namespace opnum
