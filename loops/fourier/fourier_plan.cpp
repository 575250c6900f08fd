#include "loops/fourier/fourier_plan.h"

#include <algorithm>
#include <cmath>

#include "loops/fourier/tile_access.h"
#include "loops/fourier/unit_roots.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

// Largest first, since the first pass has no twiddle factors.
std::vector<int64_t> radicesOf(int64_t length) {
  std::vector<int64_t> radices;
  // 16 is better as 4 times 4 than as 8 times 2.
  for (; length % 8 == 0 && length % 32 != 16; length /= 8) radices.push_back(8);
  for (; length % 4 == 0; length /= 4) radices.push_back(4);
  for (int64_t prime = 2; prime <= kLargestRadix && length > 1; ++prime) {
    for (; length % prime == 0; length /= prime) radices.push_back(prime);
  }
  if (length > 1) radices.push_back(length);
  std::ranges::sort(radices, std::greater());
  return radices;
}

// The smallest length from `least` on that has no prime factor above 7.
int64_t smoothLengthFrom(int64_t least) {
  int64_t best = 2 * least;
  for (int64_t sevens = 1; sevens < best; sevens *= 7) {
    for (int64_t fives = sevens; fives < best; fives *= 5) {
      for (int64_t threes = fives; threes < best; threes *= 3) {
        int64_t length = threes;
        while (length < least) length *= 2;
        best = std::min(best, length);
      }
    }
  }
  return best;
}

template <class T>
int64_t bytesOf(const std::vector<T>& table) {
  return static_cast<int64_t>(table.size() * sizeof(T));
}

// Cooley and Tukey's passes over a tile.
template <class T>
class MixedRadix final : public FourierPlan<T> {
 public:
  explicit MixedRadix(int64_t length) {
    int64_t span = 1;
    for (const int64_t radix : radicesOf(length)) {
      // The roots, and then the twiddle factors.
      const auto& table = tables_.emplace_back(
          unitRoots<T>(radix + ((radix - 1) * span), radix * span, [=](int64_t i) {
            return i < radix ? i * span
                             : (i - radix) / (radix - 1) * (((i - radix) % (radix - 1)) + 1);
          }));
      passes_.push_back({static_cast<int>(radix), span, table.data(), table.data() + radix});
      bytes_ += bytesOf(table);
      span *= radix;
    }
  }

  void run(T* to, const T* from, bool isInverse, const FourierContext<T>& context) const override {
    context.kernels.transform(to, from, passes_, isInverse);
  }
  [[nodiscard]] int64_t scratchSize(int64_t /*lanes*/, int /*threads*/) const override { return 0; }
  [[nodiscard]] int64_t tableBytes() const override { return bytes_; }

 private:
  std::vector<typename FourierPlan<T>::Table> tables_;
  std::vector<FourierPass<T>> passes_;
  int64_t bytes_ = 0;
};

// One line as a matrix: transforms down its columns, twiddle factors, a transpose, and the same
// again. Lanes and threads take different columns.
template <class T>
class FourStep final : public FourierPlan<T> {
 public:
  explicit FourStep(int64_t length)
      : rows_(rowsFor(length)), columns_(length / rows_), first_(rows_), second_(columns_) {
    constexpr int64_t kLongestFullTable = 16 << 10;
    const int64_t groups = divideUp(columns_, kTwistLanes);
    const bool isFull = length <= kLongestFullTable;
    const int64_t count = (isFull ? groups : 1) * rows_ * kTwistLanes;
    const auto power = [&](int64_t i) {
      return (i / kTwistLanes % rows_) *
             ((i / kTwistLanes / rows_ * kTwistLanes) + (i % kTwistLanes));
    };
    // cos x - 1 is -2 sin^2(x / 2), which does not cancel.
    const auto roots = unitRoots<double>(count, length, power);
    const auto halves = unitRoots<double>(isFull ? 0 : count, 2 * length, power);
    fine_.resize(2 * count);
    for (int64_t i = 0; i < count; ++i) {
      T* parts = &fine_[(2 * i) - (i % kTwistLanes)];
      parts[0] = static_cast<T>(isFull ? roots[i].re : -2 * halves[i].im * halves[i].im);
      parts[kTwistLanes] = static_cast<T>(roots[i].im);
    }
    coarse_ = unitRoots<T>(isFull ? 0 : groups * rows_, length,
                           [&](int64_t i) { return (i % rows_) * (i / rows_) * kTwistLanes; });
  }

