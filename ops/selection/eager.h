#pragma once

#include <initializer_list>

#include "ops/catalogue/call.h"

namespace opnum {

// Runs catalogue ops immediately, where ProgramBuilder records them. A program needs all its shapes
// in advance, so this serves work whose sizes depend on the data, such as `nonzero`. It runs on
// every device.
class Eager {
 public:
  explicit Eager(const Backend& given) : backend(given) {}

  // Operands promote. A reduction folds all axes, and an op along an axis takes the last.
  [[nodiscard]] Tensor apply(std::string_view op, std::initializer_list<Tensor> operands,
                             std::initializer_list<double> parameters = {}) const;
  void applyInto(std::string_view op, const Tensor& x, const Tensor& y, const ArrayView& z) const;

  [[nodiscard]] Tensor blank(DType dtype, int64_t length) const {
    return {backend, Layout(dtype, {&length, 1})};
  }
  [[nodiscard]] Tensor number(int64_t value) const;
  [[nodiscard]] Tensor counting(int64_t length) const;  // 0, 1, ...

  // These two copy only if they must.
  [[nodiscard]] Tensor cast(const Tensor& x, DType dtype) const;
  [[nodiscard]] Tensor reshape(const Tensor& x, Sizes shape) const;
  [[nodiscard]] Tensor flatten(const Tensor& x) const;

  // Casts any integers to int64. `name` is what an error calls x.
  [[nodiscard]] Tensor asIndexes(const Tensor& x, std::string_view name) const;

  // Of vectors: x[places], z = x[places] and z[places] = x.
  [[nodiscard]] Tensor gather(const Tensor& x, const Tensor& places) const;
  void gather(const ArrayView& x, const Tensor& places, const ArrayView& z) const;
  void scatter(const Tensor& x, const Tensor& places, const ArrayView& z) const;

  const Backend& backend;
};

inline int64_t lengthOf(const Tensor& x) { return x.view().length; }

// One is uint64 and the other a signed integer, so no dtype holds both.
bool differInSign(const Tensor& x, const Tensor& y);

// Elements [first, first + count) along the first axis.
Tensor partOf(const Tensor& x, int64_t first, int64_t count);

// x, with one of its axes first.
Layout withAxisFirst(const ArrayView& x, int axis);

}  // namespace opnum
