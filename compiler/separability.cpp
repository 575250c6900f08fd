#include "compiler/separability.h"

#include <algorithm>

namespace opnum {

// The other axes must move within a slice, or by whole rounds of slices.
bool SeparabilityProof::slicesMatch(const Ref& ref, Slicing slicing, int64_t sliceBytes) const {
  if (ref.shape[slicing.axis] % times(sliceCount_, slicing.run) != 0) return false;
  const int64_t round = times(sliceBytes, sliceCount_);
  int64_t lowest = ((ref.offset % round) + round) % round;
  int64_t highest = lowest;
  for (int axis = 0; axis < ref.rank(); ++axis) {
    const int64_t stride = ref.strides[axis] * sizeOf(ref.dtype);
    if (stride % round == 0) continue;
    const int64_t reach = stride * ((axis == slicing.axis ? slicing.run : ref.shape[axis]) - 1);
    (reach < 0 ? lowest : highest) += reach;
  }
  return lowest >= 0 && highest < sliceBytes;
}

bool SeparabilityProof::require(const Ref& ref, Slicing slicing) {
  if (ref.length() == 0) return true;
  const int64_t sliceBytes =
      slicing.axis < 0 ? kShared : ref.strides[slicing.axis] * slicing.run * sizeOf(ref.dtype);
  if (sliceBytes != kShared && (sliceBytes < 0 || program_.is(ref, Buffer::Kind::kConstant) ||
                                !slicesMatch(ref, slicing, sliceBytes)))
    return false;
  int64_t& required = sliceBytes_[ref.buffer];
  if (required == kUnused) required = sliceBytes;
  return required == sliceBytes;
}

std::optional<SeparabilityProof::Slicing> SeparabilityProof::requirementOn(const Ref& ref) const {
  const int64_t sliceBytes = sliceBytes_[ref.buffer];
  if (sliceBytes == kShared) return Slicing();
  for (int axis = 0; axis < ref.rank(); ++axis) {
    const int64_t stride = ref.strides[axis] * sizeOf(ref.dtype);
    if (stride > 0 && sliceBytes % stride == 0 &&
        slicesMatch(ref, {axis, sliceBytes / stride}, sliceBytes))
      return Slicing{axis, sliceBytes / stride};
  }
  return {};
}

bool SeparabilityProof::passThroughCatalogue(const Step& step, Slicing slicing) {
  const auto& call = std::get<CatalogueStep>(step.action);
  const int fromEnd = slicing.axis - step.outputs[0].rank();
  if (call.op->family != Family::MATRIX) {
    return std::ranges::count(call.dims, fromEnd) == 0 &&
           std::ranges::all_of(step.inputs, [&](const Ref& x) { return require(x, slicing); });
  }
  const Ref& x = step.inputs[0];
  const Ref& y = step.inputs[1];
  // As if a vector were a matrix, whose axis of size 1 the product has too.
  const int place = fromEnd - (y.rank() == 1 || (x.rank() == 1 && fromEnd < -1) ? 1 : 0);
  const auto requireOf = [&](const Ref& factor, int innerAxis) {
    const int axis = factor.rank() + place;
    const bool hasAxis = place != innerAxis && axis >= 0 && factor.shape[axis] > 1;
    return require(factor, {hasAxis ? axis : -1, slicing.run});
  };
  return requireOf(x, -1) && requireOf(y, -2);
}

bool SeparabilityProof::passThrough(const Step& step) {
  if (step.outputs.empty() || step.outputs[0].length() == 0 || !isUsed(step.outputs[0]))
    return true;
  const Ref& z = step.outputs[0];
  const std::optional<Slicing> slicing = requirementOn(z);
  if (!slicing || step.isRandom()) return false;
  const auto [axis, run] = *slicing;
  if (axis < 0 || step.as<ElementwiseStep>() != nullptr)
    return std::ranges::all_of(step.inputs, [&](const Ref& x) { return require(x, *slicing); });
  if (step.as<CatalogueStep>() != nullptr) return passThroughCatalogue(step, *slicing);
  const Ref& x = step.inputs[0];
  const Ref& y = step.inputs[1];
  if (step.as<ContractionStep>() != nullptr) {
    return axis < z.rank() - 1 ? require(x, *slicing) && require(y, *slicing)
                               : require(x, {}) && require(y, {y.rank() - 1, run});
  }
  // The indexes, y, address some leading axes of one operand. The other has a single axis for
  // those.
  const int addressed = step.as<IndexedStep>()->scatters ? static_cast<int>(y.shape[1]) : 1;
  if (axis >= addressed) return require(x, {axis + x.rank() - z.rank(), run}) && require(y, {});
  return !step.as<IndexedStep>()->scatters && require(x, {}) && require(y, *slicing);
}

}  // namespace opnum
