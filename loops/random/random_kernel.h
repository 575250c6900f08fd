#pragma once

#include "loops/elementwise/kernel.h"
#include "opnum/random.h"

namespace opnum {

// The most elements that a kernel makes at once.
inline constexpr int64_t kRandomTile = 512;

// Buffers have room for a whole tile of the kernel's type, which it may fill beyond `count`.
struct RandomArguments {
  std::byte* output;
  std::array<const std::byte*, 2> inputs;  // null if not given
  int64_t first;                           // for a stateless stream, a multiple of the tile
  int64_t count;                           // all in the same half of the array
  int64_t length;
  opnumRandomState state;
  const ParameterValues* parameters;
  std::array<const std::byte*, 2> tables;  // weights, and the values that they choose
  int64_t tableLength;
};

struct RandomKernel {
  void (*function)(const RandomArguments& arguments);
  DType type;
  int picoseconds;
};

// A stateless float kernel gives standard values, which the caller scales and shifts.
RandomKernel randomKernel(const OpInfo& op, DType computeType);

}  // namespace opnum
