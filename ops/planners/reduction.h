// Plans the families that fold axes away.
#pragma once

#include "ops/catalogue/call.h"

namespace opnum {

// The operands in one common shape, and the axes of it that go away.
struct ReducedOperands {
  explicit ReducedOperands(const Call& call);

  // The sizes of the reduced axes, or of the others.
  [[nodiscard]] Layout sizesWhere(bool isReduced) const;

  Layout x;
  Layout y;
  AxisSet reduced;

 private:
  void matchShapes(const Call& call);
  void pairAll(const Call& call);
};

Layout reductionLayout(const Call& call);
void executeReduction(const Backend& backend, const Call& call, const ArrayView& z);

}  // namespace opnum
