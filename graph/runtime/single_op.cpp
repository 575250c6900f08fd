#include "graph/runtime/single_op.h"

#include <algorithm>
#include <bit>

#include "compiler/passes/passes.h"
#include "compiler/weight_store.h"
#include "helpers/lasting.h"

namespace opnum {

struct SingleOp::Planned {
  std::vector<Layout> results;  // only these, if nothing is to run
  std::unique_ptr<Plan> plan;
  int64_t bytes = 0;  // roughly, of all that it holds
};

namespace {

// No graph owns these, so they last as long as the process and must stay small.
constexpr size_t kMostKeptPlans = 1024;
constexpr int64_t kMostKeptPlanBytes = int64_t{256} << 10;

template <class T>
T& lastingInstance() {
  return lastingObject([] { return T(); });
}

int64_t bytesHeldBy(Program& program) {
  int64_t bytes = std::ssize(program.steps) * kBytesPerStep;
  for (Step& step : program.steps) {
    step.forEachRef([&](const Ref& ref) {
      const Tensor& constant = program.buffers[ref.buffer].constant;
      if (constant.exists()) bytes += constant.view().endByte - constant.view().firstByte;
    });
  }
  return bytes;
}

template <class List>
void addListToKey(CacheKey& key, const List& list) {
  key.push_back(std::ssize(list));
  key.insert(key.end(), list.begin(), list.end());
}

}  // namespace

SingleOp::SingleOp(const Backend& backend, const NamedOp& op, std::vector<ArrayView> inputs,
                   Arguments arguments)
    : op_(op),
      inputs_(std::move(inputs)),
      attributes_(op.signature, std::move(arguments)),
      context_(backend, kOptions) {
  const auto scalar = std::ranges::find(inputs_, 0, &ArrayView::rank);
  const NodeOutline outline{
      inputs_.size(), attributes_,
      scalar == inputs_.end() ? -1 : static_cast<int>(scalar - inputs_.begin())};
  withSubject([&] { return describe(); },
              [&] {
                op.checkInputCount(inputs_.size());
                op.signature.refuseSurplus(attributes_.byPosition());
                for (size_t slot = 0; slot < inputs_.size(); ++slot) {
                  isStatic_.push_back(op.needsValueOf(slot, outline));
                  if (isStatic_.back()) checkInput(slot);
                }
              });
}

std::vector<Layout> SingleOp::results() {
  const Tensor values = coefficients();
  if (values.exists()) extraInput_ = values.view();
  return findOrPlan({})->results;
}

void SingleOp::run(std::span<const ArrayView> outputs, uint64_t seed) {
  willRun_ = true;
  for (size_t slot = 0; slot < inputs_.size(); ++slot) checkInput(slot);
  Tensor values = coefficients();
  if (values.exists()) {
    values = placeConstant(context_.backend, nullptr, values);
    extraInput_ = values.view();
  } else if (!outputs.empty() && op_.readsOutput != nullptr && op_.readsOutput(attributes_)) {
    extraInput_ = outputs[0];
  }
  const std::shared_ptr<const Planned> planned = findOrPlan(outputs);
  if (extraInput_) inputs_.push_back(*extraInput_);
  std::vector<Target> targets;
  for (const ArrayView& output : outputs) targets.push_back({op_.name(), output});

  Workspace workspace;
  Addresses addresses;
  runInto(*planned->plan, context_, inputs_, targets, workspace, addresses, seedOrFresh(seed));
}

std::shared_ptr<const SingleOp::Planned> SingleOp::findOrPlan(std::span<const ArrayView> outputs) {
  CacheKey key;
  if (!makeKey(outputs, key)) return plan(outputs);
  std::shared_ptr<const Planned> made;
  // One that is too large is remembered as null.
  auto kept = lastingInstance<BoundedCache<Planned, kMostKeptPlans>>().get(key, [&] {
    made = plan(outputs);
    return made->bytes <= kMostKeptPlanBytes ? made : nullptr;
  });
  if (kept) return kept;
  return made ? made : plan(outputs);
}

bool SingleOp::makeKey(std::span<const ArrayView> outputs, CacheKey& key) const {
  constexpr size_t kLongestKey = 2048;
  key.reserve(8 * (inputs_.size() + outputs.size() + 2));
  key.assign({reinterpret_cast<intptr_t>(&op_), context_.backend.routineCode(), std::ssize(inputs_),
              willRun_ ? std::ssize(outputs) : -1});
  for (const ArrayView& input : inputs_) addLayoutToKey(key, input);
  for (const ArrayView& output : outputs) addLayoutToKey(key, output);
  // Its attributes and static inputs reach the steps as data.
  if (op_.coefficients != nullptr) return key.size() <= kLongestKey;

  const Arguments& given = attributes_.byPosition();
  addListToKey(key, given.integers);
  addListToKey(key, given.bools);
  addListToKey(key, given.dtypes);
  key.push_back(std::ssize(given.floats));
  for (const double value : given.floats) key.push_back(std::bit_cast<int64_t>(value));
  for (size_t slot = 0; slot < inputs_.size(); ++slot) {
    if (isStatic_[slot] && !addElementsToKey(key, context_.backend, inputs_[slot])) return false;
  }
  return key.size() <= kLongestKey;
}

std::shared_ptr<const SingleOp::Planned> SingleOp::plan(std::span<const ArrayView> outputs) {
  ProgramBuilder builder(context_.backend.host(), context_.limits);
  builder.setOrigin({.describe = [this] { return describe(); }});
  const Refs results =
      withSubject([&] { return describe(); }, [&] { return lower(builder, outputs); });
  auto planned = std::make_shared<Planned>();
  if (!willRun_) {
    for (const Ref& result : results) planned->results.emplace_back(result.dtype, result.shape);
    planned->bytes = static_cast<int64_t>(results.size() * sizeof(Layout));
    return planned;
  }
  if (outputs.size() > results.size()) {
    fail(OPNUM_INVALID_ARGUMENT, describe(), " has ", results.size(), " result(s), not ",
         outputs.size());
  }
  std::vector<Layout> layouts;
  for (int32_t slot = 0; slot < std::ssize(outputs); ++slot) {
    const Ref& result = results[slot];
    const bool fits = std::ranges::equal(outputs[slot].shape, result.shape);
    layouts.push_back(fits ? denseLike(outputs[slot], result.dtype)
                           : Layout(result.dtype, result.shape));
    builder.output(slot, result, layouts.back());
  }
  Program program = builder.take();
  optimize(context_.forPasses(), program);
  planned->bytes = bytesHeldBy(program);
  planned->plan = std::make_unique<Plan>(context_, std::move(program), std::move(layouts));
  return planned;
}

Refs SingleOp::lower(ProgramBuilder& program, std::span<const ArrayView> outputs) {
  Refs refs;
  for (int32_t slot = 0; slot < std::ssize(inputs_); ++slot) {
    const ArrayView& input = inputs_[slot];
    // A copy, since an output may overwrite it.
    refs.push_back(isStatic_[slot] ? program.constant(context_.fetch(input, input.dtype))
                                   : program.input(slot, input));
  }
  NamedCall call{.program = program, .inputs = refs, .attributes = attributes_, .outputs = outputs};
  if (extraInput_) {
    (op_.coefficients != nullptr ? call.coefficients : call.oldOutput) =
        program.input(static_cast<int32_t>(refs.size()), *extraInput_);
  }
  return lowerNamedOp(op_, call);
}

Tensor SingleOp::coefficients() {
  if (op_.coefficients == nullptr) return {};
  return withSubject([&] { return describe(); },
                     [&] {
                       std::vector<Tensor> statics;
                       for (size_t slot = 0; slot < inputs_.size(); ++slot) {
                         if (isStatic_[slot])
                           statics.push_back(context_.fetch(inputs_[slot], DType::FLOAT64));
                       }
                       return coefficientsOf(op_, attributes_, statics, inputs_[0].dtype,
                                             context_.backend.host());
                     });
}

void SingleOp::checkInput(size_t slot) {
  const std::string name = concat("input ", slot);
  inputs_[slot].attach(inputs_[slot].data, name);
  checkPlace(context_.backend, inputs_[slot], name);
}

std::string SingleOp::describe() const {
  std::string text(op_.name());
  for (const ArrayView& input : inputs_)
    text += concat(&input == inputs_.data() ? " of " : ", ", input.dtype, input.shape);
  return text;
}

}  // namespace opnum
