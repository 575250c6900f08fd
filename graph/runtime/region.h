// Ordinary nodes that are live or dead together, and that can be planned once their inputs' shapes
// are known. A graph without control flow is usually one region.
#pragma once

#include "graph/ir/graph.h"
#include "graph/runtime/plan.h"
#include "helpers/bounded_cache.h"

namespace opnum {

struct Region {
  struct Member {
    int32_t node;                 // -1 for a constant with control dependencies
    bool isNeededAtOnce = false;  // a later shape depends on its result
  };

  struct Input {
    int32_t variable;
    int32_t stored = -1;   // a constant that it is known to equal
    bool isKeyed = false;  // its elements decide the plan
    bool isRead = false;   // and not merely waited for
  };

  // A fed value is converted to its variable's dtype.
  [[nodiscard]] std::shared_ptr<const Plan> plan(const Graph& graph, RunContext& context,
                                                 std::span<const ArrayView> values) const;

  // What decides the plan. False if the keyed inputs are too large to be worth remembering.
  bool makeKey(const RunContext& context, std::span<const ArrayView> values, CacheKey& key) const;

  std::vector<Member> members;  // in an order in which they can run
  std::vector<Input> inputs;
  std::vector<int32_t> outputs;
  bool convertsInputs = false;
  BoundedCache<Plan, 128> plans;
};

}  // namespace opnum
