#include "loops/fused/register_plan.h"

#include <algorithm>

namespace opnum {
namespace {

using Id = Formula::Id;

std::vector<Id> neededTerms(const Formula& formula) {
  std::vector<bool> isNeeded(formula.terms.size());
  std::vector<Id> order;
  for (auto id = static_cast<Id>(formula.terms.size()); id-- > 0;) {
    if (formula.terms[id].hasResult() && !isNeeded[id]) continue;
    order.push_back(id);
    for (const Id operand : formula.terms[id].operands) {
      if (operand >= 0) isNeeded[operand] = true;
    }
  }
  std::ranges::reverse(order);
  // A guard must find the outputs unchanged, since they may be the inputs.
  std::ranges::stable_partition(
      order, [&](Id id) { return formula.terms[id].code != Formula::Code::kStore; });
  return order;
}

// Linear scan over one kind of register. With none free, the value that lasts longest stays in
// memory.
class LinearScan {
 public:
  LinearScan(int count, std::span<const int> lastUses, std::vector<int>& homes)
      : holders_(count, -1), lastUses_(lastUses), homes_(homes) {}

  void define(Id id, int time) {
    const auto lastUse = [&](Id holder) { return holder < 0 ? -1 : lastUses_[holder]; };
    auto place = std::ranges::find_if(holders_, [&](Id each) { return lastUse(each) <= time; });
    if (place == holders_.end()) {
      spills = true;
      place = std::ranges::max_element(holders_, {}, lastUse);
      if (lastUse(*place) <= lastUses_[id]) return;
      homes_[*place] = RegisterPlan::kInMemory;
    }
    *place = id;
    homes_[id] = static_cast<int>(place - holders_.begin());
    used = std::max(used, homes_[id] + 1);
  }

  int used = 0;
  bool spills = false;

 private:
  std::vector<Id> holders_;
  std::span<const int> lastUses_;
  std::vector<int>& homes_;
};

}  // namespace

RegisterPlan::RegisterPlan(const Formula& formula, int vectorRegisters, int maskRegisters)
    : order(neededTerms(formula)) {
  std::vector<int> lastUses(formula.terms.size());
  std::vector<int> useCounts(formula.terms.size());
  for (int time = 0; time < std::ssize(order); ++time) {
    for (const Id operand : formula.terms[order[time]].operands) {
      if (operand < 0) continue;
      lastUses[operand] = time;
      ++useCounts[operand];
    }
  }
  int firstFree = 0;
  for (vectors = 4; vectors > 0; --vectors) {
    homes.assign(formula.terms.size(), kInMemory);
    LinearScan values(vectorRegisters / vectors, lastUses, homes);
    LinearScan masks(maskRegisters / vectors, lastUses, homes);
    for (int time = 0; time < std::ssize(order); ++time) {
      const Formula::Term& term = formula.terms[order[time]];
      if (term.hasResult() && !term.isInvariant())
        (term.isMask() && maskRegisters > 0 ? masks : values).define(order[time], time);
    }
    firstFree = values.used * vectors;
    if (!masks.spills && (!values.spills || vectors == 1)) break;
  }
  for (int& home : homes) home = home == kInMemory ? home : home * vectors;

  std::vector<Id> invariants = order;
  std::erase_if(invariants, [&](Id id) { return !formula.terms[id].isInvariant(); });
  std::ranges::stable_sort(invariants, std::greater(), [&](Id id) { return useCounts[id]; });
  for (const Id id : invariants) {
    if (firstFree < vectorRegisters) homes[id] = firstFree++;
  }
}

}  // namespace opnum
