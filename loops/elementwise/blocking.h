#pragma once

#include "helpers/iteration_plan.h"

namespace opnum {

// Cuts an element-wise plan into blocks of rows x columns, the units that threads are dealt.
//
// A row is the plan's innermost axis, or several axes if they are short. An operand that a
// one-dimensional loop would walk badly is packed: each block of it is first copied into a dense
// panel. That is so for a transposed operand, and for one that breaks up a flat block.
struct Blocking {
  Blocking(const IterationPlan& source, int threads);

  struct Block {
    PerOperand<std::byte*> data;
    int64_t rows;
    int64_t columns;
  };

  [[nodiscard]] Block block(int64_t index) const;
  [[nodiscard]] const IterationPlan::Axis& rowAxis() const { return plan.axes[axesInRow]; }

  IterationPlan plan;  // with the axis that counts rows just after those that make one up
  int axesInRow = 1;
  int64_t rowLength;
  bool isFlat = false;  // a block is one run of whole rows, not a run for each row
  PerOperand<bool> isPacked{};
  PerOperand<int64_t> panelPitch{};  // bytes from one row of a panel to the next
  int64_t panelBytes = 0;            // of the largest panel
  int64_t blockRows;
  int64_t blockColumns;
  int64_t blockCount;

 private:
  void chooseRowAxis();
  [[nodiscard]] bool isTransposed(int operand) const;
  [[nodiscard]] bool transposes() const;
  [[nodiscard]] bool continuesAcrossRows(int operand) const;
  void choosePacking();
  void chooseNearAxis();
  void chooseBlockSize(int threads);

  int64_t columnShift_ = 0;  // the first block is this much shorter, to align the rest
  int64_t nearBlocks_ = 1;
  int64_t columnBlocks_;
  int64_t rowBlocks_;
};

}  // namespace opnum