  void run(T* to, const T* from, bool isInverse, const FourierContext<T>& context) const override {
    const auto matrix = [](const T* line, int64_t columns) {
      constexpr int64_t kSize = sizeof(ComplexOf<T>);
      return Grid{reinterpret_cast<std::byte*>(const_cast<T*>(line)), columns * kSize, kSize};
    };
    const Grid result = matrix(to, rows_);
    transformColumns(result.transposed(), matrix(from, columns_), true, isInverse, context);
    transformColumns(result, result, false, isInverse, context);
  }

  [[nodiscard]] int64_t scratchSize(int64_t lanes, int threads) const override {
    return threads *
           ((2 * paddedTileSize(std::max(rows_, columns_), lanes)) + (threads > 1 ? 1024 : 0));
  }
  [[nodiscard]] int64_t tableBytes() const override {
    return first_.tableBytes() + second_.tableBytes() + bytesOf(fine_) + bytesOf(coarse_);
  }

 private:
  // A divisor near the square root of the length, which leaves few lanes idle.
  static int64_t rowsFor(int64_t length) {
    int64_t best = 1;
    double leastCost = HUGE_VAL;
    for (int64_t rows = 2; rows * rows <= length; ++rows) {
      if (length % rows != 0) continue;
      const int64_t columns = length / rows;
      const double cost =
          static_cast<double>((roundUp(rows, 8) * columns) + (roundUp(columns, 8) * rows)) *
          (1 + (static_cast<double>(columns) / static_cast<double>(rows) / 100));
      if (cost < leastCost) best = rows, leastCost = cost;
    }
    return best;
  }

  void transformColumns(Grid to, Grid from, bool isFirst, bool isInverse,
                        const FourierContext<T>& context) const {
    const int64_t lanes = context.kernels.tiles.lanes;
    const int64_t length = isFirst ? rows_ : columns_;
    const int64_t lines = isFirst ? columns_ : rows_;
    const TileAccess<T> access(context.kernels, lanes);
    parallelFor(
        divideUp(lines, lanes), context.threads, [&](int64_t tile, int64_t end, int worker) {
          T* input =
              context.scratch + (worker * scratchSize(lanes, context.threads) / context.threads);
          T* output = input + paddedTileSize(length, lanes);
          for (int64_t line = tile * lanes; line < end * lanes; line += lanes) {
            const int64_t count = std::min(lanes, lines - line);
            access.loadComplex(input, from.shifted(0, line), length, count);
            (isFirst ? first_ : second_).run(output, input, isInverse, context);
            if (isFirst) {
              const int64_t groupStart = line / kTwistLanes * rows_;
              const T* fine = &fine_[(coarse_.empty() ? 2 * kTwistLanes * groupStart : 0) +
                                     (line % kTwistLanes)];
              context.kernels.twist(output, rows_, fine,
                                    coarse_.empty() ? nullptr : &coarse_[groupStart], isInverse);
            }
            access.storeComplex(to.shifted(0, line), output, length, count);
          }
        });
  }

  int64_t rows_;
  int64_t columns_;
  MixedRadix<T> first_;
  MixedRadix<T> second_;
  // A long line has only one group's worth of fine factors, and a coarse one for each group and
  // row.
  std::vector<T> fine_;
  typename FourierPlan<T>::Table coarse_;
};

