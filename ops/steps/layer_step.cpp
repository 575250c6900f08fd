// Layers that the CPU runs whole.

#include "ops/backend/layer_task.h"
#include "ops/program/builder.h"

namespace opnum {
namespace {

const char* nameOfLayer(const Attention& /*layer*/) { return "attention"; }
const char* nameOfLayer(const Winograd& /*layer*/) { return "winograd"; }
const char* nameOfLayer(const ByteProduct& /*layer*/) { return "int8 matmul"; }
const char* nameOfLayer(const BlockProduct& /*layer*/) { return "quantised matmul"; }
const char* nameOfLayer(const Normalisation& /*layer*/) { return "normalisation"; }
const char* nameOfLayer(const ChannelWindows& layer) {
  return layer.fold == ChannelWindows::Fold::kMaximum ? "max pool" : "depthwise";
}

void addLayer(Fingerprint& print, const Attention& layer) {
  print.addAll(layer.zeroesNanWeights, layer.queryScale, layer.changes.size());
  for (const Attention::Change& change : layer.changes) print.addAll(change.op, change.number);
}
void addLayer(Fingerprint& print, const ChannelWindows& layer) {
  print.add(layer.fold);
  for (const WindowAxis& axis : layer.axes)
    print.addAll(axis.kernel, axis.stride, axis.dilation, axis.before);
}
void addLayer(Fingerprint& print, const Winograd& layer) { print.add(layer.before); }
void addLayer(Fingerprint& print, const ByteProduct& layer) { print.add(layer.hasZeroPoints); }
void addLayer(Fingerprint& print, const BlockProduct& layer) { print.add(layer.bits); }
void addLayer(Fingerprint& print, const Normalisation& layer) {
  print.addAll(layer.centres, layer.epsilon, layer.divides);
}

}  // namespace

Ref ProgramBuilder::layer(Layer work, std::vector<Ref> inputs, const Layout& result) {
  Ref z = program_.addTemporary(result);
  emit({LayerStep(std::move(work)), std::move(inputs), {z}});
  return z;
}

LayerStep::LayerStep(Layer given) : layer(std::make_shared<const Layer>(std::move(given))) {}

std::string LayerStep::summary(const Step& /*step*/) const {
  return summaryWithEnding(
      std::visit([](const auto& kind) { return nameOfLayer(kind); }, layer->kind), ending);
}

void LayerStep::identify(Fingerprint& print) const {
  print.addAll(layer->kind.index(), ending);
  std::visit([&](const auto& kind) { addLayer(print, kind); }, layer->kind);
}

std::unique_ptr<Routine> LayerStep::compile(const Backend& backend,
                                            const PlannedOperands& operands) const {
  return backend.compileLayer(
      {*layer, ending, operands.views.first(operands.constants.size()), operands.views.back()});
}

std::optional<int64_t> LayerStep::productSize(const Step& step) const {
  const int64_t results = step.outputs[0].length();
  const Ref& x = step.inputs[0];
  if (std::holds_alternative<ByteProduct>(layer->kind))
    return times(results, x.size(-2) * x.size(-1));
  if (std::holds_alternative<BlockProduct>(layer->kind)) return times(results, x.size(-1));
  if (std::holds_alternative<Winograd>(layer->kind)) return times(results, step.inputs[1].size(1));
  if (const auto* windows = std::get_if<ChannelWindows>(&layer->kind))
    return times(results, times(windows->axes[0].kernel, windows->axes[1].kernel));
  return {};
}

std::optional<int> LayerStep::coupledAxes(const Step& /*step*/) const {
  const bool worksByRows = std::holds_alternative<ByteProduct>(layer->kind) ||
                           std::holds_alternative<Normalisation>(layer->kind);
  return worksByRows ? std::optional(1) : std::nullopt;
}

}  // namespace opnum
