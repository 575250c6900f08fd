// Sums of gradients, rearranged by looking at the steps that made their terms. Those steps are then
// often dead. A pass could not do this, since it must keep every bit.
#pragma once

#include <unordered_map>

#include "ops/program/builder.h"

namespace opnum {

class CheaperSums {
 public:
  explicit CheaperSums(ProgramBuilder& program)
      : program_(program), indexedSteps_(program.program().steps.size()) {}

  // The axes stay, with size 1. A factor that is constant along them is applied afterwards.
  Ref alongAxes(const Ref& gradient, const std::vector<int32_t>& axes);

  // Of terms of one shape. Shallow matrix products, as of the steps of a recurrent layer, become
  // one deep product.
  Ref ofTerms(std::span<const Ref> terms);

 private:
  // The step that wrote the whole value, if it was added after this object was made, or else null.
  // Adding a step invalidates the pointer.
  const Step* sourceOf(const Ref& value);

  ProgramBuilder& program_;
  size_t indexedSteps_;
  std::unordered_map<int32_t, size_t> writers_;
};

}  // namespace opnum
