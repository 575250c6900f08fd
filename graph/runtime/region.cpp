#include "graph/runtime/region.h"

#include <memory_resource>

#include "compiler/passes/passes.h"
#include "graph/ir/lowering.h"
#include "graph/runtime/plan_key.h"

namespace opnum {
namespace {

class RegionLowering {
 public:
  RegionLowering(const Graph& graph, RunContext& context)
      : graph_(graph), context_(context), program_(context.backend.host(), context.limits) {}

  std::shared_ptr<const Plan> run(const Region& region, std::span<const ArrayView> values) {
    refs_.reserve(2 * (region.members.size() + region.inputs.size()));
    program_.reserve(region.members.size());
    if (context_.backend.device() == nullptr &&
        (context_.options.skippedPasses & OPNUM_PASS_FUSE) == 0)
      program_.allowLayers();
    if (context_.backend.multipliesHalves()) program_.keepHalvesInProducts();
    for (int32_t slot = 0; slot < std::ssize(region.inputs); ++slot)
      addInput(region, slot, values[slot]);
    for (const Region::Member& member : region.members) {
      if (member.node >= 0) addNode(member);
    }
    program_.setOrigin({});
    std::vector<Layout> layouts;
    for (const int32_t output : region.outputs) {
      const Ref& value = refOf(output);
      layouts.emplace_back(value.dtype, value.shape);
      program_.output(static_cast<int32_t>(layouts.size() - 1), value, layouts.back());
    }
    Program program = program_.take();
    optimize(context_.forPasses(), program);
    return std::make_shared<Plan>(context_, std::move(program), std::move(layouts));
  }

 private:
  void addInput(const Region& region, int32_t slot, const ArrayView& value) {
    const Region::Input& input = region.inputs[slot];
    if (!input.isRead) return;
    if (input.stored >= 0) {
      refs_[input.variable] = refOf(input.stored);
      return;
    }
    const DType dtype = region.convertsInputs
                            ? graph_.variables[input.variable].dtype.value_or(value.dtype)
                            : value.dtype;
    if (input.isKeyed) {
      refs_[input.variable] = program_.constant(context_.fetch(value, dtype));
    } else {
      refs_[input.variable] = program_.cast(program_.input(slot, value), dtype);
    }
  }

  void addNode(const Region::Member& member) {
    context_.limits.checkCancelled();
    const Node& node = graph_.nodes[member.node];
    inputs_.clear();
    for (const int32_t input : node.readInputs()) inputs_.push_back(refOf(input));
    Refs results = lowerNode(program_, graph_, member.node, inputs_, member.isNeededAtOnce);
    const bool allowsViews = (context_.options.skippedPasses & OPNUM_PASS_VIEWS) == 0;
    for (size_t i = 0; i < std::min(results.size(), node.outputs.size()); ++i) {
      const bool isView =
          std::ranges::find(inputs_, results[i].buffer, &Ref::buffer) != inputs_.end();
      // A fed output keeps the fed value.
      refs_.try_emplace(node.outputs[i],
                        isView && !allowsViews ? program_.copy(results[i]) : std::move(results[i]));
    }
  }

  const Ref& refOf(int32_t index) {
    const auto [found, isNew] = refs_.try_emplace(index);
    if (!isNew) return found->second;
    const Variable& variable = graph_.variables[index];
    if (!variable.value.exists()) {
      fail(OPNUM_INVALID_FILE, "the file lists '", variable.name, "' among the results of node '",
           graph_.nodes[variable.producer].name, "', which has no such result");
    }
    // A device keeps one copy of each weight, but none of what a plan derives from it.
    if (variable.panelAxis >= 0 && context_.backend.device() != nullptr)
      return found->second = program_.constant(context_.plainValueOf(variable));
    return found->second = lowerStored(program_, variable);
  }

  const Graph& graph_;
  RunContext& context_;
  ProgramBuilder program_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<int32_t, Ref> refs_{&arena_};
  Refs inputs_;
};

}  // namespace

bool Region::makeKey(const RunContext& context, std::span<const ArrayView> values,
                     CacheKey& key) const {
  key.assign({context.backend.routineCode(), context.options.skippedPasses});
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    if (!inputs[slot].isRead || inputs[slot].stored >= 0) continue;
    addLayoutToKey(key, values[slot]);
    if (inputs[slot].isKeyed && !addElementsToKey(key, context.backend, values[slot])) return false;
  }
  return true;
}

std::shared_ptr<const Plan> Region::plan(const Graph& graph, RunContext& context,
                                         std::span<const ArrayView> values) const {
  const auto make = [&] { return RegionLowering(graph, context).run(*this, values); };
  CacheKey key;
  key.reserve(8 * (inputs.size() + 1));
  return makeKey(context, values, key) ? plans.get(key, make) : make();
}

}  // namespace opnum
