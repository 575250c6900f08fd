#include "graph/single_op.h"

#include <algorithm>

#include "graph/passes/passes.h"
#include "ops/transfer.h"

namespace opnum {

SingleOp::SingleOp(const Backend& backend, const NamedOp& op, std::vector<ArrayView> inputs,
                   const Arguments& arguments)
    : op_(op),
      inputs_(std::move(inputs)),
      context_(backend, kOptions),
      program_(backend.host(), context_.limits) {
  program_.setOrigin({.describe = [this] { return describe(); }});
  const auto scalar = std::ranges::find(inputs_, 0, &ArrayView::rank);
  const NodeOutline outline{
      inputs_.size(), arguments,
      scalar == inputs_.end() ? -1 : static_cast<int>(scalar - inputs_.begin())};
  results_ = withSubject(
      [&] { return describe(); },
      [&] {
        Refs refs;
        for (int32_t slot = 0; slot < std::ssize(inputs_); ++slot) {
          ArrayView& input = inputs_[slot];
          const bool isSetting = op.needsValueOf(slot, outline);
          if (isSetting) checkInput(slot);
          // A copy, since an output may overwrite it.
          refs.push_back(isSetting ? program_.constant(context_.fetch(input, input.dtype))
                                   : program_.input(slot, input));
        }
        return lowerNamedOp(op, {program_, refs, arguments});
      });
}

void SingleOp::run(std::span<const ArrayView> outputs) {
  if (outputs.size() > results_.size())
    fail(OPNUM_INVALID_ARGUMENT, describe(), " has ", results_.size(), " result(s), not ",
         outputs.size());
  for (size_t slot = 0; slot < inputs_.size(); ++slot) checkInput(slot);
  std::vector<Layout> layouts;
  std::vector<Target> targets;
  for (int32_t slot = 0; slot < std::ssize(outputs); ++slot) {
    layouts.emplace_back(results_[slot].dtype, results_[slot].shape);
    program_.output(slot, results_[slot], layouts.back());
    targets.push_back({op_.name(), outputs[slot]});
  }
  Program program = program_.take();
  optimize(context_, program);
  Workspace workspace;
  Addresses addresses;
  runInto({context_.backend, std::move(program), std::move(layouts)}, context_, inputs_, targets,
          workspace, addresses, seedOrFresh(0));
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
