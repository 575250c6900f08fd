// Deals the lines along each axis to lanes and threads, and makes real transforms of complex ones.

#include "loops/fourier/fourier_driver.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "helpers/bounded_cache.h"
#include "helpers/iteration_plan.h"
#include "helpers/lasting.h"
#include "loops/fourier/fourier_plan.h"
#include "loops/fourier/tile_access.h"
#include "loops/fourier/unit_roots.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

// An even number of reals is transformed as half as many complex numbers, and then untangled.
template <class T>
struct CachedPlan {
  CachedPlan(int64_t length, bool isPaired, bool isForLine)
      : complex(FourierPlan<T>::make(length, isForLine)),
        untangling(unitRoots<T>(isPaired ? (length / 2) + 1 : 0, 4 * length,
                                [=](int64_t k) { return (2 * k) + length; })),
        bytes(complex->tableBytes() +
              static_cast<int64_t>(untangling.size() * sizeof(ComplexOf<T>))) {}

  std::unique_ptr<FourierPlan<T>> complex;
  typename FourierPlan<T>::Table untangling;
  int64_t bytes;
};

template <class T>
auto& planCache() {
  return lastingObject([] { return BoundedCache<CachedPlan<T>, 64, int64_t{64} << 20>(); });
}

// The first element of each line. Lanes follow axis 0.
IterationPlan linesOf(const ArrayView& x, const ArrayView& z, int64_t axis) {
  PerAxis shape;
  std::ranges::copy(z.shape, shape.begin());
  shape[axis] = 1;
  const Sizes sizes = Sizes(shape).first(z.rank());
  const ArrayView from = checkedView(x.data, x.dtype, sizes, x.strides);
  IterationPlan lines(checkedView(z.data, z.dtype, sizes, z.strides), {&from, 1});
  const std::span axes = std::span(lines.axes).first(lines.rank);
  if (axes[0].size < 8)
    std::swap(axes[0], *std::ranges::max_element(axes, {}, &IterationPlan::Axis::size));
  return lines;
}

// Along one axis. z may be x.
template <class T>
class AxisTransform {
 public:
  AxisTransform(const ArrayView& x, const ArrayView& z, int64_t axis, bool isInverse, double scale,
                int threadLimit)
      : lines_(linesOf(x, z, axis)),
        isFromReals_(kindOf(x.dtype) == Kind::kFloat),
        isToReals_(kindOf(z.dtype) == Kind::kFloat),
        isInverse_(isInverse),
        scale_(static_cast<T>(scale)),
        length_(std::max(x.shape[axis], z.shape[axis])),
        isPaired_((isFromReals_ || isToReals_) && length_ % 2 == 0),
        rows_(isPaired_ ? length_ / 2 : length_),
        xStep_(x.strides[axis] * sizeOf(x.dtype)),
        zStep_(z.strides[axis] * sizeOf(z.dtype)),
        isByLine_(goesByLine(z.strides[axis])),
        kernels_(fourierKernels<T>()),
        rowKernels_(isByLine_ ? kernels_.lines : kernels_.tiles),
        plan_(planCache<T>().get({rows_, isPaired_, isByLine_}, [&] {
          return std::make_shared<CachedPlan<T>>(rows_, isPaired_, isByLine_);
        })) {
    const double each =
        static_cast<double>(rows_ * std::bit_width<uint64_t>(rows_)) * sizeof(T) / 20;
    const int threads = threadsFor(each * static_cast<double>(lines_.length), threadLimit);
    const bool sharesLines =
        isByLine_ && lines_.length < 4 * threads && lines_.length % threads != 0;
    innerThreads_ = sharesLines ? threadsFor(each / 4, threadLimit) : 1;
    workers_ = innerThreads_ > 1 ? 1 : static_cast<int>(std::min<int64_t>(threads, unitCount()));
  }

  [[nodiscard]] int64_t scratchBytes() const { return workers_ * workerBytes(); }

  void run(std::byte* scratch) const {
    const IterationPlan::Axis& across = lines_.axes[0];
    const int64_t lanes = rowKernels_.lanes;
    const int64_t unitsAcross = divideUp(across.size, lanes);
    parallelFor(unitCount(), workers_, [&](int64_t unit, int64_t end, int worker) {
      for (; unit < end; ++unit) {
        const int64_t line = unit % unitsAcross * lanes;
        PerOperand<std::byte*> data = lines_.dataAt(unit / unitsAcross, 1);
        across.advance(data, line);
        runUnit({data[0], zStep_, across.strides[0]}, {data[1], xStep_, across.strides[1]},
                std::min(lanes, across.size - line),
                reinterpret_cast<T*>(scratch + (worker * workerBytes())));
      }
    });
  }

 private:
  // It follows from the shape alone, since it decides the order of the sums. Lines that lie side by
  // side stay together for longer: gathering one would use little of each cache line.
  [[nodiscard]] bool goesByLine(int64_t linesSideBySide) const {
    if (lines_.length < 4) return rows_ > kLargestRadix;
    return rows_ > (linesSideBySide >= 4 ? 1 << 16 : 1 << 11);
  }

  [[nodiscard]] int64_t unitCount() const {
    return lines_.length / lines_.axes[0].size * divideUp(lines_.axes[0].size, rowKernels_.lanes);
  }
  [[nodiscard]] int64_t tileSize() const { return paddedTileSize(rows_ + 1, rowKernels_.lanes); }

