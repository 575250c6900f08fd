#include "loops/fused/generated_code.h"

#include <cstdlib>
#include <string_view>
#include <unordered_map>

#include "helpers/lasting.h"
#include "helpers/shared_mutexes.h"
#include "loops/fused/x86_code.h"
#include "loops/runtime/instruction_set.h"
#include "platform/pages.h"

namespace opnum {

bool GeneratedCode::isWanted() {
  const char* setting = std::getenv("OPNUM_JIT");
  return currentInstructionSet() >= InstructionSet::kAvx2 &&
         (setting == nullptr || std::string_view(setting) != "0");
}

GeneratedCode::GeneratedCode(const std::string& key, DType dtype, FunctionRef<Formula&> fill,
                             std::span<const int32_t> lookAheads) {
  auto& known =
      lastingObject([] { return std::unordered_map<std::string, std::weak_ptr<void>>(); });
  const bool hasAvx512 = currentInstructionSet() == InstructionSet::kAvx512;
  const std::string wholeKey = key + (hasAvx512 ? '1' : '0');
  {
    const std::scoped_lock lock(mutexFor(&known));
    if (const auto found = known.find(wholeKey); found != known.end())
      pages_ = found->second.lock();
  }
  if (pages_) return;
  Formula formula(dtype);
  fill(formula);
  if (formula.isWhole) pages_ = executableCopyOf(assembleForX86(formula, hasAvx512, lookAheads));
  const std::scoped_lock lock(mutexFor(&known));
  known[wholeKey] = pages_;
  if (known.size() % 64 == 0)
    std::erase_if(known, [](const auto& each) { return each.second.expired(); });
}

}  // namespace opnum
