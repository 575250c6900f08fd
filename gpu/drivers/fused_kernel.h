// Kernels that interpret a fused program. Each value lives in a 16-byte slot of shared memory that
// only its own thread touches.
#pragma once

#include "gpu/drivers/kernel.h"
#include "ops/backend/routine.h"

namespace opnum::gpu {

inline constexpr int kMostFusedThreads = 128;

struct FusedOperand {
  Indexer<1> packs;
  int64_t step;  // along a pack, in bytes
  uint8_t slot;
  DType dtype;
  DType valueType;  // of what is in the slot
};

struct FusedInstruction {
  KernelParameters parameters;
  int32_t functor;  // from functorNumber, or -1 for a cast
  uint8_t operandCount;
  uint8_t operandSlots[kMaxInputs];
  DType operandTypes[kMaxInputs];
  DType computeType;
  DType resultType;
  uint8_t resultSlot;
};

struct FusedArguments {
  std::byte* data[kMaxFusedOperands];  // the inputs, then the outputs
  const std::byte* operands;
  const std::byte* instructions;
  int32_t inputCount;
  int32_t operandCount;
  int32_t instructionCount;
  uint32_t packed;  // bit i: a whole pack of operand i is one aligned access
  uint64_t packCount;
  Divisor rowPacks;
  int64_t rowLength;
};

// For FLOAT32 or FLOAT64, a slot is a full pack of that type. All the instructions compute in it,
// and every value is one that it holds exactly.
Kernel<FusedArguments> uniformInterpreter(DType computeType);

// A slot is one element of any dtype.
Kernel<FusedArguments> generalInterpreter();

int32_t functorNumber(const OpInfo& op, DType computeType);

}  // namespace opnum::gpu
