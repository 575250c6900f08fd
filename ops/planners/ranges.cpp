#include "ops/planners/ranges.h"

#include <algorithm>

#include "helpers/error.h"
#include "helpers/rounding.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

template <class T>
void fillRangeOnHost(const Backend& host, T start, T step, const ArrayView& z) {
  constexpr int64_t kBlock = 1 << 15;
  host.forEachBlock(
      divideUp(z.length, kBlock), z.length < 4 * kBlock ? 1 : host.workerLimit(),
      [&](const Backend& /*alone*/, int64_t block, int /*worker*/) {
        T* values = reinterpret_cast<T*>(z.data) + (block * kBlock);
        const auto count = static_cast<int32_t>(std::min(kBlock, z.length - (block * kBlock)));
        // Copies, which no store can change, and a short counter let the loop be vectorised.
        const auto [first, from, by] = std::array{static_cast<T>(block * kBlock), start, step};
        for (int32_t i = 0; i < count; ++i) values[i] = ((first + static_cast<T>(i)) * by) + from;
      });
}

void fillRangeOnDevice(const Backend& backend, const Value& start, const Value& step,
                       const ArrayView& z) {
  fill(backend, z, Value(1.0));
  execute(backend,
          {.op = findOpByName("cumulative_sum"),
           .inputs = {&z, 1},
           .parameters = parametersFrom(std::array{1.0})},
          z);
  for (const auto& [op, value] : {std::pair("multiply", &step), std::pair("add", &start)}) {
    execute(backend,
            {.op = findOpByName(op),
             .inputs = std::array{z, scalarView(value->data(), z.dtype)},
             .literals = 0b10},
            z);
  }
}

}  // namespace

void fillRange(const Backend& backend, const void* start, const void* step, const ArrayView& z) {
  if (z.rank() != 1 || !z.isRowMajor())
    fail(OPNUM_WRONG_SHAPE, "z must be a dense vector, but has shape ", z.shape);
  if (z.dtype != DType::FLOAT64 && z.dtype != DType::INT64 && z.dtype != DType::UINT64)
    fail(OPNUM_WRONG_DTYPE, "z has dtype ", z.dtype, ", but must be float64, int64 or uint64");
  const Value first(static_cast<const std::byte*>(start), z.dtype);
  const Value gap(static_cast<const std::byte*>(step), z.dtype);
  if (z.length == 0) return;
  if (backend.device() != nullptr) {
    fillRangeOnDevice(backend, first, gap, z);
  } else if (z.dtype == DType::FLOAT64) {
    fillRangeOnHost(backend, first.stored<double>(), gap.stored<double>(), z);
  } else {
    fillRangeOnHost(backend, first.stored<uint64_t>(), gap.stored<uint64_t>(), z);
  }
}

}  // namespace opnum
