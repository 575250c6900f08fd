// TensorFlow 1's dataflow, one iteration at a time. A unit with a dead input gives dead outputs.

#include "graph/runtime/interpreter.h"

#include <algorithm>

#include "compiler/weight_store.h"
#include "graph/runtime/sequences.h"
#include "graph/runtime/strings.h"
#include "graph/runtime/tensor_list.h"
#include "ops/backend/transfer.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

class Interpreter {
 public:
  Interpreter(const Graph& graph, const Schedule& schedule, RunContext& context,
              StringTable& strings, Workspace& workspace, uint64_t seed)
      : graph_(graph),
        schedule_(schedule),
        context_(context),
        strings_(strings),
        workspace_(workspace),
        seed_(seed),
        tokens_(graph.variables.size()),
        states_(schedule.regions.size()) {}

  std::vector<Tensor> run(std::span<const ArrayView> inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const DType dtype = graph_.variables[schedule_.fed[i]].dtype.value_or(inputs[i].dtype);
      tokens_[schedule_.fed[i]] =
          tokenOf(dtype == inputs[i].dtype ? Tensor(inputs[i])
                                           : snapshot(context_.backend, inputs[i], dtype));
    }
    runUnits(schedule_.frames[0]);
    std::vector<Tensor> results;
    for (const int32_t output : schedule_.outputs) {
      const std::string& name = graph_.variables[output].name;
      if (!valueOf(output))
        fail(OPNUM_INVALID_ARGUMENT, "'", name,
             "' has no value: it is in a branch that was not taken");
      results.push_back(withSubject([&] { return concat("output '", name, "'"); },
                                    [&] { return valueOf(output)->asArray(); }));
    }
    return results;
  }

 private:
  // What a region used last, which the next iteration will most likely use too.
  struct RegionState {
    CacheKey key;
    std::shared_ptr<const Plan> plan;
    std::vector<TokenPointer> results;
    uint64_t runs = 0;
  };

  static TokenPointer tokenOf(Tensor array) {
    return std::make_shared<Token>(Token{std::move(array)});
  }

  const TokenPointer& valueOf(int32_t index) {
    if (tokens_[index]) return tokens_[index];
    const Variable& variable = graph_.variables[index];
    if (variable.value.exists() && variable.controlInputs.empty())
      tokens_[index] = tokenOf(
          placeConstant(context_.backend, context_.weights, context_.plainValueOf(variable)));
    return tokens_[index];
  }

  bool areLive(std::span<const int32_t> variables) {
    return std::ranges::all_of(variables,
                               [&](int32_t variable) { return valueOf(variable) != nullptr; });
  }

  // The node's first input, or a dead value if any of its control inputs is dead.
  TokenPointer forwarded(const Node& node) {
    return areLive(node.controlInputs) ? valueOf(node.inputs[0]) : nullptr;
  }

  void set(const Node& node, size_t output, TokenPointer token) {
    if (output < node.outputs.size() && !isFed(node.outputs[output]))
      tokens_[node.outputs[output]] = std::move(token);
  }

  [[nodiscard]] bool isFed(int32_t variable) const {
    return std::ranges::find(schedule_.fed, variable) != schedule_.fed.end();
  }

  // It recurses only as deep as loops are nested.
  void runUnits(const Schedule::Frame& frame) {
    for (const Schedule::Unit& unit : frame.units) {
      if (unit.kind == Schedule::Unit::Kind::kRegion) runRegion(unit.index);
      if (unit.kind == Schedule::Unit::Kind::kNode) runNode(graph_.nodes[unit.index]);
      if (unit.kind == Schedule::Unit::Kind::kLoop) runLoop(schedule_.frames[unit.index]);
      for (const int32_t variable : unit.releases) tokens_[variable] = nullptr;
    }
  }

  void runLoop(const Schedule::Frame& loop) {
    // In a dead branch. A body's constants, which old files tie to nothing, must not revive it.
    if (!std::ranges::all_of(loop.enters, [&](int32_t enter) {
          return forwarded(graph_.nodes[enter]) != nullptr;
        })) {
      for (const int32_t exit : loop.exits) set(graph_.nodes[exit], 0, nullptr);
      return;
    }
    for (const int32_t enter : loop.enters)
      set(graph_.nodes[enter], 0, forwarded(graph_.nodes[enter]));
    std::vector<TokenPointer> carried(loop.nextIterations.size());
    for (bool goesOn = true; goesOn;) {
      context_.limits.checkCancelled();
      runUnits(loop);
      bool hasLeft = false;
      for (const int32_t exit : loop.exits) {
        TokenPointer token = forwarded(graph_.nodes[exit]);
        hasLeft |= token != nullptr;
        set(graph_.nodes[exit], 0, std::move(token));
      }
      goesOn = false;
      for (size_t i = 0; i < carried.size(); ++i) {
        carried[i] = hasLeft ? nullptr : forwarded(graph_.nodes[loop.nextIterations[i]]);
        goesOn |= carried[i] != nullptr;
      }
      for (size_t i = 0; i < carried.size(); ++i)
        set(graph_.nodes[loop.nextIterations[i]], 0, std::move(carried[i]));
      for (const int32_t enter : loop.enters) {
        if (!goesOn || !graph_.nodes[enter].isLoopInvariant) set(graph_.nodes[enter], 0, nullptr);
      }
      if (goesOn) countIteration(loop);
    }
  }

  void countIteration(const Schedule::Frame& loop) {
    const int64_t given = context_.options.maxIterations;
    const int64_t limit = given > 0 ? given : OPNUM_DEFAULT_MAX_ITERATIONS;
    if (++iterations_ > limit) {
      fail(OPNUM_LIMIT_EXCEEDED, "loop '", graph_.nodes[loop.enters[0]].frameName,
           "' has not ended within the run's limit of ", limit, " iterations");
    }
  }

  void runNode(const Node& node) {
    if (node.kind == NodeKind::kMerge) {
      const auto live = std::ranges::find_if(
          node.inputs, [&](int32_t input) { return valueOf(input) != nullptr; });
      set(node, 0, live != node.inputs.end() ? tokens_[*live] : nullptr);
    } else if (!areLive(node.inputs) || !areLive(node.controlInputs)) {
      for (size_t i = 0; i < node.outputs.size(); ++i) set(node, i, nullptr);
    } else if (node.kind == NodeKind::kLoopCondition || node.kind == NodeKind::kPassOn) {
      set(node, 0, tokens_[node.inputs[0]]);
    } else {
      const auto describe = [&] {
        return describeNode(node, node.inputs, [&](int32_t input) { return describeValue(input); });
      };
      withSubject(describe, [&] {
        node.kind == NodeKind::kSwitch ? runSwitch(node) : setAll(node, resultsOf(node));
      });
    }
  }

  void runSwitch(const Node& node) {
    const ArrayView predicate = tokens_[node.inputs[1]]->asArray().view();
    if (predicate.length != 1) fail(OPNUM_WRONG_SHAPE, "the predicate must have one element");
    const size_t taken = isTrue(context_.backend, predicate) ? 1 : 0;
    set(node, taken, tokens_[node.inputs[0]]);
    set(node, 1 - taken, nullptr);
  }

  [[nodiscard]] std::string describeValue(int32_t variable) const {
    const Token& token = *tokens_[variable];
    return graph_.variables[variable].holdsStrings ? concat("strings", token.asArray().view().shape)
                                                   : toText(token);
  }

  // Of a node that works on lists or sequences, or makes strings.
  std::vector<Token> resultsOf(const Node& node) {
    std::vector<const Token*> inputs;
    inputs.reserve(node.inputs.size());
    for (const int32_t input : node.inputs) inputs.push_back(tokens_[input].get());
    if (node.isSequenceOp()) return {runSequenceNode(context_, node, inputs)};
    if (node.splitsStrings())
      return splitStrings(context_, strings_, node, inputs[0]->asArray(), inputs[1]->asArray());
    return runListNode(context_, node, graph_.variables[node.outputs[0]].dtype, inputs);
  }

  void setAll(const Node& node, std::vector<Token> results) {
    for (size_t i = 0; i < results.size(); ++i)
      set(node, i, std::make_shared<Token>(std::move(results[i])));
  }

  void runRegion(int32_t index) {
    const Region& region = schedule_.regions[index];
    views_.clear();
    inputs_.clear();
    for (const Region::Input& input : region.inputs) {
      const TokenPointer& token = valueOf(input.variable);
      if (!token) {
        for (const int32_t output : region.outputs) tokens_[output] = nullptr;
        return;
      }
      const auto subject = [&] { return concat("'", graph_.variables[input.variable].name, "'"); };
      views_.push_back(input.isRead ? withSubject(subject, [&] { return token->asArray().view(); })
                                    : ArrayView{});
      inputs_.push_back(views_.back().data);
    }
    RegionState& state = states_[index];
    if (!region.makeKey(context_, views_, key_) || key_ != state.key) {
      state.plan = region.plan(graph_, context_, views_);
      state.key = key_;
      state.results.assign(region.outputs.size(), nullptr);
    }
    outputs_.clear();
    for (size_t i = 0; i < region.outputs.size(); ++i) {
      tokens_[region.outputs[i]] = nullptr;
      tokens_[region.outputs[i]] = resultFor(state, i);
      outputs_.push_back(tokens_[region.outputs[i]]->array.data());
    }
    const int workers = context_.backend.workerLimit();
    std::byte* workspace = workspace_.reserve(context_, state.plan->workspaceBytes(workers));
    state.plan->run(context_, {inputs_, outputs_, workspace, workers},
                    state.runs++ == 0 ? seed_ : mixSeeds(seed_, state.runs));
  }

  // Allocating a small result would cost more than computing it, so one that is free again is kept.
  TokenPointer resultFor(RegionState& state, size_t output) {
    constexpr int64_t kSmallBytes = 4096;
    TokenPointer& last = state.results[output];
    if (last.use_count() == 1 && last->array.isSoleOwner()) return last;
    TokenPointer token =
        tokenOf(context_.limits.allocate(context_.backend, state.plan->outputs()[output]));
    if (token->array.view().endByte <= kSmallBytes) last = token;
    return token;
  }

  const Graph& graph_;
  const Schedule& schedule_;
  RunContext& context_;
  StringTable& strings_;
  Workspace& workspace_;
  uint64_t seed_;
  int64_t iterations_ = 0;
  std::vector<TokenPointer> tokens_;
  std::vector<RegionState> states_;

  // Kept so that an iteration need not allocate them.
  std::vector<ArrayView> views_;
  std::vector<std::byte*> inputs_;
  std::vector<std::byte*> outputs_;
  CacheKey key_;
};

}  // namespace

std::vector<Tensor> interpret(const Graph& graph, const Schedule& schedule, RunContext& context,
                              StringTable& strings, std::span<const ArrayView> inputs,
                              Workspace& workspace, uint64_t seed) {
  return Interpreter(graph, schedule, context, strings, workspace, seed).run(inputs);
}

}  // namespace opnum
