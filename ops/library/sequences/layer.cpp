#include "ops/library/sequences/layer.h"

#include "ops/gradients/reverse_mode.h"

namespace opnum {

SequenceLayer::SequenceLayer(const NamedCall& namedCall, int rank, size_t xIndex)
    : call(namedCall), x(call.floats(xIndex)), resultType_(call.inputs[xIndex].dtype) {
  requireRank(x, rank, "x");
}

Term SequenceLayer::input(size_t index, const Shape& shape, std::string_view name) const {
  requireShape(call.inputs[index], shape, name);
  return call.term(index).cast(x.dtype);
}

int64_t SequenceLayer::sizeOf(size_t index, int rank, int axis, std::string_view name) const {
  requireRank(call.inputs[index], rank, name);
  return call.inputs[index].size(axis);
}

Term SequenceLayer::zeros(const Shape& shape) const {
  return x.with(call.program.full(0, x.dtype, shape));
}

Refs SequenceLayer::rounded(Refs results) const {
  for (Ref& result : results) result = call.program.cast(result, resultType_);
  return results;
}

Refs layerGradients(const NamedCall& call, LayerLowering forward, size_t variables, size_t seeds) {
  const std::span constants = call.inputs.subspan(variables + seeds);
  const auto withConstants = [&](Refs inputs) {
    inputs.insert(inputs.end(), constants.begin(), constants.end());
    return forward({call.program, inputs, call.attributes});
  };
  return gradientsOf(call.program, call.inputs.first(variables), withConstants,
                     call.inputs.subspan(variables, seeds));
}

}  // namespace opnum