// Bluestein's: j k is (j^2 + k^2 - (k - j)^2) / 2, so a transform is a convolution, of any length.
template <class T>
class Bluestein final : public FourierPlan<T> {
 public:
  Bluestein(int64_t length, bool isForLine)
      : length_(length),
        padded_((isForLine ? 64 : 8) *
                smoothLengthFrom(divideUp((2 * length) - 1, isForLine ? 64 : 8))),
        isForLine_(isForLine),
        inner_(FourierPlan<T>::make(padded_, isForLine)),
        spectrum_(padded_) {
    int64_t square = 0;
    const auto chirp = unitRoots<double>(length, 2 * length, [&](int64_t i) {
      return square = i == 0 ? 0 : (square + (2 * i) - 1) % (2 * length);
    });
    // In float64 for either precision.
    std::vector<Complex128> filter(padded_);
    chirp_.reserve(length);
    for (int64_t i = 0; i < length; ++i) {
      filter[i] = filter[i == 0 ? 0 : padded_ - i] = {chirp[i].re, -chirp[i].im};
      chirp_.push_back({static_cast<T>(chirp[i].re), static_cast<T>(chirp[i].im)});
    }
    const FourStep<double> exact(padded_);
    const FourierKernels<double>& kernels = fourierKernels<double>();
    std::vector<double> scratch(exact.scratchSize(kernels.tiles.lanes, 1));
    std::vector<Complex128> response(padded_);
    exact.run(reinterpret_cast<double*>(response.data()), reinterpret_cast<double*>(filter.data()),
              false, {kernels, scratch.data(), 1});
    const auto count = static_cast<double>(padded_);
    for (int64_t i = 0; i < padded_; ++i)
      spectrum_[i] = {static_cast<T>(response[i].re / count),
                      static_cast<T>(response[i].im / count)};
  }

  void run(T* to, const T* from, bool isInverse, const FourierContext<T>& context) const override {
    const RowKernels<T>& rows = isForLine_ ? context.kernels.lines : context.kernels.tiles;
    const int64_t row = 2 * rows.lanes;
    const auto multiply = [&](T* z, const T* x, const typename FourierPlan<T>::Table& factors) {
      parallelFor(std::ssize(factors), context.threads,
                  [&](int64_t first, int64_t end, int /*worker*/) {
                    rows.multiply(z + (first * row), x + (first * row), &factors[first],
                                  end - first, isInverse);
                  });
    };
    T* signal = context.scratch;
    T* spectrum = signal + paddedTileSize(padded_, rows.lanes);
    const FourierContext<T> rest{context.kernels, spectrum + paddedTileSize(padded_, rows.lanes),
                                 context.threads};
    multiply(signal, from, chirp_);
    std::fill(signal + (length_ * row), signal + (padded_ * row), 0);
    inner_->run(spectrum, signal, false, rest);
    multiply(spectrum, spectrum, spectrum_);
    inner_->run(signal, spectrum, true, rest);
    multiply(to, signal, chirp_);
  }

  [[nodiscard]] int64_t scratchSize(int64_t lanes, int threads) const override {
    return (2 * paddedTileSize(padded_, isForLine_ ? 1 : lanes)) +
           inner_->scratchSize(lanes, threads);
  }
  [[nodiscard]] int64_t tableBytes() const override {
    return inner_->tableBytes() + bytesOf(chirp_) + bytesOf(spectrum_);
  }

 private:
  int64_t length_;
  int64_t padded_;
  bool isForLine_;
  std::unique_ptr<FourierPlan<T>> inner_;
  typename FourierPlan<T>::Table chirp_;
  typename FourierPlan<T>::Table spectrum_;  // of the conjugate chirp, over the padded length
};

}  // namespace

template <class T>
std::unique_ptr<FourierPlan<T>> FourierPlan<T>::make(int64_t length, bool isForLine) {
  if (length > 1 && radicesOf(length)[0] > kLargestRadix)
    return std::make_unique<Bluestein<T>>(length, isForLine);
  if (isForLine) return std::make_unique<FourStep<T>>(length);
  return std::make_unique<MixedRadix<T>>(length);
}

template class FourierPlan<float>;
template class FourierPlan<double>;

}  // namespace opnum
