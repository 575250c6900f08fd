#pragma once

#include <array>
#include <span>

#include "helpers/array_view.h"

namespace opnum {

inline constexpr int kMaxInputs = 3;
inline constexpr int kMaxOperands = kMaxInputs + 1;

template <class T>
using PerOperand = std::array<T, kMaxOperands>;

// The fewest and longest loops that visit every element of a leading array, and the matching
// element of each array that broadcasts to it. Axis 0 is the innermost. The leader, operand 0,
// moves forward along every axis. There is at least one axis.
struct IterationPlan {
  struct Axis {
    int64_t size;
    PerOperand<int64_t> strides;  // in bytes

    void advance(PerOperand<std::byte*>& data, int64_t steps) const {
      for (int i = 0; i < kMaxOperands; ++i) data[i] += steps * strides[i];
    }
  };

  // Moves `data` by `index` steps through `axes`, of which the first counts fastest.
  static void advance(PerOperand<std::byte*>& data, std::span<const Axis> axes, int64_t index);

  // The leader is not empty, and the others broadcast to it.
  IterationPlan(const ArrayView& leader, std::span<const ArrayView> others);

  // One axis, for the caller to fill in.
  IterationPlan(int operands, int64_t size) : rank(1), operandCount(operands), length(size) {
    axes[0] = {size, {}};
  }

  // Whether two of the leader's elements may share an address.
  [[nodiscard]] bool leaderOverlapsItself() const;

  // Whether writing the leader could change an element of `operand` before it is read.
  [[nodiscard]] bool leaderClobbers(int operand, const ArrayView& leader,
                                    const ArrayView& other) const {
    return mayOverlap(leader, other) && !isHarmlessOverlap(operand);
  }

  // Where each operand is after `index` steps through the axes from `firstAxis` outward.
  [[nodiscard]] PerOperand<std::byte*> dataAt(int64_t index, int firstAxis = 0) const;

  int rank = 0;
  int operandCount;
  int64_t length;
  PerOperand<std::byte*> data{};
  PerOperand<DType> dtypes{};
  std::array<Axis, kMaxRank> axes;

 private:
  void insertAxis(Axis axis);
  [[nodiscard]] bool isHarmlessOverlap(int operand) const;
};

}  // namespace opnum
