#include "loops/cpu_backend.h"

#include <exception>

#include "loops/elementwise/transform_driver.h"
#include "loops/fourier/fourier_driver.h"
#include "loops/fused/fused_driver.h"
#include "loops/gemm/contraction_driver.h"
#include "loops/gemm/contraction_kernel.h"
#include "loops/gemm/matmul_driver.h"
#include "loops/index/accumulation.h"
#include "loops/index/counting_driver.h"
#include "loops/index/indexed_driver.h"
#include "loops/layers/drivers.h"
#include "loops/linalg/matrix_driver.h"
#include "loops/random/generator_driver.h"
#include "loops/random/random_driver.h"
#include "loops/reduce/extreme_driver.h"
#include "loops/reduce/line_driver.h"
#include "loops/reduce/reduce_driver.h"
#include "loops/reduce/row_sum_driver.h"
#include "loops/runtime/instruction_set.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"
#include "loops/sort/selection_driver.h"
#include "loops/sort/sort_driver.h"

namespace opnum {
namespace {

Kernel kernelFor(const ElementwiseTask& task) {
  const PerOperand<DType>& dtypes = task.plan.dtypes;
  if (dtypes[0] == DType::BFLOAT16 && task.op.operandCount == 2 && dtypes[1] == dtypes[0] &&
      dtypes[2] == dtypes[0]) {
    if (const Kernel direct = bfloat16Kernel(task.op)) return direct;
  }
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

void CpuBackend::moveSlices(const IndexedTask& task) const { runIndexed(task, threadLimit_); }

void CpuBackend::sort(const SortTask& task) const { runSort(task, threadLimit_); }

void CpuBackend::random(const RandomTask& task) const { runRandom(task, threadLimit_); }

void CpuBackend::reduce(const ReductionTask& task) const {
  if (!tryExtremes(task, threadLimit_) && !tryRowSums(task, threadLimit_))
    runReduction(task, threadLimit_);
}

void CpuBackend::alongAxis(const LineTask& task) const { runLines(task, threadLimit_); }

void CpuBackend::matmul(const MatmulTask& task) const { runMatmul(*this, task); }

void CpuBackend::runAlgorithm(const AlgorithmTask& task) const {
  switch (task.call.algorithm) {
    case Algorithm::kFourier:
      return runFourier(task, threadLimit_);
    case Algorithm::kSelect:
    case Algorithm::kTopK:
      return runSelection(*this, task);
    case Algorithm::kCount:
    case Algorithm::kHistogram:
      return runCounting(*this, task);
    case Algorithm::kAccumulate:
      return runAccumulation(task, threadLimit_);
    case Algorithm::kDrawUniform:
    case Algorithm::kDrawNormal:
    case Algorithm::kDrawIntegers:
    case Algorithm::kDrawPlaces:
      return runDraw(*this, task);
    default:
      return runOnMatrices(*this, task);
  }
}

std::unique_ptr<Routine> CpuBackend::compile(const FusedTask& task) const {
  return compileFused(task);
}

std::unique_ptr<Routine> CpuBackend::compile(const ContractionTask& task) const {
  return compileContraction(task);
}

std::unique_ptr<Routine> CpuBackend::compileLayer(const LayerTask& task) const {
  return std::visit([&](const auto& kind) { return routineFor(kind, task); }, task.layer.kind);
}

int64_t CpuBackend::panelColumns() const {
  const ContractionKernel kernel = contractionKernel(DType::FLOAT32, kWidestPanel);
  return kernel.lanes * kernel.panelVectors;
}

int32_t CpuBackend::routineCode() const { return static_cast<int32_t>(currentInstructionSet()); }

void CpuBackend::forEachBlock(int64_t count, int workers, BlockWork work) const {
  if (count > 1) workers = threadsFor(static_cast<double>(count) * kNanosecondsPerBlock, workers);
  // With too few blocks to share evenly, the threads share each step instead.
  if (count < 3 * workers && count % workers != 0) {
    for (int64_t block = 0; block < count; ++block) work(*this, block, 0);
    return;
  }
  std::atomic<bool> hasFailed = false;
  std::exception_ptr failure;
  parallelFor(count, workers, [&](int64_t first, int64_t end, int worker) {
    try {
      for (int64_t block = first; block < end && !hasFailed.load(std::memory_order_relaxed);
           ++block)
        work(kSingleThreadBackend, block, worker);
    } catch (...) {
      if (!hasFailed.exchange(true)) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

int CpuBackend::workerLimit() const {
  const int limit = threadLimit_;
  return limit > 0 ? limit : defaultThreadLimit();
}

}  // namespace opnum
