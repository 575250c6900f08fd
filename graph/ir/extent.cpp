#include "graph/ir/extent.h"

#include <algorithm>

namespace opnum {
namespace {

Extent broadcastExtent(const Extent& x, const Extent& y) {
  if (!x.varies()) return x.example == 1 ? y : x;
  if (!y.varies()) return y.example == 1 ? x : y;
  // A size other than 1 decides, so the result is known once that one is.
  const auto decides = [](const Extent& size) { return !size.isFree() && size.example != 1; };
  Extent result = decides(x) || (!decides(y) && x.example != 1) ? x : y;
  for (const Extent* each : {&x, &y}) {
    result.symbols.insert(each->symbols.begin(), each->symbols.end());
    if (!decides(x) && !decides(y)) result.dependence.add(each->dependence);
  }
  return result;
}

int64_t constantFactorOf(const Extents& extents) {
  int64_t product = 1;
  for (const Extent& each : extents) product = times(product, each.varies() ? 1 : each.example);
  return product;
}

}  // namespace

void Dependence::add(const Dependence& other) {
  isFree |= other.isFree;
  fixedAxes.insert(other.fixedAxes.begin(), other.fixedAxes.end());
  conditions.insert(other.conditions.begin(), other.conditions.end());
  if (isFree) *this = {true, {}};
}

Extents constantExtents(Sizes shape) {
  Extents extents;
  for (const int64_t size : shape) extents.push_back({size});
  return extents;
}

Dependence dependenceOf(std::span<const Extent> extents) {
  Dependence all;
  for (const Extent& each : extents) all.add(each.dependence);
  return all;
}

bool mayHaveOneElement(const Extents& extents) {
  return std::ranges::all_of(extents,
                             [](const Extent& size) { return size.example == 1 || size.isFree(); });
}

Extent ExtentRules::unknown(int64_t example, Dependence dependence) {
  if (!dependence.exists()) return {example};
  return {example, {symbolCount_++}, std::move(dependence)};
}

Extents ExtentRules::broadcast(const Extents& x, const Extents& y) {
  Extents result = x.size() >= y.size() ? x : y;
  for (size_t back = 1; back <= std::min(x.size(), y.size()); ++back)
    result[result.size() - back] = broadcastExtent(x[x.size() - back], y[y.size() - back]);
  return result;
}

Extents ExtentRules::reduced(const Extents& x, AxisSet axes, bool keepsDims) {
  Extents result;
  for (size_t axis = 0; axis < x.size(); ++axis) {
    if (!axes[axis] || keepsDims) result.push_back(axes[axis] ? Extent() : x[axis]);
  }
  return result;
}

Extents ExtentRules::multiplied(Extents x, Extents y) {
  Extents matrix;
  if (x.size() > 1) matrix.push_back(x[x.size() - 2]);
  if (y.size() > 1) matrix.push_back(y.back());
  for (Extents* batch : {&x, &y}) batch->resize(std::max<size_t>(batch->size(), 2) - 2);
  Extents result = broadcast(x, y);
  result.insert(result.end(), matrix.begin(), matrix.end());
  return result;
}

Extents ExtentRules::reshaped(const Extents& x, Extents sizes, Sizes example,
                              const Dependence& assumed) {
  const auto inferred = std::ranges::find(sizes, -1, &Extent::example);
  if (inferred == sizes.end()) return sizes;
  // The symbols that are on both sides cancel.
  Extents left = x;
  Dependence dependence = inferred->dependence;
  for (const Extent& size : sizes) {
    if (!size.varies()) continue;
    const auto same = std::ranges::find(left, size);
    if (same != left.end()) {
      left.erase(same);
    } else {
      dependence.add(size.dependence);
    }
  }
  dependence.add(assumed);
  const bool keepsOneAxis =
      !dependence.exists() && std::ranges::count_if(left, &Extent::varies) == 1 &&
      constantFactorOf(left) == -constantFactorOf(sizes) && constantFactorOf(left) != 0;
  dependence.add(dependenceOf(left));
  *inferred = keepsOneAxis ? *std::ranges::find_if(left, &Extent::varies)
                           : unknown(example[inferred - sizes.begin()], std::move(dependence));
  return sizes;
}

Extents ExtentRules::joined(std::span<const Extents> parts, int axis, Sizes example) {
  const auto certainty = [](const Extent& size) {
    return std::pair(!size.isFree(), !size.varies());
  };
  Extents result;
  Dependence along;
  for (const Extents& part : parts) {
    if (part.size() != example.size()) continue;
    along.add(part[axis].dependence);
    if (result.empty()) result = part;
    // The parts agree on the other axes, so the best known speaks for all.
    for (size_t other = 0; other < part.size(); ++other) {
      if (certainty(part[other]) > certainty(result[other])) result[other] = part[other];
    }
  }
  if (!result.empty()) result[axis] = unknown(example[axis], std::move(along));
  return result;
}

}  // namespace opnum
