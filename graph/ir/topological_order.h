#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace opnum {

// The vertices that `roots` need, each after those that it needs. The search keeps a stack of its
// own, since a graph may be deeper than the C stack. `onCycle(vertex)` must throw.
template <class OnCycle>
std::vector<int32_t> topologicalOrder(std::span<const std::vector<int32_t>> needs,
                                      std::span<const int32_t> roots, const OnCycle& onCycle) {
  enum class Mark : uint8_t { kUnseen, kOpen, kDone };
  std::vector<Mark> marks(needs.size());
  std::vector<std::pair<int32_t, size_t>> open;
  std::vector<int32_t> order;
  const auto visit = [&](int32_t vertex) {
    if (marks[vertex] == Mark::kOpen) onCycle(vertex);
    if (marks[vertex] != Mark::kUnseen) return;
    marks[vertex] = Mark::kOpen;
    open.emplace_back(vertex, 0);
  };
  for (const int32_t root : roots) {
    for (visit(root); !open.empty();) {
      auto& [vertex, next] = open.back();
      if (next < needs[vertex].size()) {
        visit(needs[vertex][next++]);
      } else {
        marks[vertex] = Mark::kDone;
        order.push_back(vertex);
        open.pop_back();
      }
    }
  }
  return order;
}

}  // namespace opnum
