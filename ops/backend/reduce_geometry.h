#pragma once

#include "ops/backend/backend.h"

namespace opnum {

// A long axis is dealt to this many columns, and a fold sums at most this many rows of one in the
// compute type.
inline constexpr int64_t kFoldColumns = 32;
inline constexpr int kFoldRows = 32;
inline constexpr int64_t kMostGroups = 512;

// Arranges a reduction as folds down columns, whatever its axes are.
//
// A unit is some neighbouring outputs. Its elements are covered in steps, each of a few rows. A row
// holds `groups` columns for each output, which are merged after the last step. The order of all
// arithmetic follows from the layout alone: threads, vector widths and devices do not change it.
struct ReduceGeometry {
  using Axis = IterationPlan::Axis;

  enum class Form : uint8_t {
    kOutputsAcross,  // a row is the unit's outputs: outer axes, and short inner ones by transposing
    kGroupsAcross,   // a row is the groups of one output: long inner axes
    kInterleaved,    // a row is all the outputs, group after group: (n, 3) along axis 0
  };

  explicit ReduceGeometry(const ReductionTask& task);

  // The elements that are left when the groups have taken equal shares, for the same units.
  [[nodiscard]] ReduceGeometry leftovers() const;

  struct UnitPlace {
    int64_t along;  // in units along outputAxis
    int64_t outer;  // in the other kept axes
  };

  [[nodiscard]] UnitPlace placeOf(int64_t unit) const;

  [[nodiscard]] int64_t rowBlocks() const { return (rowAxis.size + blockRows - 1) / blockRows; }
  [[nodiscard]] int64_t unitsAlongAxis() const {
    return (outputAxis.size + unitOutputs - 1) / unitOutputs;
  }
  [[nodiscard]] int64_t stepCount() const { return rowBlocks() * outerReducedCount; }
  [[nodiscard]] int64_t unitCount() const { return unitsAlongAxis() * outerKeptCount; }

  [[nodiscard]] std::span<const Axis> outerKept() const {
    return std::span(outer).first(outerKeptRank);
  }
  [[nodiscard]] std::span<const Axis> outerReduced() const {
    return std::span(outer).subspan(outerKeptRank, outerReducedRank);
  }

  Form form = Form::kOutputsAcross;
  PerOperand<std::byte*> data;
  Axis outputAxis{1, {}};
  Axis groupAxis{1, {}};
  Axis rowAxis{1, {}};
  int64_t leftoverRows = 0;
  int64_t unitOutputs = 1;
  int64_t blockRows = 1;
  int64_t reducedLength = 1;
  int64_t outerKeptCount = 1;
  int64_t outerReducedCount = 1;
  int outerKeptRank = 0;
  int outerReducedRank = 0;
  std::array<Axis, kMaxRank> outer;

 private:
  void splitRowsIntoGroups(int64_t groups);
  void chooseSizes(const ReductionTask& task);
};

}  // namespace opnum
