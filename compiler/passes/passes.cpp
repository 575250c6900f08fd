#include "compiler/passes/passes.h"

#include <algorithm>
#include <numeric>

#include "compiler/passes/patterns.h"
#include "compiler/weight_store.h"

namespace opnum {

namespace {

void moveConstantsToDevice(const PassContext& context, Program& program) {
  std::vector<bool> isUsed(program.buffers.size());
  for (Step& step : program.steps)
    step.forEachRef([&](const Ref& ref) { isUsed[ref.buffer] = true; });
  for (size_t i = 0; i < isUsed.size(); ++i) {
    Tensor& constant = program.buffers[i].constant;
    if (constant.exists())
      constant = isUsed[i] ? placeConstant(context.backend, context.weights, constant) : Tensor();
  }
}

}  // namespace

void optimize(const PassContext& context, Program& program) {
  // Endings, run sums and blocks are shaped for a CPU's lanes and caches.
  const bool isOnCpu = context.backend.device() == nullptr;
  const auto runs = [&](opnumPass pass) {
    context.limits.checkCancelled();
    return (context.skippedPasses & pass) == 0;
  };
  if (runs(OPNUM_PASS_MERGE_COMMON)) mergeCommonSteps(program);
  if (runs(OPNUM_PASS_REMOVE_DEAD)) removeDeadSteps(program);
  if (!isOnCpu) moveConstantsToDevice(context, program);
  if (runs(OPNUM_PASS_FOLD_CONSTANTS)) foldConstants(context, program);
  if (runs(OPNUM_PASS_FUSE)) {
    if (isOnCpu) fuseLayers(program);
    fuseElementwise(program);
    if (isOnCpu) sumWhileComputing(program);
  }
  if (runs(OPNUM_PASS_VIEWS)) replaceCopiesWithViews(program);
  if (isOnCpu && runs(OPNUM_PASS_BLOCK)) {
    cutSharedMatricesIntoPanels(program);
    groupIntoBlocks(program);
  }
}

void fuseLayers(Program& program) {
  const auto isElementwise = [](const Step& step) { return step.as<ElementwiseStep>() != nullptr; };
  if (std::ranges::all_of(program.steps, isElementwise)) return;
  Patterns layers(program);
  layers.rewrite([&](Step& step) {
    recogniseAttention(layers, step);
    recogniseNormalisation(layers, step);
  });
  Patterns endings(program);
  endings.rewrite([&](Step& step) { extendProduct(endings, step); });
}

BufferUses::BufferUses(const Program& program)
    : starts_(program.buffers.size() + 1), writerCounts_(program.buffers.size()) {
  for (const Step& step : program.steps) {
    for (const Ref& input : step.inputs) ++starts_[input.buffer];
    for (const Ref& output : step.outputs) ++writerCounts_[output.buffer];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  readers_.resize(starts_.back());
  for (auto index = static_cast<int32_t>(program.steps.size()); index-- > 0;) {
    for (const Ref& input : program.steps[index].inputs) readers_[--starts_[input.buffer]] = index;
  }
}

bool BufferUses::ownsOutput(const Program& program, const Step& step) const {
  if (step.outputs.size() != 1) return false;
  const Ref& z = step.outputs[0];
  return program.is(z, Buffer::Kind::kTemporary) && hasOneWriter(z.buffer) &&
         coversBuffer(program, z);
}

void eraseSteps(Program& program, const std::vector<bool>& isErased) {
  size_t kept = 0;
  for (size_t index = 0; index < program.steps.size(); ++index) {
    if (isErased[index]) continue;
    if (kept != index) program.steps[kept] = std::move(program.steps[index]);
    ++kept;
  }
  program.steps.erase(program.steps.begin() + static_cast<std::ptrdiff_t>(kept),
                      program.steps.end());
}

}  // namespace opnum
