// Each turns one kind of task into launches. The stream's device must be current.
#pragma once

#include "cuda/drivers/cublas_matmul.h"
#include "cuda/runtime/stream.h"
#include "ops/backend/backend.h"

namespace opnum::cuda {

// A PerOperand<int64_t> of shifts for each time that a task is repeated, in device memory.
struct Items {
  const std::byte* shifts = nullptr;
  int64_t count = 0;
  int64_t alignment = 0;  // has each bit that a shift may have
};

void runTransform(const Stream& stream, const ElementwiseTask& task);
void runTransformEach(const Stream& stream, const ElementwiseTask& task,
                      std::span<const PerOperand<int64_t>> items, bool independent);

// Casts operand 1 into operand 0.
void runCopy(const Stream& stream, const IterationPlan& plan, const Items& items = {});
void runCopy(const Stream& stream, Operand to, int64_t toStep, Operand from, int64_t fromStep,
             int64_t length);

void runIndexed(const Stream& stream, const IndexedTask& task);
void runSort(const Stream& stream, const SortTask& task);
void runRandom(const Stream& stream, const RandomTask& task);
void runReduction(const Stream& stream, const ReductionTask& task);
void runLines(const Stream& stream, const LineTask& task);

// In place and in plain order, on contiguous lines that lie end to end.
void sumInOrder(const Stream& stream, Operand values, int64_t lines, int64_t length,
                bool isExclusive);

void runMatmul(const Stream& stream, const Cublas& cublas, const MatmulTask& task);

std::unique_ptr<Routine> compileFused(const Stream& stream, const FusedTask& task);
std::unique_ptr<Routine> compileContraction(const ContractionTask& task);

}  // namespace opnum::cuda
