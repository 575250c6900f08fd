// The Backend of every GPU: drivers turn each task into launches of kernels. A vendor's subclass
// adds memory, the launch itself, and what its libraries do better.
#pragma once

#include "gpu/launch.h"
#include "ops/backend/device.h"

namespace opnum::gpu {

struct Releaser {
  Backend::Release release = nullptr;

  void operator()(std::byte* memory) const noexcept { release(memory); }
};

using Memory = std::unique_ptr<std::byte, Releaser>;

// Lines of unsigned words that lie end to end. A sort may overwrite its inputs.
struct WordSort {
  int64_t wordBytes;  // 4 or 8
  int32_t bits;       // the low ones, that may be set
  int64_t lines;
  int64_t length;
  std::byte* words;
  std::byte* sortedWords;
  std::byte* positions;  // uint32, or null
  std::byte* sortedPositions;
};

// A running sum or product, in place, of fewer than 2^31 integers of 64 bits. Their arithmetic is
// exact, so any order will do.
struct IntegerScan {
  std::byte* data;
  int64_t length;
  bool multiplies;
  bool isExclusive;
};

struct Product;

class GpuBackend : public Device {
 public:
  // Only a GpuBackend is given its routines.
  static const GpuBackend& of(const Backend& backend) {
    return static_cast<const GpuBackend&>(backend);
  }

  [[nodiscard]] Memory scratch(int64_t bytes) const { return {allocate(bytes), {releaser()}}; }
  [[nodiscard]] Memory copyOf(std::span<const std::byte> host) const;

  template <class Arguments>
  void launch(Kernel<Arguments> kernel, const Grid& grid, const Arguments& arguments,
              const Branches& branches = {}) const {
    static_assert(sizeof(Arguments) <= 4096, "CUDA 12.0 passes no more to a kernel");
    if (grid.blocks > INT32_MAX)
      fail(OPNUM_UNSUPPORTED, "the work needs ", grid.blocks,
           " blocks, which is too many for a GPU");
    enqueue({kernel.address(), grid, std::as_bytes(std::span(&arguments, 1)), branches});
  }

  virtual void fill(std::byte* memory, uint8_t byte, int64_t bytes) const = 0;

  // Stable, within each line.
  virtual void sortWords(const WordSort& sort) const = 0;

  // Null or false if there is no library for it, and then the kernels of gpu/ do it.
  using ScanIntegers = void (*)(const GpuBackend& device, const IntegerScan& scan);
  [[nodiscard]] virtual ScanIntegers integerScanner() const { return nullptr; }
  [[nodiscard]] virtual bool tryToMultiply(const Product& /*product*/,
                                           const PerOperand<std::byte*>& /*data*/) const {
    return false;
  }

  struct Limits {
    int64_t blockThreads;     // a power of two, from kBlockThreads on
    int64_t sharedBytes;      // that a launch may ask for
    bool compilesOnFirstUse;  // and perhaps again for each size of block
  };
  [[nodiscard]] virtual Limits limits() const = 0;

  void transform(const ElementwiseTask& task) const override;
  void transformEach(const ElementwiseTask& task, std::span<const PerOperand<int64_t>> items,
                     bool independent) const override;
  void moveSlices(const IndexedTask& task) const override;
  void sort(const SortTask& task) const override;
  void random(const RandomTask& task) const override;
  void reduce(const ReductionTask& task) const override;
  void alongAxis(const LineTask& task) const override;
  void matmul(const MatmulTask& task) const override;
  [[nodiscard]] bool tryToMultiplyHalves(const MatmulTask& task) const override;
  void runAlgorithm(const AlgorithmTask& task) const override;

  [[nodiscard]] std::unique_ptr<Routine> compile(const FusedTask& task) const override;
  [[nodiscard]] std::unique_ptr<Routine> compile(const ContractionTask& task) const override;
  [[nodiscard]] int32_t routineCode() const override { return routineCode_; }
  void forEachBlock(int64_t count, int workers, BlockWork work) const override;
  [[nodiscard]] int workerLimit() const override { return 1; }

 protected:
  GpuBackend(const Backend& host, opnumDeviceType type, int32_t index);

  virtual void enqueue(const Launch& launch) const = 0;

 private:
  int32_t routineCode_;
};

}  // namespace opnum::gpu