  // A contiguous line is read, or written, where it is.
  [[nodiscard]] bool readsDirectly() const {
    return isByLine_ && !isToReals_ && lines_.data[0] != lines_.data[1] &&
           isDense(xStep_, isFromReals_);
  }
  [[nodiscard]] bool writesDirectly() const {
    return isByLine_ && (isPaired_ || !isFromReals_) && isDense(zStep_, isToReals_);
  }
  [[nodiscard]] bool isDense(int64_t step, bool isReal) const {
    return isReal ? isPaired_ && step == sizeof(T) : step == sizeof(ComplexOf<T>);
  }

  [[nodiscard]] int64_t workerBytes() const {
    const int64_t tiles = (readsDirectly() ? 0 : 1) + (writesDirectly() ? 0 : 1);
    const int64_t size =
        (tiles * tileSize()) + plan_->complex->scratchSize(kernels_.tiles.lanes, innerThreads_);
    return workerStride(size * int64_t{sizeof(T)});
  }

  void runUnit(Grid z, Grid x, int64_t lines, T* scratch) const {
    const auto takeTile = [&] { return std::exchange(scratch, scratch + tileSize()); };
    T* input = readsDirectly() ? reinterpret_cast<T*>(x.data) : takeTile();
    T* output = writesDirectly() ? reinterpret_cast<T*>(z.data) : takeTile();
    const TileAccess<T> access(kernels_, rowKernels_.lanes);
    const int64_t halfSpectrum = (length_ / 2) + 1;
    if (!readsDirectly()) {
      isFromReals_ ? access.loadReals(input, x, length_, lines, isPaired_)
                   : access.loadComplex(input, x, isToReals_ ? halfSpectrum : length_, lines);
    }
    if (isToReals_) isPaired_ ? untangle(input) : mirror(input);
    plan_->complex->run(output, input, isInverse_, {kernels_, scratch, innerThreads_});
    if (isFromReals_ && isPaired_) untangle(output);
    if (isFromReals_ && !isPaired_) std::fill_n(output + rowKernels_.lanes, rowKernels_.lanes, 0);
    if (!isPaired_ && scale_ != 1) kernels_.scale(output, 2 * rows_ * rowKernels_.lanes, scale_);
    if (writesDirectly()) return;
    isToReals_ ? access.storeReals(z, output, length_, lines, isPaired_)
               : access.storeComplex(z, output, isFromReals_ ? halfSpectrum : length_, lines);
  }

  // The spectrum's two ends are real, and share the first row of the pairs'.
  void untangle(T* tile) const {
    const int64_t lanes = rowKernels_.lanes;
    rowKernels_.untangle(tile, tile, rows_, plan_->untangling.data(),
                         isInverse_ ? scale_ : scale_ / 2, isInverse_);
    T* last = tile + (2 * rows_ * lanes);
    T* from = isInverse_ ? last : tile + lanes;
    T* to = isInverse_ ? tile + lanes : last;
    for (int64_t i = 0; i < lanes; ++i) {
      to[i] = (tile[i] - from[i]) * scale_;
      tile[i] = (tile[i] + from[i]) * scale_;
      if (!isInverse_) tile[lanes + i] = last[lanes + i] = 0;
    }
  }

  // Completes the spectrum of an odd number of reals.
  void mirror(T* tile) const {
    const int64_t lanes = rowKernels_.lanes;
    std::fill_n(tile + lanes, lanes, 0);
    for (int64_t k = 1; 2 * k < rows_; ++k) {
      const T* from = tile + (2 * k * lanes);
      T* to = tile + (2 * (rows_ - k) * lanes);
      for (int64_t i = 0; i < lanes; ++i) to[i] = from[i], to[lanes + i] = -from[lanes + i];
    }
  }

  IterationPlan lines_;
  bool isFromReals_;
  bool isToReals_;
  bool isInverse_;
  T scale_;
  int64_t length_;
  bool isPaired_;
  int64_t rows_;  // of the complex transform
  int64_t xStep_;
  int64_t zStep_;
  bool isByLine_;  // and not by tile
  const FourierKernels<T>& kernels_;
  const RowKernels<T>& rowKernels_;
  std::shared_ptr<const CachedPlan<T>> plan_;
  int workers_;
  int innerThreads_;  // that share one line
};

// Every axis has its plan and its memory before the first is written.
template <class T>
void runAxes(const AlgorithmTask& task, int threadLimit, size_t count, int64_t scratchBytes,
             FunctionRef<std::byte*> runLater) {
  const ArrayView& z = task.outputs[0];
  const bool isFirst = count == 1;
  const AxisTransform<T> own(isFirst ? task.inputs[0] : z, z, task.call.integers[count - 1],
                             task.call.isInverse, isFirst ? task.call.scale : 1, threadLimit);
  const auto runRest = [&](std::byte* scratch) {
    own.run(scratch);
    runLater(scratch);
  };
  scratchBytes = std::max(scratchBytes, own.scratchBytes());
  isFirst ? runRest(Scratch(scratchBytes).data())
          : runAxes<T>(task, threadLimit, count - 1, scratchBytes, runRest);
}

}  // namespace

void runFourier(const AlgorithmTask& task, int threadLimit) {
  const auto run =
      partTypeOf(task.outputs[0].dtype) == DType::FLOAT32 ? runAxes<float> : runAxes<double>;
  run(task, threadLimit, task.call.integers.size(), 0, [](std::byte* /*scratch*/) {});
}

void freeFourierPlans() {
  planCache<float>().clear();
  planCache<double>().clear();
}

}  // namespace opnum
