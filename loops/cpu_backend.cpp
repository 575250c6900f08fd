#include "loops/cpu_backend.h"

#include "loops/line_driver.h"
#include "loops/matmul_driver.h"
#include "loops/memory.h"
#include "loops/random_driver.h"
#include "loops/reduce_driver.h"
#include "loops/sort_driver.h"
#include "loops/transform_driver.h"

namespace opnum {
namespace {

Kernel kernelFor(const ElementwiseTask& task) {
  return task.op.family == Family::TRANSFORM_ANY
             ? castKernel(task.plan.dtypes[1], task.plan.dtypes[0])
             : functorKernel(task.op, task.computeType);
}

}  // namespace

std::byte* CpuBackend::allocate(int64_t bytes) const { return allocateHost(bytes); }

Backend::Release CpuBackend::releaser() const noexcept { return releaseHost; }

void CpuBackend::transform(const ElementwiseTask& task) const {
  runTransform(kernelFor(task), task.plan, task.parameters, threadLimit_);
}

void CpuBackend::transformEach(const ElementwiseTask& task,
                               std::span<const PerOperand<int64_t>> items, bool independent) const {
  runTransformEach(kernelFor(task), task, items, independent, threadLimit_);
}

void CpuBackend::sort(const SortTask& task) const { runSort(task, threadLimit_); }

void CpuBackend::random(const RandomTask& task) const { runRandom(task, threadLimit_); }

void CpuBackend::reduce(const ReductionTask& task) const { runReduction(task, threadLimit_); }

void CpuBackend::alongAxis(const LineTask& task) const { runLines(task, threadLimit_); }

void CpuBackend::matmul(const MatmulTask& task) const { runMatmul(task, threadLimit_); }

}  // namespace opnum
