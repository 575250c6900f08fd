// Each of a generator's draws reads a Philox stream of its own, from the start.

#include "loops/random/generator_driver.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "helpers/rounding.h"
#include "loops/elementwise/kernel.h"
#include "loops/runtime/threads.h"
#include "ops/steps/step.h"

namespace opnum {
namespace {

__extension__ using Wide = unsigned __int128;

template <class T>
T elementOf(const ArrayView& vector, int64_t i) {
  return reinterpret_cast<const T*>(vector.data)[i * vector.strides[0]];
}

class Stream {
 public:
  Stream(const CpuBackend& backend, const ArrayView& state, int64_t expectedWords)
      : backend_(backend),
        seed_{elementOf<uint64_t>(state, 0),
              mixSeeds(elementOf<uint64_t>(state, 1), elementOf<uint64_t>(state, 2))},
        size_(std::clamp<int64_t>(expectedWords, 1, std::ssize(words_))),
        used_(size_) {}

  void fill(int32_t op, const ArrayView& z, int64_t offset = 0) const {
    ParameterValues unitRange;
    unitRange.values = {Value(0.0).castTo(z.dtype), Value(1.0).castTo(z.dtype)};
    unitRange.dtype = z.dtype;
    backend_.random(
        {findOp(Family::STATELESS, op), z.dtype, unitRange, seed_, offset, z, {}, false});
  }

  uint64_t word() {
    if (used_ == size_) {
      const Layout layout(DType::UINT64, {&size_, 1});
      fill(opnumStatelessRawInteger, layout.view(words_.data()), offset_);
      offset_ += size_;
      used_ = 0;
    }
    return words_[used_++];
  }

  // Lemire's method, which has no bias. A bound of 0 stands for 2^64.
  uint64_t below(uint64_t bound) {
    if (bound == 0) return word();
    Wide product = Wide{word()} * bound;
    if (static_cast<uint64_t>(product) < bound) {
      while (static_cast<uint64_t>(product) < -bound % bound) product = Wide{word()} * bound;
    }
    return static_cast<uint64_t>(product >> 64);
  }

  // In [0, 1).
  double fraction() { return static_cast<double>(word() >> 11) * 0x1p-53; }

