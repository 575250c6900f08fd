// Each turns one kind of task into launches.
#pragma once

#include "gpu/drivers/product.h"
#include "gpu/gpu_backend.h"

namespace opnum::gpu {

// A PerOperand<int64_t> of shifts for each time that a task is repeated, in device memory.
struct Items {
  const std::byte* shifts = nullptr;
  int64_t count = 0;
  int64_t alignment = 0;  // has each bit that a shift may have
};

void runTransform(const GpuBackend& device, const ElementwiseTask& task);
void runTransformEach(const GpuBackend& device, const ElementwiseTask& task,
                      std::span<const PerOperand<int64_t>> items, bool independent);

// Casts operand 1 into operand 0.
void runCopy(const GpuBackend& device, const IterationPlan& plan, const Items& items = {});
void runCopy(const GpuBackend& device, Operand to, int64_t toStep, Operand from, int64_t fromStep,
             int64_t length);

void runIndexed(const GpuBackend& device, const IndexedTask& task);
void runSort(const GpuBackend& device, const SortTask& task);
void runRandom(const GpuBackend& device, const RandomTask& task);
void runReduction(const GpuBackend& device, const ReductionTask& task);
void runLines(const GpuBackend& device, const LineTask& task);

// In place and in plain order, on contiguous lines that lie end to end.
void sumInOrder(const GpuBackend& device, Operand values, int64_t lines, int64_t length,
                bool isExclusive);

Product productOf(const MatmulTask& task);

// `data` has z, x and y.
void multiply(const GpuBackend& device, const Product& product, const PerOperand<std::byte*>& data);

std::unique_ptr<Routine> compileFused(const GpuBackend& device, const FusedTask& task);
std::unique_ptr<Routine> compileContraction(const ContractionTask& task);

}  // namespace opnum::gpu
