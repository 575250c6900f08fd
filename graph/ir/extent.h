// What is known, while a graph is built, of the sizes that its values will have in any run.
#pragma once

#include <compare>
#include <set>
#include <span>
#include <vector>

#include "ops/program/ref.h"

namespace opnum {

struct InputAxis {
  int32_t input;
  int32_t axis;

  auto operator<=>(const InputAxis&) const = default;
};

// What can make a size differ from the example's.
struct Dependence {
  bool isFree = false;                // a free axis, or the elements of an input
  std::set<InputAxis> fixedAxes;      // or else these, as long as no run has to check them
  std::set<int32_t> conditions = {};  // and these bool values, which are true for the example

  [[nodiscard]] bool exists() const { return isFree || !fixedAxes.empty() || !conditions.empty(); }
  void add(const Dependence& other);
};

// The size of one axis. A symbol stands for an unknown size, and an extent with several symbols is
// the size to which those broadcast. One with none is a constant.
struct Extent {
  int64_t example = 1;
  std::set<int32_t> symbols = {};
  Dependence dependence = {};

  [[nodiscard]] bool varies() const { return !symbols.empty(); }
  [[nodiscard]] bool isFree() const { return dependence.isFree; }

  // Whether the two are equal in every run.
  bool operator==(const Extent& other) const {
    return example == other.example && symbols == other.symbols;
  }
};

using Extents = std::vector<Extent>;

Extents constantExtents(Sizes shape);
Dependence dependenceOf(std::span<const Extent> extents);

// In the example, or for some sizes of the free axes.
bool mayHaveOneElement(const Extents& extents);

// The rules of the ops that most graphs are made of. They take shapes that the op has accepted.
class ExtentRules {
 public:
  // A size that equals no other. It is a constant if it depends on nothing.
  Extent unknown(int64_t example, Dependence dependence);

  static Extents broadcast(const Extents& x, const Extents& y);
  static Extents reduced(const Extents& x, AxisSet axes, bool keepsDims);
  static Extents multiplied(Extents x, Extents y);  // as matrices

  // One of the sizes may be -1. What that comes to also depends on `assumed`.
  Extents reshaped(const Extents& x, Extents sizes, Sizes example, const Dependence& assumed);
  Extents joined(std::span<const Extents> parts, int axis, Sizes example);

 private:
  int32_t symbolCount_ = 0;
};

}  // namespace opnum
