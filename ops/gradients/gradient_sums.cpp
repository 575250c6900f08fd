#include "ops/gradients/gradient_sums.h"

#include <algorithm>
#include <utility>

#include "ops/program/overlap.h"

namespace opnum {
namespace {

// Beyond this many views of a buffer, comparing each pair would cost more than it saves.
constexpr size_t kMostComparedViews = 1024;

// The elements of the row-major `whole` that lie where the view's do in its own buffer.
Ref samePlaceIn(const Ref& whole, const Ref& view) {
  Ref place = view;
  place.buffer = whole.buffer;
  place.dtype = whole.dtype;
  place.offset = whole.offset + (view.offset / sizeOf(view.dtype) * sizeOf(whole.dtype));
  return place;
}

}  // namespace

DType gradientTypeOf(DType dtype) { return dtype == DType::FLOAT64 ? dtype : DType::FLOAT32; }

void GradientSums::add(const Ref& view, const Ref& gradient) {
  if (view.length() == 0) return;
  Part part{view, program_.cast(gradient, gradientTypeOf(view.dtype))};
  for (int axis = 0; gradient.rank() == view.rank() && axis < view.rank(); ++axis) {
    if (view.strides[axis] == 0 && gradient.shape[axis] == 1)
      part.view = part.view.sliced(axis, 0, 1);
  }
  part.gradient = part.gradient.broadcastTo(part.view.shape);
  std::vector<int32_t> repeated;
  for (int32_t axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] < 0) part = {part.view.flipped(axis), part.gradient.flipped(axis)};
    if (view.strides[axis] != 0 || part.view.shape[axis] == 1) continue;
    repeated.push_back(axis);
    part.view = part.view.sliced(axis, 0, 1);
  }
  if (!repeated.empty()) part.gradient = cheaper_.alongAxes(part.gradient, repeated);
  const std::vector<int32_t> order = memoryOrder(part.view);
  part = {part.view.permuted(order).squeezed(), part.gradient.permuted(order).squeezed()};

  auto& parts = sums_[view.buffer].parts;
  for (auto [same, end] = parts.equal_range(part.view.offset); same != end; ++same) {
    if (same->second.view == part.view) return same->second.gradients.push_back(part.gradient);
  }
  parts.emplace(part.view.offset, Terms{part.view, {part.gradient}});
}

Ref GradientSums::of(const Ref& written) {
  Sum& sum = sums_.at(written.buffer);
  const bool isOverwritten = program_.program().buffers[written.buffer].isOverwritten;
  if (!isOverwritten && coversBuffer(program_.program(), written)) {
    const std::vector<int32_t> order = memoryOrder(written);
    return total(sum, written.permuted(order).shape).permuted(inverseOf(order));
  }
  const int64_t length = program_.program().buffers[written.buffer].bytes / sizeOf(written.dtype);
  if (!sum.whole.exists()) sum.whole = program_.rowMajor(total(sum, {length}));
  const auto isInTheWay = [&](const Erasure& each) { return mayOverlap(each.view, written); };
  if (sum.erasures.size() > kMostComparedViews || std::ranges::any_of(sum.erasures, isInTheWay)) {
    sum.whole = program_.copy(sum.whole);
    const Ref zero = program_.constant(0, sum.whole.dtype);
    for (const auto& [view, indexes] : std::exchange(sum.erasures, {})) {
      const Ref place = samePlaceIn(sum.whole, view);
      if (!indexes.exists()) {
        program_.overwrite(zero, place);
        continue;
      }
      Shape listed(view.shape.begin() + indexes.shape[1], view.shape.end());
      listed.insert(listed.begin(), indexes.shape[0]);
      program_.scatter(zero.broadcastTo(listed), indexes, place);
    }
  }
  return samePlaceIn(sum.whole, written);
}

void GradientSums::erase(const Ref& written, const Ref& indexes) {
  sums_.at(written.buffer).erasures.push_back({written, indexes});
}

// `shape` has as many elements as the buffer.
Ref GradientSums::total(const Sum& sum, const Shape& shape) {
  const int64_t length = productOf(shape);
  Ref result;
  const auto include = [&](const Ref& gradient) {
    const Ref term = program_.reshape(gradient, shape);
    result = result.exists() ? program_.apply("add", {result, term}) : term;
  };
  std::vector<Part> partial;
  for (const auto& [offset, terms] : sum.parts) {
    Part part{terms.view, cheaper_.ofTerms(terms.gradients)};
    if (coversBuffer(program_.program(), part.view)) {
      include(part.gradient);
    } else {
      partial.push_back(std::move(part));
    }
  }
  if (!partial.empty()) include(assembled(partial, length));
  return result;
}

// Disjoint parts are assigned and not added, so the steps that compute them can write in place.
Ref GradientSums::assembled(std::span<const Part> parts, int64_t length) {
  std::vector<const Part*> written;
  std::vector<const Part*> added;
  int64_t covered = 0;
  for (const Part& part : parts) {
    const auto meets = [&](const Part* other) { return mayOverlap(other->view, part.view); };
    const bool isApart = written.size() < kMostComparedViews && !mayOverlapItself(part.view) &&
                         std::ranges::none_of(written, meets);
    (isApart ? written : added).push_back(&part);
    if (isApart) covered += part.view.length();
  }
  Ref whole = program_.blank(parts[0].gradient.dtype, {&length, 1});
  if (covered < length) program_.overwrite(program_.constant(0, whole.dtype), whole);
  for (const Part* part : written) program_.assign(part->gradient, samePlaceIn(whole, part->view));
  for (const Part* part : added)
    program_.accumulate(part->gradient, samePlaceIn(whole, part->view));
  return whole;
}

}  // namespace opnum