 private:
  const CpuBackend& backend_;
  opnumRandomState seed_;
  std::array<uint64_t, 512> words_;
  int64_t size_;
  int64_t used_;
  int64_t offset_ = 0;
};

// Box and Muller's method, from 52 bits in either dtype. TensorFlow's would end at 5.7 deviations.
// Each block of uniform draws is the radii and then the angles of as many normal ones.
void drawNormals(const CpuBackend& backend, const ArrayView& state, const ArrayView& z) {
  const int64_t pairs = std::min<int64_t>(divideUp(z.length, 2), 512);
  const Layout layout(DType::FLOAT64, std::array{2 * pairs});
  const Stream stream(kSingleThreadBackend, state, 0);
  const Kernel write = castKernel(DType::FLOAT64, z.dtype);
  const auto functionNamed = [pairs](std::string_view name) {
    return [pairs, kernel = functorKernel(findOpByName(name), DType::FLOAT64)](double* to,
                                                                               const double* from) {
      const ParameterValues none;
      kernel.run({reinterpret_cast<std::byte*>(to),
                  {reinterpret_cast<const std::byte*>(from)},
                  {-1},
                  &none},
                 pairs);
    };
  };
  const auto log = functionNamed("log");
  const auto sqrt = functionNamed("sqrt");
  const auto cos = functionNamed("cos");
  const auto sin = functionNamed("sin");
  const int threads = threadsFor(5 * static_cast<double>(z.length), backend.threadLimit());
  parallelFor(
      divideUp(z.length, 2 * pairs), threads, [&](int64_t block, int64_t end, int /*worker*/) {
        std::array<double, 1024> units;
        std::array<double, 1024> normals;
        double* radii = units.data();
        double* angles = radii + pairs;
        for (int64_t first = 2 * pairs * block; first < 2 * pairs * end; first += 2 * pairs) {
          stream.fill(opnumStatelessUniform, layout.view(units.data()), first);
          for (int64_t i = 0; i < pairs; ++i)
            radii[i] = 1 - radii[i], angles[i] *= 2 * std::numbers::pi;
          log(radii, radii);
          for (int64_t i = 0; i < pairs; ++i) radii[i] *= -2;
          sqrt(radii, radii);
          cos(normals.data(), angles);
          sin(normals.data() + pairs, angles);
          for (int64_t i = 0; i < pairs; ++i)
            normals[i] *= radii[i], normals[pairs + i] *= radii[i];
          write.run(z.data + (first * sizeOf(z.dtype)),
                    reinterpret_cast<std::byte*>(normals.data()),
                    std::min(2 * pairs, z.length - first));
        }
      });
}

template <class T>
void drawIntegers(Stream& stream, const ArrayView& least, const ArrayView& greatest,
                  std::span<uint64_t> z) {
  for (int64_t i = 0; i < std::ssize(z); ++i) {
    const T low = elementOf<T>(least, i);
    const T high = elementOf<T>(greatest, i);
    if (low > high)
      fail(OPNUM_INVALID_ARGUMENT, "the range is empty: its lowest value, ", low,
           ", is above its highest, ", high);
    z[i] = low + stream.below(static_cast<uint64_t>(high) - static_cast<uint64_t>(low) + 1);
  }
}

// The first steps of Fisher and Yates's shuffle. `at(i)` starts as i.
template <class At>
void shuffleInto(Stream& stream, uint64_t population, std::span<uint64_t> z, const At& at) {
  for (uint64_t i = 0; i < z.size(); ++i) {
    const uint64_t own = at(i);
    z[i] = std::exchange(at(i + stream.below(population - i)), own);
  }
}

void drawDistinct(Stream& stream, uint64_t population, std::span<uint64_t> z) {
  if (z.size() < population / 64) {
    std::unordered_map<uint64_t, uint64_t> moved(2 * z.size());
    shuffleInto(stream, population, z,
                [&](uint64_t i) -> uint64_t& { return moved.try_emplace(i, i).first->second; });
    return;
  }
  std::vector<uint64_t> spare(z.size() < population ? population : 0);
  const std::span places = spare.empty() ? z : std::span(spare);
  std::iota(places.begin(), places.end(), 0);
  shuffleInto(stream, population, z, [&](uint64_t i) -> uint64_t& { return places[i]; });
}

// A tree of sums, in which drawing a place and taking its weight away both take log n steps.
void drawWeighted(Stream& stream, const ArrayView& probabilities, bool replaces,
                  std::span<uint64_t> z) {
  const int64_t count = probabilities.length;
  std::vector<double> sums(2 * count);
  int64_t possible = 0;
  for (int64_t i = 0; i < count; ++i) {
    const double weight = sums[count + i] = elementOf<double>(probabilities, i);
    if (!(weight >= 0))
      fail(OPNUM_INVALID_ARGUMENT, "a probability is ", weight, ", but must be at least 0");
    possible += weight > 0 ? 1 : 0;
  }
  for (int64_t node = count - 1; node > 0; --node)
    sums[node] = sums[2 * node] + sums[(2 * node) + 1];
  // The square root of float32's epsilon, since the probabilities may have been of that dtype.
  constexpr double kTolerance = 3.5e-4;
  if (!(std::abs(sums[1] - 1) <= kTolerance))
    fail(OPNUM_INVALID_ARGUMENT, "the probabilities add up to ", sums[1], ", not 1");
  if (!replaces && possible < std::ssize(z))
    fail(OPNUM_INVALID_ARGUMENT, "only ", possible, " probabilities are above 0, for ", z.size(),
         " distinct draws");
  for (uint64_t& place : z) {
    int64_t node = 1;
    for (double rest = stream.fraction() * sums[1]; node < count;) {
      // Rounding must not lead to a part with no weight.
      const int64_t side = static_cast<int64_t>(rest >= sums[2 * node]) &
                           static_cast<int64_t>(sums[(2 * node) + 1] > 0);
      rest -= sums[2 * node] * static_cast<double>(side);
      node = (2 * node) + side;
    }
    place = node - count;
    if (replaces) continue;
    for (sums[node] = 0; (node /= 2) > 0;) sums[node] = sums[2 * node] + sums[(2 * node) + 1];
  }
}

}  // namespace

void runDraw(const CpuBackend& backend, const AlgorithmTask& task) {
  const ArrayView& result = task.outputs[0];
  if (result.length == 0) return;
  if (task.call.algorithm == Algorithm::kDrawNormal)
    return drawNormals(backend, task.inputs[0], result);
  Stream stream(backend, task.inputs[0], result.length);
  if (task.call.algorithm == Algorithm::kDrawUniform)
    return stream.fill(opnumStatelessUniform, result);
  const std::span z(reinterpret_cast<uint64_t*>(result.data), result.length);
  if (task.call.algorithm == Algorithm::kDrawIntegers) {
    (result.dtype == DType::INT64
         ? drawIntegers<int64_t>
         : drawIntegers<uint64_t>)(stream, task.inputs[1], task.inputs[2], z);
  } else if (task.inputs.size() > 1) {
    drawWeighted(stream, task.inputs[1], task.call.replaces, z);
  } else if (task.call.replaces) {
    for (uint64_t& place : z) place = stream.below(task.call.integers[0]);
  } else {
    drawDistinct(stream, task.call.integers[0], z);
  }
}

}  // namespace opnum
