#include "ops/selection/sets.h"

#include <algorithm>

#include "ops/planners/elementwise.h"
#include "ops/planners/joining.h"
#include "ops/selection/searching.h"

namespace opnum {
namespace {

// Stable. Complex numbers go by their real parts, and then by their imaginary ones.
Tensor sortingOrder(const Eager& eager, const Tensor& vector) {
  if (kindOf(vector.view().dtype) != Kind::kComplex) return eager.apply("argsort", {vector});
  const Tensor minor = eager.apply("argsort", {eager.apply("imag", {vector})});
  return eager.gather(minor,
                      eager.apply("argsort", {eager.gather(eager.apply("real", {vector}), minor)}));
}

// Complex numbers cannot be searched for, so each distinct one is given a number.
OwnedArray isInByNumbers(const Eager& eager, const Tensor& x, const Tensor& members) {
  const Tensor flat = eager.flatten(x);
  const std::array parts = {flat.view(), members.view()};
  const Tensor joined(eager.backend, concatLayout(parts, 0));
  concatenate(eager.backend, parts, 0, joined.view());
  const OwnedArray owned = DistinctValues(eager, joined, true).inverse(joined.view().shape);
  const Tensor numbers(owned.view());
  return isIn(eager, eager.reshape(partOf(numbers, 0, lengthOf(x)), x.view().shape),
              partOf(numbers, lengthOf(x), lengthOf(members)));
}

// No dtype holds both uint64 and a signed integer. So they are compared as int64, and a match of
// negative bit patterns does not count.
OwnedArray isInAcrossSigns(const Eager& eager, const Tensor& x, const Tensor& members) {
  const Tensor bits = eager.cast(x, DType::INT64);
  OwnedArray z = isIn(eager, bits, eager.cast(members, DType::INT64));
  eager.applyInto("logical_and", Tensor(z.view()),
                  eager.apply("greater_equal", {bits, eager.number(0)}), z.view());
  return z;
}

}  // namespace

DistinctValues::DistinctValues(const Eager& eager, const Tensor& x, bool keepsOrder)
    : eager_(eager) {
  const Tensor flat = eager.flatten(x);
  const int64_t length = lengthOf(flat);
  if (keepsOrder || kindOf(flat.view().dtype) == Kind::kComplex) order_ = sortingOrder(eager, flat);
  sorted_ = order_.exists() ? eager.gather(flat, order_) : eager.apply("sort", {flat});
  isEdge_ = eager.blank(DType::BOOL, length + 1);
  fill(eager.backend, isEdge_.view(), Value(1.0));
  if (length > 1) {
    eager.applyInto("not_equal", partOf(sorted_, 0, length - 1), partOf(sorted_, 1, length - 1),
                    partOf(isEdge_, 1, length - 1).view());
  }
  edges_ = positionsOfNonzero(eager, isEdge_);
}

OwnedArray DistinctValues::atStarts(const Tensor& vector) const {
  const int64_t count = lengthOf(edges_) - 1;
  OwnedArray z(eager_.backend, Layout(vector.view().dtype, {&count, 1}));
  eager_.gather(vector.view(), partOf(edges_, 0, count), z.view());
  return z;
}

OwnedArray DistinctValues::inverse(Sizes shape) const {
  OwnedArray z(eager_.backend, Layout(DType::INT64, shape));
  const Tensor runs = eager_.apply("cumulative_sum", {partOf(isEdge_, 1, lengthOf(order_))}, {1});
  eager_.scatter(runs, order_, eager_.flatten(Tensor(z.view())).view());
  return z;
}

OwnedArray DistinctValues::counts() const {
  const int64_t count = lengthOf(edges_) - 1;
  OwnedArray z(eager_.backend, Layout(DType::INT64, {&count, 1}));
  eager_.applyInto("subtract", partOf(edges_, 1, count), partOf(edges_, 0, count), z.view());
  return z;
}

OwnedArray isIn(const Eager& eager, const Tensor& x, const Tensor& members) {
  const Tensor flat = eager.flatten(members);
  const DType dtype = resultType(x.view().dtype, flat.view().dtype);
  if (kindOf(dtype) == Kind::kComplex) return isInByNumbers(eager, x, flat);
  if (differInSign(x, flat)) return isInAcrossSigns(eager, x, flat);
  OwnedArray z(eager.backend, Layout(DType::BOOL, x.view().shape));
  if (lengthOf(flat) == 0) {
    fill(eager.backend, z.view(), Value(0.0));
    return z;
  }
  const Tensor sorted = eager.apply("sort", {flat});
  // Without the last member, no place lies beyond the end.
  const OwnedArray places = searchSorted(eager, partOf(sorted, 0, lengthOf(flat) - 1), x, false);
  const Tensor nearest = eager.gather(sorted, eager.flatten(Tensor(places.view())));
  eager.applyInto("equal", x, eager.reshape(nearest, x.view().shape), z.view());
  return z;
}

}  // namespace opnum
