// A product packs its y anew each time. Where many short products share one, as the steps of a
// recurrent layer do, it is copied once into panels of columns, which are cheap to read.

#include <algorithm>
#include <map>

#include "compiler/passes/passes.h"
#include "ops/catalogue/call.h"

namespace opnum {
namespace {

constexpr int64_t kPanelBytes = 256;
constexpr int kLeastReaders = 4;
constexpr int64_t kLeastMatrixBytes = 128 << 10;
constexpr int64_t kMostRows = 128;

bool gainsFromPanels(const Program& program, const Step& step) {
  const auto* product = step.as<ContractionStep>();
  if (product == nullptr || step.inputs[0].rank() != 2 || step.inputs[1].rank() != 3) return false;
  // Such an operand would differ from panel to panel.
  if (std::ranges::count(product->ending.usedStages(), ProductEnding::Operand::kColumns,
                         &ProductEnding::Stage::operand) > 0)
    return false;
  const Ref& y = step.inputs[1];
  const int64_t rowBytes = y.shape[2] * sizeOf(y.dtype);
  // A few rows read y where it lies, unless it is transposed.
  const bool packs = y.shape[0] > 8 || y.strides[2] != 1;
  return packs && y.strides[0] == 0 && y.shape[0] <= kMostRows && rowBytes % kPanelBytes == 0 &&
         rowBytes > kPanelBytes && y.shape[1] * rowBytes >= kLeastMatrixBytes &&
         !program.is(y, Buffer::Kind::kConstant);
}

// The last axis becomes a first one, for the panels, and one for their columns.
Ref inPanels(const Ref& ref) {
  const int64_t width = kPanelBytes / sizeOf(ref.dtype);
  Layout layout(ref.dtype);
  layout.addAxis(ref.shape.back() / width, ref.strides.back() * width);
  for (int axis = 0; axis < ref.rank(); ++axis)
    layout.addAxis(axis + 1 < ref.rank() ? ref.shape[axis] : width, ref.strides[axis]);
  return ref.viewedAs(layout);
}

std::string matrixOf(const Step& step) {
  Fingerprint print;
  print.add(step.inputs[1].at(0, 0));
  return print.text;
}

}  // namespace

void cutSharedMatricesIntoPanels(Program& program) {
  struct Shared {
    int readers = 0;
    Ref panels;
  };
  std::map<std::string, Shared> matrices;
  for (const Step& step : program.steps) {
    if (gainsFromPanels(program, step)) ++matrices[matrixOf(step)].readers;
  }
  if (matrices.empty()) return;
  std::vector<Step> steps;
  for (Step& step : program.steps) {
    Shared* shared = gainsFromPanels(program, step) ? &matrices[matrixOf(step)] : nullptr;
    if (shared != nullptr && shared->readers >= kLeastReaders) {
      const Ref from = inPanels(step.inputs[1].at(0, 0));
      if (!shared->panels.exists()) {
        shared->panels = program.addTemporary(Layout(from.dtype, from.shape));
        const FusedCode copy{{{&assignOp(), from.dtype, from.dtype, {0}, {}}}, {1}};
        steps.push_back({ElementwiseStep(copy), {from}, {shared->panels}, step.nodes});
      }
      Ref& x = step.inputs[0];
      x = x.broadcastTo(Shape{from.shape[0], x.shape[0], x.shape[1]});
      step.inputs[1] = shared->panels.withAxis(1).broadcastTo(
          Shape{x.shape[0], x.shape[1], x.shape[2], from.shape[2]});
      for (Ref& operand : std::span(step.inputs).subspan(2)) operand = inPanels(operand);
      step.outputs[0] = inPanels(step.outputs[0]);
    }
    steps.push_back(std::move(step));
  }
  program.steps = std::move(steps);
}

}  // namespace opnum
